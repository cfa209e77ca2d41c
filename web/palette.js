// @ts-check
// The tools that select, cut and measure. app/tools decides what they do, and what is drawn.
import { drawn, layerOfShapes } from "./shapes.js";
import { el } from "./stage.js";
import { tool } from "./tools.js";

/** @typedef {import("./player.js").Player} Player */
/** @typedef {import("./shapes.js").Shape} Shape */

const TOOLS = {
  look: "Move the camera",
  lasso: "Select with a lasso",
  box: "Select with a box",
  cut: "Cut",
  measure: "Measure",
};

export class Palette {
  opener = tool("lasso", "Select, cut or measure", () => this.#choose(this.#name ? "" : "lasso"));
  #player;
  #name = "";
  #tools = Object.entries(TOOLS).map(([name, label]) => tool(name, label, () => this.#choose(name)));
  #buttons = el("div");
  #status = el("p", { role: "status" });
  #shapes = layerOfShapes();
  #element = el("div", { class: "mm-palette", role: "group", "aria-label": "Tools", hidden: true });
  #request = 0;

  /**
   * @param {Player} player
   * @param {AbortSignal} signal
   */
  constructor(player, signal) {
    this.#player = player;
    // No closure here may hold the canvas, which would keep a disposed player's Python alive.
    const { element, root } = player.stage;
    const close = tool("shut", "Put the tools away", () => this.#choose(""));
    this.#element.append(el("div", {}, this.#tools, close), this.#buttons, this.#status);
    this.opener.setAttribute("aria-expanded", "false");
    element.querySelector(".mm-output").before(this.#shapes, this.#element);
    // By the next frame, Python has heard of the event.
    const soon = () => {
      if (this.#name && !this.#request) this.#request = requestAnimationFrame(() => this.update());
    };
    for (const type of ["pointermove", "pointerup", "pointercancel"]) {
      player.stage.canvas.addEventListener(type, soon, { signal });
    }
    /** @param {KeyboardEvent} event */
    const escape = ({ key, target }) => {
      const isOurs = target === player.stage.canvas || this.#element.contains(target);
      if (key === "Escape" && this.#name && isOurs) this.#choose("");
    };
    root.addEventListener("keydown", escape, { signal });
  }

  /** After each frame, since the camera or the scene may have moved. */
  update() {
    this.#request = 0;
    const json = this.#name && this.#player.call("tools.state");
    if (!json) return;
    /** @type {{status: string, buttons: [string, boolean | null][], shapes: Shape[]}} */
    const { status, buttons, shapes } = JSON.parse(json);
    if (this.#status.textContent !== status) this.#status.textContent = status;
    this.#shapes.replaceChildren(...shapes.map(drawn));
    const shown = [...this.#buttons.children].map((button) => button.textContent);
    if (String(shown) !== String(buttons.map(([label]) => label))) {
      this.#buttons.replaceChildren(...buttons.map(([label]) => this.#button(label)));
    }
    for (const [at, [, isOn]] of buttons.entries()) {
      if (isOn !== null) this.#buttons.children[at].setAttribute("aria-pressed", isOn);
    }
  }

  /** @param {string} label */
  #button(label) {
    const onclick = () => this.#player.order("tools.press", label).then(() => this.update());
    return el("button", { type: "button", onclick }, label);
  }

  /** @param {string} name An empty one closes the palette. */
  #choose(name) {
    const { root, canvas } = this.#player.stage;
    this.#name = root.dataset.tool = name;
    this.#element.hidden = !name;
    this.opener.setAttribute("aria-expanded", Boolean(name));
    for (const [at, each] of Object.keys(TOOLS).entries()) {
      this.#tools[at].setAttribute("aria-pressed", each === name);
    }
    this.#shapes.replaceChildren();
    canvas.focus({ preventScroll: true });
    this.#player.order("input.choose_tool", name).then(() => this.update());
  }
}
