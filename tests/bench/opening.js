// Watches a page open, as its visitor would: nothing here asks it for a frame.
(() => {
  const moments = {};
  const freezes = [];
  const progress = [];
  let [gl, pyodide, beatMs, drawn, done] = [];
  const note = (moment) => (moments[moment] = performance.now());

  addEventListener("manymesh:boot", ({ detail }) => ((pyodide = detail.pyodide), note("python")));
  const context = WebGL2RenderingContext.prototype;
  for (const name of ["drawArrays", "drawArraysInstanced", "drawElementsInstanced"]) {
    const draw = context[name];
    context[name] = function () {
      gl = this;
      return draw.apply(this, arguments);
    };
  }

  let frameMs;
  const stalls = [];
  requestAnimationFrame(function count() {
    if (frameMs) stalls.push([frameMs, performance.now()]);
    frameMs = performance.now();
    if (!done) requestAnimationFrame(count);
  });

  const timer = setInterval(() => {
    if (beatMs) freezes.push([beatMs, performance.now()]);
    beatMs = performance.now();
    const stats = gl && window.manymesh.stats();
    if (!stats?.instances_drawn) return;
    if (!moments.draft) {
      drawn ??= gl.fenceSync(gl.SYNC_GPU_COMMANDS_COMPLETE, 0); // A read would itself be a freeze.
      gl.flush();
      if (gl.getSyncParameter(drawn, gl.SYNC_STATUS) !== gl.SIGNALED) return;
      note("draft");
    }
    progress.push(stats.progress);
    if (!stats.pending && !moments.all) note("all");
    // The first drafts of the whole count too.
    if (stats.finished || beatMs > moments.all + 3000) {
      clearInterval(timer);
      done = { moments, freezes, stalls, progress, heapBytes: pyodide._module.HEAPU8.byteLength };
    }
  }, 20);

  window.opening = { note, result: () => done };
})();
