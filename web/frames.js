// @ts-check
// The clock, and when a frame is drawn: by the page itself, or for a caller who waits.
import { Pace } from "./pace.js";

const FRAME_SECONDS = 1 / 60;
const MAX_FRAME_SECONDS = 0.25; // After a stall or a hidden tab, time carries on without a jump.
const HEAVY_MS = 150;
const [DRAWN, WAITING_FOR_IMAGES, STOPPED, IDLE, UNFINISHED] = [0, 1, 2, 3, 4];

/**
 * @typedef {object} Hooks The player's private part in a frame.
 * @property {AbortSignal} signal
 * @property {boolean} hasUi
 * @property {() => boolean} canDraw
 * @property {() => Promise<void>} loaded Waits for any load that is under way.
 * @property {() => Promise<void>} decoded Waits for the images.
 * @property {(dt: number, mayIdle: boolean, isAwaited: boolean) => number} frame
 * @property {() => void} idled
 * @property {(startMs: number) => void} drew
 * @property {(error: any) => void} crashed
 * @property {() => Error} shownError
 */

export function checkStep(frames = 1, seconds = FRAME_SECONDS) {
  if (!Number.isInteger(frames) || frames < 0) {
    throw new RangeError(`step takes a whole number of frames from 0; got ${frames}`);
  }
  if (!Number.isFinite(seconds) || seconds < 0) {
    throw new RangeError(`step takes a frame's length in seconds, from 0; got ${seconds}`);
  }
}

export class Frames {
  #player;
  #hooks;
  #pace;
  #status = DRAWN; // Of the last frame.
  #asked = false; // For a frame: the canvas may have been cleared, or a handler may have run.
  #inView = true;
  #holds = 0; // While a caller waits for the finished picture, the clock and the camera stand still.
  #isStepped = false; // A program draws the frames, so a draft waits for its next step.
  #request = 0;
  #resting = 0;
  /** @type {number | null} */
  #lastMs = null;

  /** @param {any} player @param {Hooks} hooks */
  constructor(player, hooks) {
    this.#player = player;
    this.#hooks = hooks;
    this.#pace = new Pace(player.gl, (...timed) => player.call("session.judge_frame", ...timed));
  }

  get isSoftware() {
    return this.#pace.isSoftware;
  }

  redraw() {
    this.#asked = true;
    this.#goOn();
  }

  /** A frame that was wanted during a load or a hold had to be left out. */
  resume() {
    if (this.#asked || !this.#player.paused) this.#goOn();
  }

  /** Out of view, nothing is drawn and the time stands still. @param {boolean} inView */
  setInView(inView) {
    const isWanted = this.#asked || !this.#player.paused || this.#status;
    if (inView && !this.#inView && isWanted) this.redraw();
    this.#inView = inView;
  }

  /** Resizing clears the canvas, so it is drawn again before the browser paints it. */
  drawResized() {
    if (this.#draw(0, false, true)) this.redraw();
  }

  /** Goes on from the first frame, which a load has drawn. @param {number} status */
  async follow(status) {
    this.#rest();
    this.#note(status, performance.now(), this.#player.call("session.was_long"));
    this.#isStepped = false;
    if (status === WAITING_FOR_IMAGES) await this.#settle();
    if (this.#status === UNFINISHED) this.#goOn();
  }

  /** Draws at once, and waits only for images, or until the picture is finished. */
  async step(frames = 1, seconds = FRAME_SECONDS) {
    this.#isStepped = true;
    // The GPU says which chunks are hidden only in a later task.
    if (this.#status === UNFINISHED) await this.#holding(() => this.#pace.caughtUp());
    this.#asked = false; // A redraw after these frames could put a draft in their place.
    for (let left = frames || 1; left > 0; left--) {
      if (this.#draw(frames ? seconds : 0)) await this.#settle();
    }
    if (this.#status === UNFINISHED && !this.#player.call("session.has_draw_budget")) await this.finish();
  }

  /** Adds to the last frame until it is finished. */
  finish() {
    return this.#holding(async () => {
      while (this.#status === UNFINISHED && !this.#player.gl.isContextLost()) {
        await this.#pace.caughtUp(1);
        await this.#hooks.loaded();
        if (this.#status === UNFINISHED && this.#draw(null)) await this.#settle();
      }
    });
  }

  /** @param {() => Promise<void>} task */
  async #holding(task) {
    this.#holds++;
    try {
      await task();
    } finally {
      this.#holds--;
      this.resume();
    }
  }

  /** After heavy work, the browser would put the next frame before the tasks that have waited. */
  #rest() {
    this.#resting ||= setTimeout(() => (this.#resting = 0), 1); // With 0, it would jump the queue too.
  }

  #goOn() {
    if (!this.#request) this.#request = requestAnimationFrame(this.#tick);
  }

  #tick = (/** @type {number} */ nowMs) => {
    const player = this.#player;
    this.#request = 0;
    if (this.#resting || this.#pace.isBehind) return this.#goOn();
    const elapsed = (nowMs - (this.#lastMs ?? nowMs)) / 1000;
    this.#lastMs = null;
    if (!this.#hooks.canDraw() || !this.#inView || this.#holds) return;
    const dt = player.paused ? 0 : Math.max(0, Math.min(elapsed, MAX_FRAME_SECONDS));
    const mayIdle = !this.#asked;
    this.#asked = false;
    const refines = mayIdle && player.paused;
    if (refines && (this.#isStepped || this.#status !== UNFINISHED)) return;
    this.#isStepped = false;
    const status = this.#draw(refines ? null : dt, mayIdle, true);
    if (status === STOPPED) return;
    if (!player.paused) this.#lastMs = nowMs;
    if (!player.paused || status === UNFINISHED) this.#goOn();
    else if (status === WAITING_FOR_IMAGES) this.#hooks.decoded().then(() => this.redraw());
  };

  /**
   * A `dt` of null refines the last frame. With `mayIdle`, a frame that would repeat the picture
   * on the canvas is left out. `isOwn` is for those that no caller waits for.
   * @param {number | null} dt
   */
  #draw(dt, mayIdle = false, isOwn = false) {
    const [player, hooks] = [this.#player, this.#hooks];
    try {
      const startMs = performance.now();
      const status = dt === null ? player.call("session.refine", !isOwn) : hooks.frame(dt, mayIdle, !isOwn);
      if (performance.now() - startMs > HEAVY_MS) this.#rest();
      if (status === IDLE) hooks.idled();
      else {
        this.#note(status, startMs, isOwn);
        hooks.drew(startMs);
      }
      return status;
    } catch (error) {
      hooks.crashed(error); // Python reports its own exceptions, so this is the interpreter itself.
      return (this.#status = STOPPED);
    }
  }

  /** @param {number} status @param {number} startMs @param {boolean} isTimed */
  #note(status, startMs, isTimed) {
    const player = this.#player;
    if (isTimed || status === UNFINISHED) {
      this.#pace.mark(startMs, player.call("session.note_frame"), player.call("session.was_long"));
    }
    if (this.#hooks.hasUi && (status === UNFINISHED || this.#status === UNFINISHED)) {
      player.stage.finishing(status === UNFINISHED ? player.call("session.progress") : null);
    }
    this.#status = status;
  }

  async #settle() {
    while (this.#status === WAITING_FOR_IMAGES && !this.#player.gl.isContextLost()) {
      await this.#hooks.decoded();
      this.#hooks.signal.throwIfAborted();
      if (!this.#hooks.canDraw()) return;
      this.#draw(0);
    }
    if (this.#status === STOPPED) throw this.#hooks.shownError();
  }
}
