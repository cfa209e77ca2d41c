// Controls, built from the descriptions that app/panels.py gives. Values cross as text, so Python
// alone decides what is valid, and a long whole number keeps its digits.
import { el } from "./stage.js";

const COLOR_REST_MS = 250;
const HEX_COLOR = /^#?[0-9a-f]{6}$/i;
// Many keyboards have only a comma. "1,500" could mean two things, and is left for Python to refuse.
const DECIMAL_COMMA = /^(?![+-]?[1-9]\d{0,2},\d{3}$)([+-]?\d*),(\d+)$/;
const STEPS_BY_KEY = { ArrowUp: 1, ArrowDown: -1, PageUp: 10, PageDown: -10 };
const SLIDER_STEPS_BY_KEY = { ...STEPS_BY_KEY, ArrowRight: 1, ArrowLeft: -1 };

/**
 * Each takes a description and `send(value, phase)`, and returns its elements and `show(value)`.
 * The phase is "moving" during a drag, "repeating" while a key is held, and otherwise "done".
 */
const WIDGET_BY_KIND = { bool: checkbox, choice: menu, color, text, int: number, float: number };

export class Controls {
  element = el("section", { class: "mm-controls" });
  #rows = el("fieldset");
  #onChange;
  #shape = "";
  #widgets = new Map();
  applied = new Map(); // Each control's value, as Python last told it.

