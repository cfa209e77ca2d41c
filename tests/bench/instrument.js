// Injected into every page before its own scripts, so that all engines are measured alike.
(() => {
  const totals = { draws: 0, copies: 0, bytes: 0 };
  let gl = null;
  let drawing = true;
  let onDraw = null;

  function after(prototype, name, count) {
    const original = prototype[name];
    prototype[name] = function () {
      count(arguments);
      return original.apply(this, arguments);
    };
  }

  // A multi-draw counts as each of its draws, whose number is its last argument.
  function countDraws(prototype, name, isMulti = false) {
    const original = prototype[name];
    prototype[name] = function () {
      totals.draws += isMulti ? arguments[arguments.length - 1] : 1;
      if (drawing) original.apply(this, arguments);
      onDraw?.();
    };
  }

  function sourceBytes(data, offset = 0, length = 0) {
    if (typeof data !== "object" || !data) return 0;
    const size = data.BYTES_PER_ELEMENT ?? 1;
    return length ? length * size : data.byteLength - offset * size;
  }

  function texelBytes(format, type) {
    const channels = { [gl.RED]: 1, [gl.RED_INTEGER]: 1, [gl.RG]: 2, [gl.RG_INTEGER]: 2, [gl.RGB]: 3 };
    const sizes = { [gl.UNSIGNED_BYTE]: 1, [gl.HALF_FLOAT]: 2, [gl.UNSIGNED_SHORT]: 2 };
    return (channels[format] ?? 4) * (sizes[type] ?? 4);
  }

  const context = WebGL2RenderingContext.prototype;
  for (const name of ["drawArrays", "drawElements", "drawArraysInstanced", "drawElementsInstanced",
    "drawRangeElements"]) countDraws(context, name);
  after(context, "bufferData", (a) => (totals.bytes += sourceBytes(a[1], a[3], a[4])));
  after(context, "bufferSubData", (a) => (totals.bytes += sourceBytes(a[2], a[3], a[4])));
  after(context, "copyBufferSubData", () => totals.copies++);
  after(context, "texImage2D", (a) => {
    if (a[8]) totals.bytes += a[3] * a[4] * texelBytes(a[6], a[7]);
  });
  after(context, "texSubImage2D", (a) => {
    if (typeof a[8] === "number") totals.copies++; // From a buffer that is on the GPU already.
    else if (a[8]) totals.bytes += a[4] * a[5] * texelBytes(a[6], a[7]);
  });
  after(context, "texSubImage3D", (a) => (totals.bytes += a[5] * a[6] * a[7] * texelBytes(a[8], a[9])));

  const getExtension = context.getExtension;
  context.getExtension = function (name) {
    const extension = getExtension.call(this, name);
    if (name === "WEBGL_multi_draw" && extension && !extension.counted) {
      extension.counted = true;
      for (const method in extension) if (method.startsWith("multiDraw")) countDraws(extension, method, true);
    }
    return extension;
  };

  const getContext = HTMLCanvasElement.prototype.getContext;
  HTMLCanvasElement.prototype.getContext = function (kind, attributes) {
    const made = getContext.call(this, kind, attributes);
    if (kind === "webgl2" && made && this.isConnected) gl = made;
    return made;
  };

  addEventListener("manymesh:boot", (event) => (window.benchPyodide = event.detail.pyodide));

  const pixel = new Uint8Array(4);
  const drain = () => gl.readPixels(0, 0, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, pixel);
  const step = () => (window.manymesh ?? window.peer).step(1);

  // Goes on as soon as the page's own loop has drawn a frame, while the canvas can be read.
  let patience = 0;
  const nextFrame = () => new Promise((done, fail) => {
    clearTimeout(patience);
    patience = setTimeout(() => fail(new Error("the page has stopped drawing")), 30_000);
    onDraw = done;
  });

  window.bench = {
    ready: () => (window.manymesh ?? window.peer).ready.then(() => null),

    describe() {
      if (!crossOriginIsolated) throw new Error("the page's clock is too coarse to time frames");
      return {
        attributes: gl.getContextAttributes(),
        size: [gl.drawingBufferWidth, gl.drawingBufferHeight],
        samples: gl.getParameter(gl.SAMPLES),
      };
    },

    // JavaScript and WebAssembly take some hundred frames to reach their fast tiers. Dropping the
    // draw calls lets those frames pass without waiting for the rasteriser.
    async warmUp(frames, seconds) {
      const deadline = performance.now() + seconds * 1000;
      drawing = false;
      for (let i = 0; i < frames && performance.now() < deadline; i++) {
        await step();
        drain();
      }
      drawing = true;
    },

    // Times up to `frames` frames, and stops early after `seconds` once it has two.
    async time(frames, seconds) {
      const samples = [];
      const deadline = performance.now() + seconds * 1000;
      drain();
      do {
        totals.draws = totals.copies = totals.bytes = 0;
        const start = performance.now();
        await step();
        const submitted = performance.now();
        drain();
        const finished = performance.now();
        samples.push({ main_ms: submitted - start, frame_ms: finished - start, ...totals });
      } while (samples.length < frames && (samples.length < 2 || performance.now() < deadline));
      const error = gl.getError();
      if (error) throw new Error(`WebGL error 0x${error.toString(16)}`);
      return samples;
    },

    // The mean time from frame to frame of a page that runs by itself.
    async running(seconds) {
      await nextFrame();
      drain();
      const start = performance.now();
      let frames = 0;
      for (; performance.now() < start + seconds * 1000; frames++) await nextFrame();
      drain();
      return (performance.now() - start) / frames;
    },

    // Stops such a page's camera, and waits until its picture is finished.
    async comeToRest() {
      const hold = (value) => benchPyodide.runPython(`__import__('bench_probe').is_held = ${value}`);
      hold("True");
      await nextFrame();
      const draft = gl.canvas.toDataURL("image/png");
      const start = performance.now();
      while (!manymesh.stats().finished) await nextFrame();
      drain();
      const finish_ms = performance.now() - start;
      hold("False");
      return { draft, finished: gl.canvas.toDataURL("image/png"), finish_ms };
    },

    async picture() {
      await step();
      return gl.canvas.toDataURL("image/png");
    },
  };
})();
