// WebGL2 for Python: integer handles in place of objects, and heap addresses in place of arrays.
// It replays what it is told and decides nothing.

const KINDS = [
  "Buffer", "Framebuffer", "Program", "Renderbuffer", "Sampler", "Shader", "Texture", "VertexArray",
];

// Method -> the positions of its arguments that are handles.
const HANDLE_ARGUMENTS = {
  attachShader: [0, 1], detachShader: [0, 1], bindAttribLocation: [0], bindBufferBase: [2],
  bindBufferRange: [2], bindFramebuffer: [1], bindRenderbuffer: [1], bindSampler: [1],
  compileShader: [0], framebufferRenderbuffer: [3], framebufferTexture2D: [3],
  framebufferTextureLayer: [2], getActiveUniformBlockName: [0], getAttribLocation: [0],
  getProgramInfoLog: [0], getShaderInfoLog: [0], getUniformBlockIndex: [0], linkProgram: [0],
  samplerParameterf: [0], samplerParameteri: [0], shaderSource: [0], uniformBlockBinding: [0],
};

export function createBridge(gl, pyodide) {
  const objects = new Map();
  const handles = new WeakMap();
  const locationsOfProgram = new Map();
  const borrowed = new Set();
  const images = new Map();
  const decodes = new Set();
  let lastHandle = 0;
  let textCanvas;

  const anchor = pyodide.runPython("bytearray(1)");
  let heap = new Uint8Array(0);
  let floats;
  // Growth detaches every view of the heap, which shows as a length of zero.
  function bytes() {
    if (heap.length === 0) {
      const view = anchor.getBuffer("u8");
      heap = new Uint8Array(view.data.buffer);
      floats = new Float32Array(heap.buffer);
      view.release();
    }
    return heap;
  }
  const table = (address, length) => new Int32Array(bytes().buffer, address, length);
  function pixels(type, address, byteLength) {
    const View = {
      [gl.FLOAT]: Float32Array, [gl.HALF_FLOAT]: Uint16Array, [gl.UNSIGNED_SHORT]: Uint16Array,
      [gl.UNSIGNED_INT]: Uint32Array, [gl.INT]: Int32Array,
    }[type] ?? Uint8Array;
    return new View(bytes().buffer, address, byteLength / View.BYTES_PER_ELEMENT);
  }

  const object = (handle) => objects.get(+handle) ?? null;
  function adopt(created) {
    objects.set(++lastHandle, created);
    if (created) handles.set(created, lastHandle);
    return lastHandle;
  }
  // A query's answer as plain data. Another library's objects get handles too.
  function plain(value, isBinding) {
    if (value === null) return isBinding && !gl.isContextLost() ? 0 : undefined;
    if (typeof value !== "object") return value;
    if ("length" in value) return Array.from(value);
    if (!objects.has(handles.get(value))) borrowed.add(adopt(value));
    return handles.get(value);
  }
  const activeInfo = (info) => (info ? [info.name, info.size, info.type] : ["", 0, 0]);

  const bridge = {
    getExtension: (name) => gl.getExtension(name) !== null,
    getParameter: (name) => plain(gl.getParameter(name), true),
    getIndexedParameter: (name, index) => plain(gl.getIndexedParameter(name, index), true),
    getBufferParameter: (target, name) => plain(gl.getBufferParameter(target, name)),
    getShaderParameter: (shader, name) => plain(gl.getShaderParameter(object(shader), name)),
    getProgramParameter: (program, name) => plain(gl.getProgramParameter(object(program), name)),
    getActiveUniformBlockParameter: (program, index, name) =>
      plain(gl.getActiveUniformBlockParameter(object(program), index, name)),
    getActiveAttrib: (program, index) => activeInfo(gl.getActiveAttrib(object(program), index)),
    getActiveUniform: (program, index) => activeInfo(gl.getActiveUniform(object(program), index)),
    getVertexAttrib(location, name) {
      const value = gl.getVertexAttrib(location, name);
      if (name !== gl.CURRENT_VERTEX_ATTRIB || !value) return plain(value, true);
      const integer = value instanceof Int32Array ? gl.INT : gl.UNSIGNED_INT;
      return [...value, value instanceof Float32Array ? gl.FLOAT : integer];
    },
    getUniformLocation(program, name) {
      if (!locationsOfProgram.has(program)) locationsOfProgram.set(program, new Map());
      const known = locationsOfProgram.get(program);
      if (!known.has(name)) {
        const location = gl.getUniformLocation(object(program), name);
        if (!location) return -1;
        known.set(name, adopt(location));
      }
      return known.get(name);
    },
    releaseBorrowed() {
      for (const handle of borrowed) objects.delete(handle);
      borrowed.clear();
    },

    useProgram: (program) => gl.useProgram(object(program)),
    bindBuffer: (target, buffer) => gl.bindBuffer(target, object(buffer)),
    bindTexture: (target, texture) => gl.bindTexture(target, object(texture)),
    bindVertexArray: (array) => gl.bindVertexArray(object(array)),

    bufferData: (target, length, usage, address) =>
      address === undefined || !length
        ? gl.bufferData(target, length, usage)
        : gl.bufferData(target, bytes(), usage, address, length),
    bufferSubData: (target, offset, address, length) =>
      gl.bufferSubData(target, offset, bytes(), address, length),
    getBufferSubData: (target, offset, address, length) =>
      gl.getBufferSubData(target, offset, bytes(), address, length),
    bufferSubDataRanges(target, address, rangesAddress, count) {
      const ranges = table(rangesAddress, count * 2);
      for (let at = 0; at < count * 2; at += 2) {
        const offset = ranges[at], length = ranges[at + 1];
        if (length) gl.bufferSubData(target, offset, heap, address + offset, length);
      }
    },
    drawElementsInstancedRuns(mode, count, type, offset, pointersAt, rows, runsAt, runCount, repeat) {
      const pointers = table(pointersAt, rows * 8), runs = table(runsAt, runCount * 2);
      for (let run = 0; run < runCount * 2; run += 2) {
        for (let at = 0; at < rows * 8; at += 8) {
          if (!at || pointers[at] !== pointers[at - 8]) {
            gl.bindBuffer(gl.ARRAY_BUFFER, object(pointers[at]));
          }
          const location = pointers[at + 1], size = pointers[at + 2], stored = pointers[at + 3];
          const stride = pointers[at + 6], start = pointers[at + 7] + runs[run] * stride;
          if (pointers[at + 5]) gl.vertexAttribIPointer(location, size, stored, stride, start);
          else gl.vertexAttribPointer(location, size, stored, !!pointers[at + 4], stride, start);
        }
        gl.drawElementsInstanced(mode, count, type, offset, runs[run + 1] * repeat);
      }
    },

    texSubImage2D: (target, level, x, y, width, height, format, type, address, length) =>
      gl.texSubImage2D(target, level, x, y, width, height, format, type,
        pixels(type, address, length)),
    texSubImage3D: (target, level, x, y, z, width, height, depth, format, type, address, length) =>
      gl.texSubImage3D(target, level, x, y, z, width, height, depth, format, type,
        pixels(type, address, length)),
    readPixels: (x, y, width, height, format, type, address, length) =>
      gl.readPixels(x, y, width, height, format, type, pixels(type, address, length)),
    drawBuffers: (...buffers) => gl.drawBuffers(buffers),
    invalidateFramebuffer: (target, ...attachments) => gl.invalidateFramebuffer(target, attachments),
    clearBufferfv: (buffer, index, ...values) => gl.clearBufferfv(buffer, index, values),
    clearBufferuiv: (buffer, index, ...values) => gl.clearBufferuiv(buffer, index, values),

    decodeImage(address, length, width, height) {
      const handle = ++lastHandle;
      const resize = width ? { resizeWidth: width, resizeHeight: height, resizeQuality: "high" } : {};
      const options = { premultiplyAlpha: "none", colorSpaceConversion: "none", ...resize };
      images.set(handle, undefined);
      const decode = createImageBitmap(new Blob([bytes().slice(address, address + length)]), options)
        .catch(() => ({ width: 0, height: 0 }))
        .then((image) => {
          decodes.delete(decode);
          if (images.has(handle)) images.set(handle, image);
          else image.close?.();
        });
      decodes.add(decode);
      return handle;
    },
    imageSize(handle) {
      const image = images.get(handle);
      return image && [image.width, image.height];
    },
    rasterizeText(text, font) {
      textCanvas ??= new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
      const pen = textCanvas;
      pen.font = font;
      const box = pen.measureText(text);
      const left = Math.ceil(box.actualBoundingBoxLeft) + 1;
      const ascent = Math.ceil(box.actualBoundingBoxAscent) + 1;
      const width = Math.max(left + Math.ceil(box.actualBoundingBoxRight) + 1, 1);
      const height = Math.max(ascent + Math.ceil(box.actualBoundingBoxDescent) + 1, 1);
      Object.assign(pen.canvas, { width, height }); // Which clears it, and resets the font.
      Object.assign(pen, { font, fillStyle: "#fff" });
      pen.fillText(text, left, ascent);
      images.set(++lastHandle, pen.getImageData(0, 0, width, height));
      return [lastHandle, width, height, left, ascent, box.width];
    },
    texSubImageFromImage(target, level, x, y, layer, handle) {
      const image = images.get(handle);
      const source = [gl.RGBA, gl.UNSIGNED_BYTE, image];
      if (target === gl.TEXTURE_2D) gl.texSubImage2D(target, level, x, y, ...source);
      else gl.texSubImage3D(target, level, x, y, layer, image.width, image.height, 1, ...source);
    },
    deleteImage(handle) {
      images.get(handle)?.close?.();
      images.delete(handle);
    },

    /** Resolves when no image is being decoded. */
    async decoded() {
      while (decodes.size) await Promise.all(decodes);
    },
    /** Calls `listener(lost)` when the context is lost, and when it is back. */
    watchContext(listener) {
      gl.canvas.addEventListener("webglcontextlost", (event) => {
        event.preventDefault(); // Or the browser never restores it.
        listener(true);
      });
      gl.canvas.addEventListener("webglcontextrestored", () => {
        objects.clear();
        locationsOfProgram.clear();
        listener(false);
      });
    },
    /** Any other method of the context, bound once. */
    method(name) {
      if (name in bridge) return bridge[name];
      const positions = HANDLE_ARGUMENTS[name];
      if (!positions) return gl[name].bind(gl);
      return (...values) => {
        for (const position of positions) values[position] = object(values[position]);
        return gl[name](...values) ?? undefined;
      };
    },
  };

  for (const kind of KINDS) {
    bridge["create" + kind] = (...values) => adopt(gl["create" + kind](...values));
    bridge["delete" + kind] = (handle) => {
      gl["delete" + kind](object(handle));
      objects.delete(handle);
      locationsOfProgram.get(handle)?.forEach((location) => objects.delete(location));
      locationsOfProgram.delete(handle);
    };
  }
  for (const name of ["1f", "2f", "3f", "4f", "1i", "2i", "1ui", "4ui"].map((n) => "uniform" + n)) {
    bridge[name] = (location, ...values) => gl[name](object(location), ...values);
  }
  for (const name of ["1fv", "2fv", "3fv", "4fv"].map((n) => "uniform" + n)) {
    bridge[name] = (location, address, length) =>
      bytes() && gl[name](object(location), floats, address / 4, length);
  }
  for (const name of ["uniformMatrix3fv", "uniformMatrix4fv"]) {
    bridge[name] = (location, transpose, address, length) =>
      bytes() && gl[name](object(location), transpose, floats, address / 4, length);
  }
  return bridge;
}
