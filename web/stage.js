// The canvas and what lies over it: progress, errors, notices and printed text.
const MAX_PRINTED_LINES = 200;

/** Strings among `children` become text nodes, so nothing is ever parsed as HTML. */
export function el(tag, attributes = {}, ...children) {
  const svg = tag.startsWith("svg:");
  const node = svg
    ? document.createElementNS("http://www.w3.org/2000/svg", tag.slice(4))
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  node.append(...children.flat().filter((child) => child != null && child !== false));
  return node;
}

function closeButton(label, onclick) {
  return el("button", { type: "button", class: "mm-close", "aria-label": label, onclick }, "×");
}

/** index.html links it; an embedding page need not. */
function loadStyle() {
  const href = new URL("page.css", import.meta.url).href;
  if ([...document.styleSheets].some((sheet) => sheet.href === href)) return null;
  return new Promise((done) => {
    document.head.append(el("link", { rel: "stylesheet", href, onload: done, onerror: done }));
  });
}

export class Stage {
  #label = el("p", {}, "Downloading Python");
  #fill = el("div");
  #track = el(
    "div",
    { class: "mm-track", role: "progressbar", "aria-label": "Loading" },
    this.#fill,
  );
  #progress = el("div", { class: "mm-progress" }, this.#label, this.#track);
  #error = el("div", { class: "mm-error", role: "alert", hidden: true });
  #notice = el("div", { class: "mm-notice", role: "status", hidden: true });
  #lines = el("pre", { tabindex: 0, role: "log", "aria-label": "Printed output" });
  #output = el("div", { class: "mm-output", hidden: true }, this.#lines);
  #printed = [];
  #printTimer = 0;

  constructor(parent) {
    this.styled = loadStyle();
    this.canvas = el("canvas", {
      tabindex: 0,
      role: "application",
      "aria-label":
        "3D scene. Arrow keys orbit, or pan with Shift. Plus and minus zoom, Home resets the " +
        "view, and Enter clicks its centre.",
    });
    this.#output.append(closeButton("Clear the output", () => this.clearOutput()));
    const layers = [this.#output, this.#notice, this.#progress, this.#error];
    this.element = el("div", { class: "mm-stage" }, this.canvas, layers);
    this.root = el("div", { class: "mm-root" }, this.element);
    parent.append(this.root);
    this.progress("Downloading Python", 0);
  }

  /** With no fraction the bar just moves, even while Python blocks the page. */
  progress(message, fraction) {
    this.#progress.hidden = !message;
    this.#label.textContent = message;
    const known = Number.isFinite(fraction);
    this.#track.classList.toggle("mm-busy", !known);
    this.#fill.style.transform = known ? `scaleX(${fraction})` : "";
    if (known) this.#track.setAttribute("aria-valuenow", Math.round(100 * fraction));
    else this.#track.removeAttribute("aria-valuenow");
  }

  /** `action` is an optional [label, callback]. */
  fail(title, message, action) {
    this.#error.hidden = !message;
    this.#error.replaceChildren();
    if (!message) return;
    this.#error.append(
      el("h2", {}, title),
      el("pre", { tabindex: 0 }, message),
      action ? el("button", { type: "button", onclick: action[1] }, action[0]) : "",
      closeButton("Hide the error", () => (this.#error.hidden = true)),
    );
  }

  notify(message) {
    this.#notice.hidden = !message;
    const close = closeButton("Hide the notice", () => this.notify(""));
    this.#notice.replaceChildren(el("span", {}, message), close);
  }

  /** A script may print on every frame, so the text is laid out only a few times a second. */
  print(line) {
    if (this.#printed.push(line) > MAX_PRINTED_LINES) this.#printed.shift();
    this.#printTimer ||= setTimeout(() => this.flushOutput(), 150);
  }

  flushOutput() {
    clearTimeout(this.#printTimer);
    this.#printTimer = 0;
    const lines = this.#lines;
    const following = lines.scrollHeight - lines.scrollTop - lines.clientHeight < 8;
    this.#output.hidden = this.#printed.length === 0;
    lines.textContent = this.#printed.join("\n");
    if (following) lines.scrollTop = lines.scrollHeight;
  }

  clearOutput() {
    this.#printed = [];
    this.flushOutput();
  }
}
