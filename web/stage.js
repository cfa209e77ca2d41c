// The canvas and what lies over it: progress, errors, notices and printed text.
const MAX_PRINTED_LINES = 200;
const HINT_MS = 1500;
const BLURRED_WIDTH_PX = 120;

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

export function closeButton(label, onclick) {
  return el("button", { type: "button", class: "mm-close", "aria-label": label, onclick }, "×");
}

function loadStyle(parent) {
  const href = new URL("page.css", import.meta.url).href;
  return new Promise((done) => {
    parent.append(el("link", { rel: "stylesheet", href, onload: done, onerror: done }));
  });
}

/** A tiny copy. A CSS filter would run at each repaint, and without a GPU hold up Python by seconds. */
async function blurred(src) {
  const image = el("img", { crossorigin: "anonymous", src });
  await image.decode();
  const [width, height] = [BLURRED_WIDTH_PX, Math.round((BLURRED_WIDTH_PX * image.height) / image.width)];
  const pen = el("canvas", { width, height }).getContext("2d", { willReadFrequently: true });
  Object.assign(pen, { imageSmoothingQuality: "high", filter: "blur(1.5px)" });
  pen.drawImage(image, 0, 0, width, height);
  return pen.canvas.toDataURL();
}

export class Stage {
  standingNotice = ""; // It comes back whenever another is taken away.
  #label = el("p", {}, "Downloading Python");
  #fill = el("div");
  #track = el(
    "div",
    { class: "mm-track", role: "progressbar", "aria-label": "Loading" },
    this.#fill,
  );
  #progress = el("div", { class: "mm-progress" }, this.#label, this.#track);
  #finishing = el("div", { class: "mm-finishing", role: "progressbar", "aria-label": "Finishing the picture", hidden: true });
  #error = el("div", { class: "mm-error", role: "alert", hidden: true });
  #notice = el("div", { class: "mm-notice", role: "status", hidden: true });
  #lines = el("pre", { tabindex: 0, role: "log", "aria-label": "Printed output" });
  #output = el("div", { class: "mm-output", hidden: true }, this.#lines);
  #hint = el("div", { class: "mm-hint", hidden: true });
  #hintTimer = 0;
  #poster = null;
  #outermost;
  #printed = [];
  #printTimer = 0;

  /** In a page that it does not own, a shadow root keeps that page's CSS out. */
  constructor(parent, ownsPage) {
    this.canvas = el("canvas", {
      tabindex: 0,
      role: "application",
      "aria-label":
        "3D scene. Arrow keys orbit, or pan with Shift. Plus and minus zoom, Home resets the " +
        "view, and Enter clicks its centre.",
    });
    this.#output.append(closeButton("Clear the output", () => this.clearOutput()));
    const layers = [this.#output, this.#notice, this.#hint, this.#progress, this.#finishing, this.#error];
    // The canvas itself stays where the embedding page can find it.
    this.element = el("div", { class: "mm-stage" }, ownsPage ? this.canvas : el("slot"), layers);
    this.root = el("div", { class: "mm-root", hidden: true }, this.element);
    this.#outermost = ownsPage ? this.root : el("manymesh-scene", {}, this.canvas);
    const shadow = ownsPage ? null : this.#outermost.attachShadow({ mode: "open" });
    this.styled = loadStyle(shadow ?? document.head).then(() => (this.root.hidden = false));
    shadow?.append(this.root);
    parent.append(this.#outermost);
    if (ownsPage) this.#poster = parent.querySelector(".mm-poster");
    this.root.classList.toggle("mm-postered", Boolean(this.#poster));
    this.progress("Downloading Python", 0);
  }

  /** Until the first frame. One that is not `exact` shows other parameters, and is blurred. */
  showPoster(src, exact) {
    if (!this.#poster) {
      this.#poster = el("img", { class: "mm-poster", elementtiming: "poster", alt: "" });
      this.element.prepend(this.#poster);
    }
    const poster = this.#poster;
    if (!exact) blurred(src).then((url) => (poster.src = url), () => poster.remove());
    else if (poster.src !== src) poster.src = src; // The page itself may have come from a cache.
    this.root.classList.add("mm-postered");
  }

  showCanvas() {
    this.#poster?.remove();
    this.root.classList.remove("mm-postered");
    this.root.classList.add("mm-shown");
  }

  /** What a clear background lets through: the embedding page, or else its own colour in full. */
  showBehind(red, green, blue, alpha) {
    const own = this.#outermost === this.root ? `color(srgb ${red} ${green} ${blue})` : "none";
    this.root.style.setProperty("--backdrop", alpha < 1 ? own : "black");
    this.root.classList.toggle("mm-clear", alpha < 1);
  }

  remove() {
    this.#outermost.remove();
    this.element.replaceChildren(); // A slot remembers its canvas, whose listeners hold Python.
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

  /** How far the picture is from a draft to the finished one; null once it is there. */
  finishing(fraction) {
    this.#finishing.hidden = fraction === null;
    this.#finishing.style.transform = `scaleX(${fraction ?? 0})`;
    this.#finishing.setAttribute("aria-valuenow", Math.round(100 * fraction));
  }

  /** `action` is an optional [label, callback]. `details` are folded away. */
  fail(title, message, details, action) {
    this.#error.hidden = !message;
    this.#error.replaceChildren();
    if (!message) return;
    this.#error.append(
      el("h2", {}, title),
      el("pre", { tabindex: 0 }, message),
      action ? el("button", { type: "button", onclick: action[1] }, action[0]) : "",
      details ? el("details", {}, el("summary", {}, "Full traceback"), el("pre", {}, details)) : "",
      closeButton("Hide the error", () => (this.#error.hidden = true)),
    );
  }

  notify(passing) {
    const message = passing || this.standingNotice;
    this.#notice.hidden = !message;
    const close = closeButton("Hide the notice", () => (this.#notice.hidden = true));
    this.#notice.replaceChildren(el("span", {}, message), close);
  }

  hint(message) {
    this.#hint.textContent = message;
    this.#hint.hidden = false;
    clearTimeout(this.#hintTimer);
    this.#hintTimer = setTimeout(() => (this.#hint.hidden = true), HINT_MS);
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
