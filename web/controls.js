// lil-gui controls, built from the descriptions that app/panels.py gives.
import GUI from "./vendor/lil-gui.js";

const LIVE_INTERVAL_MS = 30;

export class Controls {
  #container;
  #onChange;
  #gui = null;
  #shape = "";
  #values = {};
  #controllers = new Map();
  #folded = new Map();

  /** `onChange(name, value, finished)`; a drag gives many calls and then a finished one. */
  constructor(container, onChange) {
    this.#container = container;
    this.#onChange = onChange;
  }

  /** Keeps the elements if it can, and with them the focus and any drag in progress. */
  show(groups) {
    const shape = JSON.stringify(groups, (key, value) =>
      key === "value" || key === "folded" ? undefined : value,
    );
    const rebuilt = shape !== this.#shape;
    const hasFocus = ([, controller]) => controller.domElement.contains(document.activeElement);
    const focused = [...this.#controllers].find(hasFocus)?.[0];
    if (rebuilt) {
      this.#shape = shape;
      this.#build(groups);
    }
    for (const { name, value } of groups.flatMap((group) => group.controls)) {
      const controller = this.#controllers.get(name);
      controller.applied = value;
      if (controller.dragging) continue;
      this.#values[name] = value;
      controller.updateDisplay();
    }
    if (rebuilt) this.#controllers.get(focused)?.domElement.querySelector("input, select").focus();
  }

  #build(groups) {
    this.#gui?.destroy();
    this.#gui = new GUI({ container: this.#container, title: "Controls" });
    this.#values = Object.create(null);
    this.#controllers.clear();
    for (const { title, controls, folded } of groups) {
      const folder = this.#gui.addFolder(title);
      folder.open(!(this.#folded.get(title) ?? folded));
      folder.onOpenClose(() => this.#folded.set(title, folder._closed));
      for (const control of controls) this.#controllers.set(control.name, this.#add(folder, control));
    }
  }

  #add(folder, { name, label, kind, value, choices, low, high, step, logarithmic, expected }) {
    const values = this.#values;
    values[name] = value;
    let controller;
    if (kind === "color") controller = folder.addColor(values, name);
    else if (kind === "choice") controller = addChoice(folder, values, name, choices);
    else controller = folder.add(values, name);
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
      if (changed !== controller.applied) this.#onChange(name, changed, true);
    });
  }
}

/** By value, not by label: two choices may share a label, and an object would reorder numbers. */
function addChoice(folder, values, name, choices) {
  const controller = folder.add(values, name, choices.map(([value]) => value));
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
