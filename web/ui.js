// The toolbar and the side panel. With ui=0 none of this is downloaded.
import { Controls } from "./controls.js";
import { amount } from "./diagrams.js";
import { openFiles, reloadResources } from "./files.js";
import { Sections } from "./sections.js";
import { el } from "./stage.js";

const UPDATE_MS = 250;
const NARROW_PX = 720;
const TABS = { scene: "Scene", inspect: "Inspect", graph: "Frame graph" };
const TINTS = { "": "nothing", path: "draw path", batch: "batch", uploads: "uploads" };
const ICONS = {
  pause: "M7 4v12M13 4v12",
  play: "M6 4l10 6-10 6z",
  step: "M5 4l8 6-8 6zM16 4v12",
  home: "M3 7V3h4M13 3h4v4M17 13v4h-4M7 17H3v-4M10 9.5v1",
  reload: "M16.5 10a6.5 6.5 0 1 1-2-4.7M15 2v4h-4",
  save: "M10 3v10M6 9l4 4 4-4M3.5 17h13",
  file: "M5 2.5h6l4 4v11H5zM11 2.5v4h4",
  folder: "M2.5 4.5H8l2 2h7.5v9h-15z",
};

function tool(icon, label, onclick) {
  const path = el("svg:path", { d: ICONS[icon] });
  const picture = el("svg:svg", { viewBox: "0 0 20 20", "aria-hidden": "true" }, path);
  const attributes = { type: "button", class: `mm-tool mm-${icon}`, title: label, onclick };
  return el("button", { ...attributes, "aria-label": label }, picture);
}

