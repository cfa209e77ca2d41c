// The bar under the canvas of a scene that has a length. app/timeline.py decides what it does.
import { el } from "./stage.js";
import { relabel, tool } from "./tools.js";

const STEPS_BY_KEY = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1, PageDown: -10, PageUp: 10 };
const NOTCHES = 10_000;

export class Timeline {
  element;
  #player;
  #json;
  #state = null;
  #held = null; // While a pointer is on the slider: whether to play on afterwards.
  #play = tool("play", "Play the timeline", () => this.#send("toggle"));
  #loop = tool("loop", "Loop", () => this.#send("set_loops", !this.#state.loops));
  #slider = el("input", { type: "range", min: 0, max: NOTCHES, "aria-label": "Time" });
  #time = el("span");
  #keyframe = el("span");
  #speed = el("select", { "aria-label": "Speed", title: "Speed" });
  #speeds; // The menu's entries, as text.

  constructor(player, signal) {
    this.#player = player;
    this.element = el(
      "div",
      { class: "mm-timeline", role: "group", "aria-label": "Timeline", hidden: true },
      this.#play,
      tool("back", "Step back", () => this.#send("step", -1)),
      tool("step", "Step forward", () => this.#send("step", 1)),
      this.#slider,
      el("span", { class: "mm-clock", "aria-hidden": "true" }, this.#time, this.#keyframe),
      this.#speed,
      this.#loop,
    );
    const on = (target, type, listener) => target.addEventListener(type, listener, { signal });
    on(this.#speed, "change", () => this.#send("set_speed", Number(this.#speed.value)));
    on(this.#slider, "pointerdown", () => (this.#held = { playsOn: this.#state.playing }));
    on(this.#slider, "input", () => this.#sendOften("scrub", this.#slider.valueAsNumber / NOTCHES));
    for (const type of ["pointerup", "pointercancel"]) on(window, type, () => this.#release());
    on(this.#slider, "keydown", (event) => {
      const steps = STEPS_BY_KEY[event.key];
      if (event.altKey || event.ctrlKey || event.metaKey || !(steps || event.key === " ")) return;
      event.preventDefault();
      if (steps) this.#sendOften("step", steps);
      else if (!event.repeat) this.#send("toggle");
    });
  }

  /** After each frame, while it shows; and a few times a second, in case it should. */
  update() {
    const json = this.#player.call("timeline.state");
    if (json === undefined || json === this.#json) return; // Undefined while a script loads.
    this.#json = json;
    this.#state = JSON.parse(json);
    this.element.hidden = !this.#state;
    if (!this.#state) return;
    const { share, now, end, unit, keyframe, lastKeyframe, playing, loops, speed, speeds } = this.#state;
    const widened = (text, widest) => `${text}`.padStart(`${widest}`.length, "\u2007");
    const number = keyframe === null ? "" : `keyframe ${widened(keyframe, lastKeyframe)}`;
    this.#time.textContent = `${widened(now, end)} / ${end} ${unit}`;
    this.#keyframe.textContent = number;
    // A screen reader would read out every change.
    if (!playing) this.#slider.setAttribute("aria-valuetext", `${now} of ${end} ${unit} ${number}`.trim());
    else this.#slider.removeAttribute("aria-valuetext");
    if (!this.#held) this.#slider.value = NOTCHES * share;
    if (this.#speeds !== `${speeds}`) {
      this.#speeds = `${speeds}`;
      this.#speed.replaceChildren(...speeds.map(([value, label]) => new Option(label, value)));
    }
    if (Number(this.#speed.value) !== speed) this.#speed.value = speed;
    this.#loop.setAttribute("aria-pressed", loops);
    if (playing) relabel(this.#play, "pause", "Pause the timeline");
    else relabel(this.#play, "play", "Play the timeline");
  }

  #release() {
    const { playsOn } = this.#held ?? {};
    this.#held = null;
    const { playing, share } = this.#state ?? {};
    if (playsOn && !playing && share < 1 - 0.5 / NOTCHES) this.#send("toggle");
  }

  async #send(command, ...values) {
    await this.#player.order(`timeline.${command}`, ...values);
    this.update();
  }

  /** The address then follows at its own pace. */
  #sendOften(command, ...values) {
    this.#player.dragging = true;
    this.#player.call(`timeline.${command}`, ...values);
    this.#player.dragging = false;
    this.update();
  }
}
