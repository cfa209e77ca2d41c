// @ts-check
// Follows the GPU with fences, since Firefox has no timer queries.
const POLL_MS = 2;
// A quick GPU may report some frames late, so only frames that take this long hold up the next.
const SLOW_MS = 20;

export class Pace {
  #gl;
  #onTimed;
  /** @type {{ fence: WebGLSync, sinceMs: number, busyMs: number, note: unknown, isLong: boolean }[]} */
  #frames = [];
  /** @type {(() => void)[]} */
  #waiting = [];
  #timer = 0;
  #waitedMs = 0;

  /**
   * @param {WebGL2RenderingContext} gl
   * @param {(note: any, waitedSeconds: number) => void} onTimed hears how long the GPU took over
   *   a frame, less the time in which this thread was drawing others
   */
  constructor(gl, onTimed) {
    this.#gl = gl;
    this.#onTimed = onTimed;
  }

  /** Whether the browser draws without a GPU. */
  get isSoftware() {
    const gl = this.#gl;
    const plain = gl.getParameter(gl.RENDERER);
    const info = plain === "WebKit WebGL" && gl.getExtension("WEBGL_debug_renderer_info");
    const name = info ? gl.getParameter(info.UNMASKED_RENDERER_WEBGL) : plain;
    return /llvmpipe|softpipe|swiftshader|software|basic render/i.test(name);
  }

  /** A question to the GPU would freeze the page until such a frame is done. */
  get #hasLongFrame() {
    return this.#frames.some(({ isLong }) => isLong);
  }

  /** Whether another frame would only wait in the GPU's queue. */
  get isBehind() {
    if (this.#hasLongFrame) return true;
    if (this.#frames.length < 2) return false;
    return Math.max(this.#waitedMs, performance.now() - this.#frames[0].sinceMs) > SLOW_MS;
  }

  /**
   * A frame has just been sent.
   * @param {number} startMs when this thread began on it
   * @param {unknown} note for `onTimed`
   * @param {boolean} isLong whether the GPU may take seconds over it
   */
  mark(startMs, note, isLong) {
    const fence = this.#gl.fenceSync(this.#gl.SYNC_GPU_COMMANDS_COMPLETE, 0);
    if (!fence) return;
    this.#gl.flush();
    const sinceMs = performance.now();
    if (this.#frames.length) this.#frames[0].busyMs += sinceMs - startMs;
    this.#frames.push({ fence, sinceMs, busyMs: 0, note, isLong });
    if (!this.#timer) this.#timer = setTimeout(this.#poll, POLL_MS);
  }

  /** Resolves in a later task, once the GPU has at most that many short frames left. */
  async caughtUp(frames = 0) {
    do {
      await new Promise((done) => {
        this.#waiting.push(() => done(null));
        this.#timer ||= setTimeout(this.#poll);
      });
    } while (this.#frames.length > frames || this.#hasLongFrame);
  }

  #poll = () => {
    const gl = this.#gl;
    this.#frames = this.#frames.filter(({ fence }) => !gl.isContextLost() && gl.isSync(fence));
    const left = this.#frames.findIndex(
      ({ fence }) => gl.getSyncParameter(fence, gl.SYNC_STATUS) !== gl.SIGNALED,
    );
    const done = this.#frames.splice(0, left < 0 ? Infinity : left);
    if (done.length) {
      const nowMs = performance.now();
      if (this.#frames.length) this.#frames[0].sinceMs = nowMs;
      // Frames that are found done together share the time.
      this.#waitedMs = (nowMs - done[0].sinceMs - done[0].busyMs) / done.length;
    }
    for (const { fence, note } of done) {
      gl.deleteSync(fence);
      this.#onTimed(note, this.#waitedMs / 1000);
    }
    this.#timer = this.#frames.length ? setTimeout(this.#poll, POLL_MS) : 0;
    for (const goOn of this.#waiting.splice(0)) goOn();
  };
}
