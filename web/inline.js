// @ts-check
// A player in a notebook's output. web/notebook.js loads this with the rest of the runtime.
import { Player } from "./player.js";

const MOST_PNG_LENGTH = 400_000; // Of its data URL. Colab drops a message of much over 1 MB.
const WIDEST_PX = 1200;
const LAID_OUT_MS = 100;

let pictures = Promise.resolve(""); // One at a time, since each may need a context.

export class InlinePlayer {
  #player;
  #holder;
  #isInSight = false;
  #contextIsChanging = false;
  #isPosing = false; // For a picture.
  #sizePx = [800, 420]; // The last that it had in sight.
  #onSettled = () => {};
  /** @type {WEBGL_lose_context | null | undefined} */
  #control;

  /**
   * @param {HTMLElement} holder
   * @param {{address: string, python: unknown, channel: unknown}} options
   */
  constructor(holder, options) {
    this.#holder = holder;
    this.#player = new Player(holder, { ...options, ui: "controls" });
    this.ready = this.#player.started.catch(() => {}).then(() => this.#rationContext());
  }

  /** @param {boolean} isInSight */
  set isInSight(isInSight) {
    const { clientWidth, clientHeight } = this.#holder;
    if (clientWidth && clientHeight) this.#sizePx = [clientWidth, clientHeight];
    this.#isInSight = isInSight;
    this.#settleContext();
  }

  /** Resolves to a data URL, or to "" if there is nothing to show. */
  picture() {
    const leaveStand = this.#holder.clientWidth ? () => {} : this.#standOffScreen();
    return (pictures = pictures.then(() => this.#takePicture().finally(leaveStand)));
  }

  dispose() {
    this.#control = null;
    this.#player.dispose();
    this.#onSettled();
  }

  /** A notebook takes the outputs that are far from sight out of the page, and they have no size. */
  #standOffScreen() {
    const [holder, stand] = [this.#holder, document.createElement("div")];
    const [width, height] = this.#sizePx;
    stand.style.cssText = `position: fixed; left: -9999px; top: 0; width: ${width}px; height: ${height}px`;
    stand.inert = true;
    stand.append(holder);
    document.body.append(stand);
    return () => stand.remove();
  }

  async #takePicture() {
    this.#isPosing = true;
    try {
      await this.ready;
      await new Promise((done) => ((this.#onSettled = () => done(0)), this.#settleContext()));
      await new Promise((done) => setTimeout(done, LAID_OUT_MS));
      const image = await createImageBitmap(await this.#player.picture());
      return image.width > 1 ? encode(image, Math.min(image.width / devicePixelRatio, WIDEST_PX)) : "";
    } catch {
      return ""; // The view says what went wrong, or has been disposed of.
    } finally {
      this.#isPosing = false;
      this.#settleContext();
    }
  }

  /** A browser allows about 16 contexts. The scene stays in Python, and keeps up, without one. */
  #rationContext() {
    const { gl } = this.#player;
    if (!gl || this.#control === null) return;
    this.#control = gl.getExtension("WEBGL_lose_context");
    const changed = () => ((this.#contextIsChanging = false), this.#settleContext());
    for (const type of ["webglcontextlost", "webglcontextrestored"]) {
      gl.canvas.addEventListener(type, () => setTimeout(changed));
    }
    this.#settleContext();
  }

  #settleContext() {
    if (!this.#control) return this.#onSettled();
    if (this.#contextIsChanging) return;
    const needsContext = this.#isInSight || this.#isPosing;
    if (this.#player.gl.isContextLost() !== needsContext) return this.#onSettled();
    this.#contextIsChanging = true;
    if (needsContext) this.#control.restoreContext();
    else this.#control.loseContext();
  }
}

/**
 * @param {ImageBitmap} image
 * @param {number} widthPx
 */
function encode(image, widthPx) {
  const canvas = document.createElement("canvas");
  [canvas.width, canvas.height] = [widthPx, (image.height * widthPx) / image.width];
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d", { willReadFrequently: true }));
  pen.imageSmoothingQuality = "high";
  pen.drawImage(image, 0, 0, canvas.width, canvas.height);
  const png = canvas.toDataURL();
  if (png.length <= MOST_PNG_LENGTH) return png;
  Object.assign(pen, { globalCompositeOperation: "destination-over", fillStyle: "white" });
  pen.fillRect(0, 0, canvas.width, canvas.height); // A JPEG cannot be clear.
  return canvas.toDataURL("image/jpeg", 0.85);
}
