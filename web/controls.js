// lil-gui controls, built from the descriptions that app/panels.py gives.
import GUI from "./vendor/lil-gui.js";

const LIVE_INTERVAL_MS = 30;

export class Controls {
  element = document.createElement("div");
  #title;
  #onChange;
  #gui = null;
  #shape = "";
  #values = {};
  #controllers = new Map();

  /** `onChange(name, value, finished)`; a drag gives many calls and then a finished one, which
   * has no value if that is already in effect. */
  constructor(title, onChange) {
    this.#title = title;
    this.#onChange = onChange;
  }

  /** Keeps the elements if it can, and with them the focus and any drag in progress. */
  show(controls) {
    const shape = JSON.stringify(controls, (key, value) => (key === "value" ? undefined : value));
    if (shape !== this.#shape) this.#build(controls);
    this.#shape = shape;
    for (const { name, value } of controls) {
      const controller = this.#controllers.get(name);
      controller.applied = value;
      if (controller.dragging) continue;
      this.#values[name] = value;
      controller.updateDisplay();
    }
  }

  #build(controls) {
    const hasFocus = ([, controller]) => controller.domElement.contains(document.activeElement);
    const focused = [...this.#controllers].find(hasFocus)?.[0];
    const open = !this.#gui?._closed;
    this.#gui?.destroy();
    this.#gui = new GUI({ container: this.element, title: this.#title }).open(open);
    this.#gui.show(controls.length > 0);
    this.#values = Object.create(null);
    this.#controllers = new Map(controls.map((each) => [each.name, this.#add(this.#gui, each)]));
    this.#controllers.get(focused)?.domElement.querySelector("input, select").focus();
  }

  #add(gui, { name, label, kind, value, choices, low, high, step, logarithmic, expected }) {
    const values = this.#values;
    values[name] = value;
    let controller;
    if (kind === "color") controller = gui.addColor(values, name);
    else if (kind === "choice") controller = addChoice(gui, values, name, choices);
    else controller = gui.add(values, name);
    if (low != null) controller.min(low);
    if (high != null) controller.max(high);
    if (step != null) controller.step(step);
    if (logarithmic) makeLogarithmic(controller, low, high);
    // The panel scrolls, not lil-gui's own box: a wheel or a swipe over a slider must not move it.
    Object.defineProperty(controller, "_hasScrollBar", { value: true });
    controller.name(label).domElement.title = `${name}: ${expected}`;
    controller.domElement.dataset.name = name;

    let sentMs = 0;
    controller.onChange((changed) => {
      controller.dragging = true;
      if (kind === "text" || performance.now() - sentMs < LIVE_INTERVAL_MS) return;
      sentMs = performance.now();
      this.#onChange(name, changed, false);
    });
    return controller.onFinishChange((changed) => {
      controller.dragging = false;
      this.#onChange(name, changed === controller.applied ? undefined : changed, true);
    });
  }
}

/** By value, not by label: two choices may share a label, and an object would reorder numbers. */
function addChoice(gui, values, name, choices) {
  const controller = gui.add(
    values,
    name,
    choices.map(([value]) => value),
  );
  controller._names = choices.map(([, label]) => label);
  controller._names.forEach((label, index) => (controller.$select[index].textContent = label));
  return controller.updateDisplay();
}

/** A count from 0 to 5,000,000 is no use on a linear slider. Values snap to two digits. */
function makeLogarithmic(controller, low, high) {
  const span = Math.log1p(high - low);
  const slider = controller.$slider;
  const setValue = controller._snapClampSetValue;
  const updateDisplay = controller.updateDisplay;
  let sliding = false;
  slider.addEventListener("pointerdown", () => (sliding = true));
  for (const type of ["focus", "wheel"]) {
    controller.$input.addEventListener(type, () => (sliding = false), { passive: true });
  }
  controller._snapClampSetValue = (linear) => {
    const curved = low + Math.expm1(((linear - low) / (high - low)) * span);
    const value = Number(Math.min(curved, 2 * high).toPrecision(2));
    setValue.call(controller, sliding ? value : linear);
  };
  controller.updateDisplay = () => {
    updateDisplay.call(controller);
    controller.$fill.style.width = `${(100 * Math.log1p(controller.getValue() - low)) / span}%`;
    return controller;
  };
}
