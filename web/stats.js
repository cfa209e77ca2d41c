// The figures at the top of the side panel.
import { amount } from "./diagrams.js";
import { el } from "./stage.js";

const LABELS = {
  fps: "fps",
  cpu: "CPU ms",
  instances: "instances",
  draws: "draws",
  naive: "without instancing",
  uploaded: "uploaded",
};

export class Stats {
  element = el("dl", { class: "mm-stats" });
  #figures = {};
  #timing = { frames: 0, cpuMs: 0, sinceMs: 0, lastMs: 0 };

  constructor() {
    for (const [key, label] of Object.entries(LABELS)) {
      this.#figures[key] = el("dd", { "data-stat": key }, "–");
      this.element.append(el("div", {}, el("dt", {}, label), this.#figures[key]));
    }
  }

  add(startMs, endMs) {
    const timing = this.#timing;
    timing.frames++;
    timing.cpuMs += endMs - startMs;
    timing.lastMs = startMs;
  }

  /** `resting` is the word for why no frames are coming, if they are not. */
  show(stats, resting) {
    const { frames, cpuMs, sinceMs, lastMs } = this.#timing;
    const { uploaded_bytes: sent = 0, exempt_bytes: exempt = 0, pending = 0 } = stats;
    const count = (value) => (value == null ? "–" : amount(value));
    const texts = {
      instances: count(stats.instances_drawn),
      draws: count(stats.draw_calls),
      naive: count(stats.draws_without_instancing),
      uploaded: amount(stats.budget ? sent : sent + exempt, "B"),
    };
    // Only a budget tells the two kinds of bytes apart.
    const label = this.#figures.uploaded.previousSibling;
    label.textContent = stats.budget ? `of ${amount(stats.budget, "B")}` : "uploaded";
    if (frames) texts.cpu = (cpuMs / frames).toFixed(1);
    this.#figures.instances.previousSibling.textContent =
      stats.draft_share < 1 ? "in draft" : LABELS.instances;
    if (resting) texts.fps = resting;
    else if (frames && sinceMs) texts.fps = ((1000 * frames) / (lastMs - sinceMs)).toFixed(0);
    this.#timing = { frames: 0, cpuMs: 0, sinceMs: resting ? 0 : lastMs, lastMs };
    for (const [key, text] of Object.entries(texts)) this.#figures[key].textContent = text;
    this.#figures.uploaded.title =
      `Instance bytes in the last frame: ${sent} that a budget covers, and ${exempt} exempt. ` +
      `${pending} instances are pending.`;
  }
}