export class Ui {
  #player;
  #ownsPage;
  #title = "";
  #tab = "scene";
  #narrow = null;
  #timer = 0;
  #clicked = false; // The picture was, since the last update.
  #idle = false;
  #timing = { frames: 0, cpuMs: 0, sinceMs: 0, lastMs: 0 };
  #figures = {};
  #sections = new Sections();
  #buttons = el("div", { class: "mm-buttons" });
  #own = new Controls("Parameters", (...change) => this.#change(...change));
  #settings = new Controls("Renderer", (...change) => this.#change(...change));
  #picker = el("select", { "aria-label": "Scene" });
  #name = el("span", { class: "mm-name" });
  #pause = tool("pause", "Pause", () => this.#setPaused(!this.#player.paused));
  #tint = el(
    "select",
    {},
    Object.entries(TINTS).map(([value, text]) => new Option(text, value)),
  );
  #tintRow = el("label", { class: "mm-tint" }, "Tint the scene by", this.#tint);
  #tabs = Object.entries(TABS).map(([tab, text]) =>
    el("button", { type: "button", "data-tab": tab, onclick: () => this.#toggle(tab) }, text),
  );
  #body = el("div", { class: "mm-body" });

  constructor(player, { ownsPage, signal }) {
    this.#player = player;
    this.#ownsPage = ownsPage;
    const { root } = player.stage;
    this.#picker.onchange = ({ target: { value } }) => {
      player.attempt(() => player.load("choose_scene", value));
    };
    this.#tint.onchange = () => player.call("tint", this.#tint.value);
    this.#body.append(this.#sections.tally, this.#tintRow, this.#own.element, this.#buttons);
    this.#body.append(this.#sections.element, this.#settings.element);
    const { canvas } = player.stage;
    canvas.addEventListener("pointerup", () => (this.#clicked = true));
    canvas.addEventListener("keydown", ({ key }) => (this.#clicked ||= key === "Enter"));
    const tabs = el("nav", { class: "mm-tabs", "aria-label": "Panels" }, this.#tabs);
    root.prepend(this.#toolbar());
    root.append(el("aside", { class: "mm-side" }, this.#stats(), tabs, this.#body));
    root.classList.add("mm-with-ui");
    const arrange = () => {
      const narrow = root.clientWidth < NARROW_PX;
      if (narrow === this.#narrow) return;
      this.#narrow = narrow;
      root.classList.toggle("mm-narrow", narrow);
      this.#select(narrow ? null : "scene");
    };
    arrange();
    const observer = new ResizeObserver(() => requestAnimationFrame(arrange));
    observer.observe(root);
    signal.addEventListener("abort", () => observer.disconnect());
  }

  /** After a load, or a change of a control. */
  rebuild() {
    const json = this.#player.call("controls");
    if (!json) return;
    const { scenes, scene, title = "", own = [], settings = [], tint = "" } = JSON.parse(json);
    if (this.#picker.length === 0) {
      this.#picker.append(...scenes.map(([value, text]) => new Option(text, value)));
    }
    this.#picker.value = scene;
    this.#picker.hidden = scenes.length < 2 && scene === "";
    this.#name.textContent = this.#picker.hidden || (scene && title !== scene) ? title : "";
    this.#title = title;
    if (this.#ownsPage && title) document.title = `${title} · manymesh`;
    this.#tint.value = tint;
    this.#own.show(own);
    this.#settings.show(settings);
    this.#showPaused();
    this.update();
  }

  /** After each frame. It only adds up; the page is laid out a few times a second. */
  drew(startMs, endMs) {
    const timing = this.#timing;
    this.#idle = false;
    timing.frames++;
    timing.cpuMs += endMs - startMs;
    timing.lastMs = startMs;
    this.#timer ||= setTimeout(() => this.update(), UPDATE_MS);
  }

  /** In place of a frame that would have shown nothing new. */
  idled() {
    if (!this.#idle) this.#timer ||= setTimeout(() => this.update(), UPDATE_MS);
    this.#idle = true;
  }

  update() {
    clearTimeout(this.#timer);
    this.#timer = 0;
    const json = this.#player.call("contents", this.#tab ?? "");
    if (!json) return;
    const { stats, sections, buttons } = JSON.parse(json);
    this.#showStats(stats);
    this.#sections.show(sections, this.#clicked);
    this.#clicked = false;
    const labels = [...this.#buttons.children].map((button) => button.textContent);
    if (JSON.stringify(labels) !== JSON.stringify(buttons)) {
      const press = (label) => () => this.#player.call("press", label);
      this.#buttons.replaceChildren(
        ...buttons.map((label) => el("button", { type: "button", onclick: press(label) }, label)),
      );
    }
  }

  #toolbar() {
    const player = this.#player;
    const chooser = (attributes) => {
      const input = el("input", { type: "file", hidden: true, ...attributes });
      input.onchange = () => {
        const files = [...input.files].map((file) => [file.webkitRelativePath || file.name, file]);
        input.value = ""; // So that the same file can be picked again.
        if (files.length) openFiles(player, files);
      };
      return input;
    };
    const [files, folder] = [chooser({ multiple: true }), chooser({ webkitdirectory: true })];
    return el(
      "header",
      { class: "mm-toolbar" },
      el("b", { class: "mm-brand" }, "many", el("span", {}, "mesh")),
      this.#picker,
      this.#name,
      this.#pause,
      tool("step", "Step one frame", () => this.#stepOnce()),
      tool("home", "Reset the view", () => player.call("input.reset_view")),
      tool("reload", "Reload resources", () => reloadResources(player)),
      tool("save", "Save a PNG", () => this.#savePicture().catch(() => {})),
      tool("file", "Open files", () => files.click()),
      tool("folder", "Open a folder", () => folder.click()),
      files,
      folder,
    );
  }

  #stats() {
    const labels = {
      fps: "fps",
      cpu: "CPU ms",
      instances: "instances",
      draws: "draws",
      naive: "without instancing",
      uploaded: "uploaded",
    };
    const cells = Object.entries(labels).map(([key, label]) => {
      this.#figures[key] = el("dd", { "data-stat": key }, "–");
      return el("div", {}, el("dt", {}, label), this.#figures[key]);
    });
    return el("dl", { class: "mm-stats" }, cells);
  }

  #showStats(stats) {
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
    const resting = this.#player.paused || this.#idle;
    if (resting) texts.fps = this.#player.paused ? "paused" : "still";
    else if (frames && sinceMs) texts.fps = ((1000 * frames) / (lastMs - sinceMs)).toFixed(0);
    this.#timing = { frames: 0, cpuMs: 0, sinceMs: resting ? 0 : lastMs, lastMs };
    for (const [key, text] of Object.entries(texts)) this.#figures[key].textContent = text;
    this.#figures.uploaded.title =
      `Instance bytes in the last frame: ${sent} that a budget covers, and ${exempt} exempt. ` +
      `${pending} instances are pending.`;
  }

  #change(name, value, finished) {
    this.#player.dragging = !finished;
    // Running the script is too slow for every step of a drag.
    const duringDrag = name !== "budget" && this.#player.call("session.reruns", name) === false;
    if (value !== undefined && (finished || duringDrag))
      this.#player.set(name, value).catch(() => {});
  }

  #toggle(tab) {
    this.#select(this.#narrow && tab === this.#tab ? null : tab);
  }

  #select(tab) {
    this.#tab = tab;
    for (const button of this.#tabs) button.ariaPressed = String(button.dataset.tab === tab);
    this.#body.hidden = tab === null;
    this.#body.scrollTop = 0;
    this.#own.element.hidden = this.#settings.element.hidden = tab !== "scene";
    this.#tintRow.hidden = tab !== "inspect";
    this.update();
  }

  #setPaused(paused) {
    this.#player.call("session.pause", paused);
    this.#showPaused();
    this.update();
  }

  #showPaused() {
    const [icon, label] = this.#player.paused ? ["play", "Play"] : ["pause", "Pause"];
    this.#pause.title = this.#pause.ariaLabel = label;
    this.#pause.querySelector("path").setAttribute("d", ICONS[icon]);
  }

  async #stepOnce() {
    await this.#player.step(1).catch(() => {});
    this.#setPaused(true);
  }

  async #savePicture() {
    const href = URL.createObjectURL(await this.#player.picture());
    el("a", { href, download: `${this.#title}.png` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }
}
