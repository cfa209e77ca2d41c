// For the `live` row: notes when positions reach WebGL, and drops the draw calls of both engines.
(() => {
  const LEAST_BYTES = 100_000 * 12; // viser also sends an index in every frame, which is smaller.
  const context = WebGL2RenderingContext.prototype;
  const live = (window.live = { uploadedMs: [] });

  function watch(name, bytesOf) {
    const original = context[name];
    context[name] = function (...given) {
      original.apply(this, given);
      if (bytesOf(...given) >= LEAST_BYTES) live.uploadedMs.push(Date.now());
    };
  }

  const bytesIn = (data, length) =>
    length ? length * data.BYTES_PER_ELEMENT : (data?.byteLength ?? 0);
  watch("bufferData", (target, data, usage, offset, length) => bytesIn(data, length));
  watch("bufferSubData", (target, at, data, offset, length) => bytesIn(data, length));
  watch("texSubImage2D", (target, level, x, y, width, height, format, type, data) =>
    data instanceof Float32Array ? width * height * 16 : 0,
  );
  for (const name of ["drawArrays", "drawElements"]) {
    context[name] = context[`${name}Instanced`] = () => {};
  }
})();
