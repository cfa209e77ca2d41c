// WebKit's ImageBitmap forgets the colour under transparent texels, whatever it is asked, and an
// opaque material still shows that colour. An <img> keeps it, but only on its way into WebGL.
let context = null; // Of our own: a decode ends at any time, and the scene's state is cached.

/** Resolves to ImageData, of the given size or else of the image's own. */
export async function decodeKeepingColor(blob, width, height) {
  const image = new Image();
  image.src = URL.createObjectURL(blob);
  await image.decode().finally(() => URL.revokeObjectURL(image.src));
  const read = new ImageData(width || image.width, height || image.height);

  if (!context || context.isContextLost()) {
    context = document.createElement("canvas").getContext("webgl2");
  }
  const gl = context;
  const [from, to] = [gl.createTexture(), gl.createTexture()];
  const framebuffers = [gl.createFramebuffer(), gl.createFramebuffer()];
  const attach = (target, framebuffer, texture, level) => {
    gl.bindFramebuffer(target, framebuffer);
    gl.framebufferTexture2D(target, gl.COLOR_ATTACHMENT0, gl.TEXTURE_2D, texture, level);
  };
  gl.pixelStorei(gl.UNPACK_COLORSPACE_CONVERSION_WEBGL, gl.NONE);
  gl.bindTexture(gl.TEXTURE_2D, from);
  gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA8, gl.RGBA, gl.UNSIGNED_BYTE, image);
  const shrink = Math.min(image.width / read.width, image.height / read.height);
  const level = Math.max(0, Math.floor(Math.log2(shrink)));
  if (level) gl.generateMipmap(gl.TEXTURE_2D);
  gl.bindTexture(gl.TEXTURE_2D, to);
  gl.texStorage2D(gl.TEXTURE_2D, 1, gl.RGBA8, read.width, read.height);

  attach(gl.READ_FRAMEBUFFER, framebuffers[0], from, level);
  attach(gl.DRAW_FRAMEBUFFER, framebuffers[1], to, 0);
  const source = [0, 0, image.width >> level, image.height >> level];
  gl.blitFramebuffer(...source, 0, 0, read.width, read.height, gl.COLOR_BUFFER_BIT, gl.LINEAR);
  gl.bindFramebuffer(gl.READ_FRAMEBUFFER, framebuffers[1]);
  gl.readPixels(0, 0, read.width, read.height, gl.RGBA, gl.UNSIGNED_BYTE, read.data);

  for (const each of framebuffers) gl.deleteFramebuffer(each);
  for (const each of [from, to]) gl.deleteTexture(each);
  if (gl.getError()) throw new Error("the image is too large for WebGL");
  return read;
}