  /** `onChange(name, value, phase)`. */
  constructor(title, onChange) {
    this.#onChange = onChange;
    const heading = el("button", { type: "button", "aria-expanded": "true" }, title);
    heading.onclick = () => {
      this.#rows.hidden = !this.#rows.hidden;
      heading.setAttribute("aria-expanded", !this.#rows.hidden);
    };
    this.element.append(heading, this.#rows);
  }

  set disabled(disabled) {
    this.#rows.disabled = disabled;
  }

  /** Keeps the elements if it can. Those that are `busy` keep what the user has given them. */
  show(controls, busy) {
    const shape = JSON.stringify(controls, (key, value) => (key === "value" ? undefined : value));
    const rebuilt = shape !== this.#shape;
    if (rebuilt) this.#build(controls);
    this.#shape = shape;
    this.applied = new Map(controls.map(({ name, value }) => [name, value]));
    for (const { name, value } of controls) {
      if (rebuilt || !busy.has(name)) this.#widgets.get(name).show(value);
    }
  }

  #build(controls) {
    const focused = this.#rows.querySelector(":focus")?.closest("[data-name]").dataset.name;
    this.#widgets.clear();
    const rows = controls.map((control) => {
      const { name, label, kind, expected } = control;
      const send = (value, phase = "done") => this.#onChange(name, value, phase);
      const widget = WIDGET_BY_KIND[kind](control, send);
      this.#widgets.set(name, widget);
      const attributes = { class: "mm-control", "data-name": name, title: `${name}: ${expected}` };
      const tag = kind === "bool" ? "label" : "div";
      return el(tag, attributes, el("span", {}, label), widget.elements);
    });
    this.#rows.replaceChildren(...rows);
    this.element.classList.toggle("mm-empty", rows.length === 0);
    const again = rows.find((row) => row.dataset.name === focused);
    if (again) [...again.querySelectorAll("input, select")].pop().focus({ preventScroll: true });
  }
}

function checkbox(_, send) {
  const input = el("input", { type: "checkbox", onchange: () => send(input.checked) });
  return { elements: [input], show: (value) => (input.checked = value) };
}

/** The menu lies unseen over its text, which can wrap: long choices differ only at their ends. */
function menu({ label, choices }, send) {
  const options = choices.map(([value, text]) => new Option(text, value));
  const select = el("select", { "aria-label": label }, options);
  const chosen = el("span", { "aria-hidden": "true" });
  const show = (value) => {
    if (select.value !== value) select.value = value;
    chosen.textContent = select.selectedOptions[0]?.text ?? value;
  };
  select.onchange = () => (show(select.value), send(select.value));
  return { elements: [el("div", { class: "mm-menu" }, chosen, select)], show };
}

/** What is typed applies at Enter or when the focus leaves, and Escape takes it back. */
function field(label, apply, attributes = {}) {
  const plain = { type: "text", spellcheck: "false", autocomplete: "off", autocapitalize: "off" };
  const input = el("input", { ...plain, "aria-label": label, ...attributes });
  let shown = "";
  let typing = false;
  const show = (value) => {
    shown = value;
    if (!typing && input.value !== value) input.value = value;
  };
  const put = (value) => {
    typing = false;
    show(value);
  };
  const finish = () => {
    if (typing && input.value !== shown) apply(input.value);
    typing = false;
  };
  input.addEventListener("input", () => (typing = true));
  input.addEventListener("change", finish);
  input.addEventListener("blur", finish);
  input.addEventListener("keydown", ({ key, isComposing }) => {
    if (key === "Enter" && !isComposing) finish();
    if (key === "Escape") put(shown);
  });
  return { input, show, put };
}

function text({ label }, send) {
  const { input, show } = field(label, send);
  return { elements: [input], show };
}

function color({ label }, send) {
  const typed = field(label, send);
  const picker = el("input", { type: "color", "aria-label": `${label}: picker` });
  let restTimer = 0;
  const picked = (phase) => {
    clearTimeout(restTimer);
    // A picker says "change" only when it closes, so a rest in the dragging counts as done.
    restTimer = phase === "moving" ? setTimeout(picked, COLOR_REST_MS, "done") : 0;
    typed.put(picker.value.slice(1));
    send(picker.value.slice(1), phase);
  };
  picker.oninput = () => picked("moving");
  picker.onchange = () => picked("done");
  typed.input.addEventListener("input", ({ target: { value } }) => {
    if (HEX_COLOR.test(value)) send(value);
  });
  const show = (value) => {
    if (restTimer) return;
    typed.show(value);
    if (HEX_COLOR.test(value) && picker.value !== `#${value}`) picker.value = `#${value}`;
  };
  return { elements: [picker, typed.input], show };
}

function number(control, send) {
  const { label, kind, low, high } = control;
  const inputmode = low !== null && low >= 0 && (kind === "int" ? "numeric" : "decimal");
  const apply = (typed) => send(typed.trim().replace(DECIMAL_COMMA, "$1.$2"));
  const typed = field(label, apply, { inputmode, class: "mm-number" });
  const give = (value, phase) => {
    typed.put(value);
    bar?.show(value);
    send(value, phase);
  };
  const bar = low !== null && high !== null ? slider(control, give) : null;
  const stepOn = (stepsByKey) => (event) => {
    const steps = stepsByKey[event.key] * (event.shiftKey ? 10 : 1);
    if (!steps) return;
    event.preventDefault();
    const value = stepped(control, typed.input.value.trim(), steps);
    if (value !== typed.input.value) give(value, event.repeat ? "repeating" : "done");
  };
  typed.input.addEventListener("keydown", stepOn(STEPS_BY_KEY));
  bar?.input.addEventListener("keydown", stepOn(SLIDER_STEPS_BY_KEY));
  const show = (value) => {
    if (bar?.isHeld()) return;
    typed.show(value);
    bar?.show(value);
  };
  return { elements: [bar?.input, typed.input], show };
}

const tidy = (value) => Number(value.toPrecision(14)); // 0.1 + 0.2 is 0.3.

/** The script's step; else 1 for a whole number, or about a hundredth of the range. */
function stepOf({ kind, step, low, high, initial, logarithmic }) {
  const scale = low !== null && high !== null && !logarithmic ? high - low : Math.abs(initial);
  return step ?? (kind === "int" ? 1 : 10 ** Math.floor(Math.log10((scale || 10) / 50)));
}

function stepped(control, text, steps) {
  const { kind, low, high } = control;
  const exact = kind === "int" && /^[+-]?\d+$/.test(text);
  const by = steps * stepOf(control);
  const value = exact ? BigInt(text) + BigInt(by) : tidy(Number(text) + by);
  if (Number.isNaN(value)) return text;
  return String(low !== null && value < low ? low : high !== null && value > high ? high : value);
}

/** A count from 0 to 5,000,000 is no use on a linear slider. There, values snap to two digits. */
function slider(control, give) {
  const { label, low, high, initial, logarithmic } = control;
  const placeOf = (value) => (logarithmic ? Math.log1p(Math.max(value - low, 0)) : value);
  const ends = { min: placeOf(low), max: placeOf(high) };
  const input = el("input", { type: "range", step: "any", ...ends, "aria-label": `${label}: slider` });
  const snapped = () => {
    const place = input.valueAsNumber;
    if (input.value === input.max || place >= ends.max) return high;
    const wanted = logarithmic ? low + Math.expm1(place) : place;
    const [step, start] = [stepOf(control), control.step ? low : 0];
    const rounded = logarithmic ? Number(wanted.toPrecision(2)) : wanted;
    const onStep = tidy(start + Math.round((rounded - start) / step) * step);
    // The default and the ends can be reached even if they lie between two steps.
    const choices = [low, high, initial, Math.min(Math.max(onStep, low), high)];
    return choices.sort((a, b) => Math.abs(a - wanted) - Math.abs(b - wanted))[0];
  };
  let held = null; // The value under the pointer, during a drag.
  const release = () => {
    const value = held;
    held = null;
    if (value !== null) give(value, "done");
  };
  input.oninput = () => give((held = String(snapped())), "moving");
  for (const type of ["change", "pointerup", "blur"]) input.addEventListener(type, release);
  const show = (value) => {
    if (held === null) input.value = placeOf(Number(value));
    input.setAttribute("aria-valuetext", value);
  };
  return { input, show, isHeld: () => held !== null };
}
