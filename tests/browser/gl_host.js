// Plays the owner of a context, with no help from the code under test.
import { createBridge } from "./bridge.js";

const [WIDTH, HEIGHT] = [160, 90];

export function newHost(pyodide, antialias) {
  const canvas = Object.assign(document.createElement("canvas"), { width: WIDTH, height: HEIGHT });
  const gl = canvas.getContext("webgl2", { antialias, stencil: true, preserveDrawingBuffer: true });
  const loss = gl.getExtension("WEBGL_lose_context");
  const ids = new Map();
  function plain(value) {
    if (typeof value !== "object" || value === null) return value;
    if ("length" in value) return [value.constructor.name, ...value];
    if (!ids.has(value)) ids.set(value, ids.size);
    return { object: ids.get(value) };
  }

  let calls = [];
  const logged = (value) =>
    ArrayBuffer.isView(value) ? { nbytes: value.byteLength }
      : Array.isArray(value) ? value : plain(value);
  const spy = new Proxy(gl, {
    get: (_, name) => typeof gl[name] !== "function" ? gl[name] : (...values) => {
      const given = values.filter((value) => value !== undefined).map(logged);
      // An offset and a length pick the floats out of the whole heap.
      if (/^uniform.*fv$/.test(name) && typeof values.at(-1) === "number") {
        given.splice(-3, 3, { nbytes: 4 * values.at(-1) });
      }
      calls.push([name, given]);
      return gl[name](...values);
    },
  });
  const event = (name) =>
    new Promise((done) => canvas.addEventListener(name, () => setTimeout(done), { once: true }));

  return {
    bridge: createBridge(spy, pyodide),
    takeCalls: () => JSON.stringify(calls.splice(0)),
    lose: () => (loss.loseContext(), event("webglcontextlost")),
    restore: () => (loss.restoreContext(), event("webglcontextrestored")),
    clear: () => gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT),
    error: () => gl.getError(),

    /** Binds a framebuffer with two colour buffers. Returns a function that shows the first. */
    useOwnTarget() {
      gl.bindFramebuffer(gl.FRAMEBUFFER, gl.createFramebuffer());
      const colors = [gl.COLOR_ATTACHMENT0, gl.COLOR_ATTACHMENT1];
      for (const point of [...colors, gl.DEPTH_ATTACHMENT]) {
        const image = gl.createRenderbuffer();
        const format = colors.includes(point) ? gl.RGBA8 : gl.DEPTH_COMPONENT24;
        gl.bindRenderbuffer(gl.RENDERBUFFER, image);
        gl.renderbufferStorage(gl.RENDERBUFFER, format, WIDTH, HEIGHT);
        gl.framebufferRenderbuffer(gl.FRAMEBUFFER, point, gl.RENDERBUFFER, image);
      }
      gl.drawBuffers(colors);
      return () => {
        const whole = [0, 0, WIDTH, HEIGHT];
        gl.bindFramebuffer(gl.DRAW_FRAMEBUFFER, null);
        gl.blitFramebuffer(...whole, ...whole, gl.COLOR_BUFFER_BIT, gl.NEAREST);
      };
    },

    picture() {
      const pen = new OffscreenCanvas(WIDTH, HEIGHT).getContext("2d");
      pen.drawImage(canvas, 0, 0);
      return pen.getImageData(0, 0, WIDTH, HEIGHT).data;
    },

    /** The answer to every enum of WebGL2, per texture unit, binding and attribute. */
    state() {
      const found = {};
      const ask = (label, pattern, query) => {
        for (const [name, value] of Object.entries(WebGL2RenderingContext)) {
          if (pattern.test(name)) found[`${name} ${label}`] = plain(query(value));
        }
      };
      ask("", /./, (name) => gl.getParameter(name));
      const active = gl.getParameter(gl.ACTIVE_TEXTURE);
      for (let unit = 0; unit < gl.getParameter(gl.MAX_COMBINED_TEXTURE_IMAGE_UNITS); unit++) {
        gl.activeTexture(gl.TEXTURE0 + unit);
        ask(unit, /^TEXTURE_BINDING|^SAMPLER_BINDING/, (name) => gl.getParameter(name));
      }
      gl.activeTexture(active);
      for (let at = 0; at < gl.getParameter(gl.MAX_UNIFORM_BUFFER_BINDINGS); at++) {
        ask(at, /^UNIFORM_BUFFER_(BINDING|START|SIZE)/, (name) => gl.getIndexedParameter(name, at));
      }
      const bound = gl.getParameter(gl.VERTEX_ARRAY_BINDING);
      for (const array of [null, bound]) {
        gl.bindVertexArray(array);
        ask(!array, /^ELEMENT_ARRAY_BUFFER_BINDING/, (name) => gl.getParameter(name));
        for (let at = 0; at < gl.getParameter(gl.MAX_VERTEX_ATTRIBS); at++) {
          ask([!array, at], /^(CURRENT_)?VERTEX_ATTRIB/, (name) =>
            name === gl.VERTEX_ATTRIB_ARRAY_POINTER
              ? gl.getVertexAttribOffset(at, name) : gl.getVertexAttrib(at, name));
        }
      }
      while (gl.getError()); // Most enums are not parameters.
      return JSON.stringify(found);
    },

    turnHostile() {
      const filled = (target) => {
        const buffer = gl.createBuffer();
        gl.bindBuffer(target, buffer);
        gl.bufferData(target, 1024, gl.STATIC_DRAW);
        return buffer;
      };
      for (const array of [null, gl.createVertexArray()]) {
        gl.bindVertexArray(array);
        filled(gl.ELEMENT_ARRAY_BUFFER);
        filled(gl.ARRAY_BUFFER);
        for (let at = 0; at < 16; at++) {
          gl.enableVertexAttribArray(at);
          gl.vertexAttribPointer(at, 2, gl.SHORT, true, 12, 2 * at);
          gl.vertexAttribDivisor(at, 3);
          gl.vertexAttribI4i(at, -1, 2, 3, at);
        }
      }
      const sampler = gl.createSampler();
      gl.samplerParameteri(sampler, gl.TEXTURE_COMPARE_MODE, gl.COMPARE_REF_TO_TEXTURE);
      gl.samplerParameteri(sampler, gl.TEXTURE_MAG_FILTER, gl.NEAREST);
      for (let unit = 0; unit < 6; unit++) {
        gl.activeTexture(gl.TEXTURE0 + unit);
        gl.bindSampler(unit, sampler);
        for (const target of [gl.TEXTURE_2D, gl.TEXTURE_2D_ARRAY, gl.TEXTURE_CUBE_MAP]) {
          gl.bindTexture(target, gl.createTexture());
        }
        gl.bindBufferRange(gl.UNIFORM_BUFFER, unit, filled(gl.UNIFORM_BUFFER), 256, 16);
      }
      for (const name of ["UNIFORM", "COPY_READ", "COPY_WRITE", "PIXEL_PACK", "PIXEL_UNPACK"]) {
        filled(gl[name + "_BUFFER"]);
      }
      for (const name of Object.keys(WebGL2RenderingContext)) {
        if (/^(UN)?PACK_/.test(name)) gl.pixelStorei(gl[name], /COLORSPACE/.test(name) ? 0 : 8);
      }
      for (const name of [
        "BLEND", "CULL_FACE", "POLYGON_OFFSET_FILL", "RASTERIZER_DISCARD", "SAMPLE_COVERAGE",
        "SAMPLE_ALPHA_TO_COVERAGE", "SCISSOR_TEST", "STENCIL_TEST",
      ]) gl.enable(gl[name]);
      gl.bindFramebuffer(gl.READ_FRAMEBUFFER, gl.createFramebuffer());
      gl.bindRenderbuffer(gl.RENDERBUFFER, gl.createRenderbuffer());
      gl.blendEquation(gl.FUNC_REVERSE_SUBTRACT);
      gl.blendFunc(gl.DST_COLOR, gl.CONSTANT_COLOR);
      gl.clearColor(1, 0, 1, 0.5);
      gl.clearDepth(0.25);
      gl.colorMask(false, true, false, false);
      gl.cullFace(gl.FRONT);
      gl.frontFace(gl.CW);
      gl.depthFunc(gl.GREATER);
      gl.depthMask(false);
      gl.depthRange(0.9, 1);
      gl.polygonOffset(50, 50);
      gl.sampleCoverage(0, false);
      gl.scissor(1, 2, 3, 4);
      gl.stencilFunc(gl.NEVER, 1, 1);
    },
  };
}
