// The toolbar, the timeline and the side panel. With ui=0 none of this is downloaded.
import { Controls } from "./controls.js";
import { legend, rgb } from "./diagrams.js";
import { Palette } from "./palette.js";
import { Sections } from "./sections.js";
import { el } from "./stage.js";
import { Stats } from "./stats.js";
import { Timeline } from "./timeline.js";
import { OpenList, Toolbar } from "./toolbar.js";

const UPDATE_MS = 250;
const CONTROLS_UPDATE_MS = 80;
const NARROW_PX = 720;
const SHORT_PX = 480; // Below this height the panel stays beside the canvas for longer:
const NARROW_AND_SHORT_PX = 520;
const MOST_IN_LEGEND = 12;
const TABS = { scene: "Scene", data: "Data", inspect: "Inspect", graph: "Frame graph" };
const TINTS = { "": "nothing", path: "draw path", batch: "batch", uploads: "uploads" };

export class Ui {
  #player;
  #ownsPage;
  #forVisitors; // Only the script's own controls and sections.
  #subject = "";
  #title = "";
  #data = null; // The Data panel, which comes when a scene first has columns.
  #dataHolder = el("div", { hidden: true });
  #hadColumns = false;
  #tab = null;
  #narrow = null;
  #timer = 0;
  #idle = false;
  #rebuildTimer = 0;
  #wanted = new Map(); // The latest value of each control that Python has yet to get.
  #stats = new Stats();
  #reduced = el("p", { class: "mm-reduced mm-text", hidden: true });
  #legend = el("div", { class: "mm-tints", hidden: true });
  #legendJson = "[]";
  #mark = el("svg:path");
  #sections = new Sections();
  #buttons = el("fieldset", { class: "mm-buttons" });
  #own = new Controls("Parameters", (...change) => this.#change(...change));
  #settings = new Controls("Renderer", (...change) => this.#change(...change));
  #tint = el(
    "select",
    {},
    Object.entries(TINTS).map(([value, text]) => new Option(text, value)),
  );
  #tintRow = el("label", { class: "mm-tint" }, "Tint the scene by", this.#tint);
  #tabs;
  #toolbar;
  #palette;
  #files;
  #timeline;
  #body = el("div", { class: "mm-body" });
  #side = el("aside", { class: "mm-side" });

  constructor(player, { ui, ownsPage, signal }) {
    this.#player = player;
    this.#ownsPage = ownsPage;
    this.#forVisitors = ui === "controls";
    const { root, canvas, element } = player.stage;
    const titles = this.#forVisitors ? { controls: "Controls" } : TABS;
    this.#tabs = Object.entries(titles).map(([tab, text]) =>
      el("button", { type: "button", "data-tab": tab, onclick: () => this.#toggle(tab) }, text),
    );
    this.#side.append(el("nav", { class: "mm-tabs", "aria-label": "Panels" }, this.#tabs), this.#body);
    this.#body.append(this.#sections.tally, this.#own.element, this.#buttons, this.#sections.element, this.#dataHolder);
    this.#palette = new Palette(player, signal);
    this.#toolbar = new Toolbar(player, () => this.rebuild(), this.#palette.opener);
    if (this.#forVisitors) element.append(Object.assign(this.#palette.opener, { hidden: true }));
    this.#files = new OpenList(player);
    if (!this.#forVisitors) {
      root.prepend(this.#toolbar.element);
      this.#side.prepend(this.#stats.element);
      this.#sections.tally.after(this.#files.element, this.#reduced, this.#tintRow);
      this.#body.append(this.#settings.element);
      element.querySelector(".mm-output").before(el("svg:svg", { class: "mm-mark" }, this.#mark), this.#legend);
    }
    this.#own.element.classList.add("mm-own");
    this.#timeline = new Timeline(player, signal);
    root.append(this.#timeline.element, this.#side);
    root.classList.add("mm-with-ui");
    root.classList.toggle("mm-for-visitors", this.#forVisitors);
    this.#listen(root, canvas, signal);
    const observer = new ResizeObserver(() => requestAnimationFrame(() => this.#arrange()));
    observer.observe(root);
    signal.addEventListener("abort", () => observer.disconnect(), { once: true });
    this.#arrange();
  }

  #listen(root, canvas, signal) {
    const player = this.#player;
    const on = (target, type, listener) => target.addEventListener(type, listener, { signal });
    // A menu that kept the focus would take the scene's keys for the first letters of its choices.
    let byPointer = false;
    on(root, "pointerdown", () => (byPointer = true));
    on(root, "keydown", () => (byPointer = false));
    on(root, "change", ({ target }) => {
      if (byPointer && target.matches("select")) canvas.focus({ preventScroll: true });
    });
    on(this.#tint, "change", () => player.order("session.tint", this.#tint.value));
  }

  #arrange() {
    const { root } = this.#player.stage;
    const short = root.clientHeight < SHORT_PX;
    const narrow = root.clientWidth < (short ? NARROW_AND_SHORT_PX : NARROW_PX);
    root.classList.toggle("mm-short", short);
    if (narrow === this.#narrow) return;
    this.#narrow = narrow;
    root.classList.toggle("mm-narrow", narrow);
    this.#select(this.#forVisitors ? "controls" : narrow ? null : "scene");
  }

  /** The script's own controls and buttons. */
  set disabled(disabled) {
    this.#own.disabled = this.#buttons.disabled = disabled;
  }

  /** After a load, or a change of a control. */
  rebuild(andSections = true) {
    clearTimeout(this.#rebuildTimer);
    this.#rebuildTimer = 0;
    const json = this.#player.call("controls");
    if (!json) return;
    const state = JSON.parse(json);
    const { title = "", files = [], own = [], settings = [], tint = "" } = state;
    this.#toolbar.show(state);
    this.#files.show(files);
    const subject = JSON.stringify([title, files]);
    if (subject !== this.#subject) this.#body.scrollTop = 0; // Its problems and controls come first.
    this.#subject = subject;
    this.#title = title;
    if (this.#ownsPage && title) document.title = `${title} · manymesh`;
    this.#tint.value = tint;
    this.#own.show(own, this.#wanted);
    this.#settings.show(settings, this.#wanted);
    if (andSections) this.update();
  }

  /** After the script or the page has changed a control, which may be in every frame. */
  rebuildSoon() {
    this.#rebuildTimer ||= setTimeout(() => this.rebuild(false), CONTROLS_UPDATE_MS);
  }

  /** After each frame. It only adds up; the page is laid out a few times a second. */
  drew(startMs, endMs) {
    this.#idle = false;
    this.#stats.add(startMs, endMs);
    if (!this.#timeline.element.hidden) this.#timeline.update();
    if (this.#tab === "inspect") this.#showMark();
    this.#palette.update();
    this.#timer ||= setTimeout(() => this.update(), UPDATE_MS);
  }

  /** In place of a frame that would have shown nothing new. */
  idled() {
    if (!this.#idle) this.#timer ||= setTimeout(() => this.update(), UPDATE_MS);
    this.#idle = true;
    if (!this.#timeline.element.hidden) this.#timeline.update();
  }

  update() {
    clearTimeout(this.#timer);
    this.#timer = 0;
    const json = this.#player.call("contents", this.#tab ?? "");
    if (!json) return;
    const { stats, sections, buttons, answer, reduced = [], legend: tints = [], has_columns = false } = JSON.parse(json);
    this.#stats.show(stats, this.#player.paused ? "paused" : this.#idle && "still");
    this.#reduced.hidden = reduced.length === 0 || this.#tab !== "scene";
    if (this.#reduced.textContent !== reduced.join("\n")) this.#reduced.textContent = reduced.join("\n");
    this.#timeline.update();
    this.#showLegend(tints);
    this.#showMark();
    this.#palette.update();
    if (this.#forVisitors) this.#palette.opener.hidden = !this.#player.call("input.wants_tools");
    const hasControls = !this.#own.element.classList.contains("mm-empty");
    const hasOwn = Boolean(hasControls || sections.length || buttons.length);
    this.#side.hidden = this.#forVisitors && this.#tab !== null && !(hasOwn || has_columns);
    this.#sections.show(sections);
    const labels = [...this.#buttons.children].map((button) => button.textContent);
    if (JSON.stringify(labels) !== JSON.stringify(buttons)) {
      const press = (label) => (event) => {
        event.currentTarget.focus(); // On a phone, a tap would leave typed text unapplied.
        this.#player.order("press", label);
      };
      this.#buttons.replaceChildren(
        ...buttons.map((label) => el("button", { type: "button", onclick: press(label) }, label)),
      );
    }
    if (answer && this.#tab === null) this.#select(this.#forVisitors ? "controls" : "scene");
    if (answer) this.#sections.reveal(answer);
    this.#showData(has_columns, hasOwn);
  }

  /** A scene with columns, and nothing else to show in the panel, opens on them. */
  #showData(hasColumns, hasOwn) {
    const areNew = hasColumns && !this.#hadColumns;
    this.#hadColumns = hasColumns;
    for (const button of this.#tabs) button.hidden = button.dataset.tab === "data" && !hasColumns;
    if (this.#tab === "data" && !hasColumns) return this.#select("scene");
    if (this.#tab === "scene" && areNew && !hasOwn) return this.#select("data");
    this.#dataHolder.hidden = !(hasColumns && (this.#tab === "data" || this.#tab === "controls"));
    if (this.#dataHolder.hidden) return;
    this.#data ??= import("./data.js").then(({ DataPanel }) => {
      const panel = new DataPanel(this.#player);
      this.#dataHolder.append(panel.element);
      return panel;
    });
    this.#data.then((panel) => this.#dataHolder.isConnected && panel.update(this.#title));
  }

  #showMark() {
    this.#mark.setAttribute("d", (this.#tab === "inspect" && this.#player.call("mark")) || "");
  }

  #showLegend(tints) {
    if (JSON.stringify(tints) === this.#legendJson) return;
    this.#legendJson = JSON.stringify(tints);
    const entries = tints.slice(0, MOST_IN_LEGEND).map(([color, text]) => [rgb(color), text]);
    if (tints.length > entries.length) entries.push(["none", `${tints.length - entries.length} more`]);
    this.#legend.replaceChildren(legend(entries));
    this.#legend.hidden = tints.length === 0;
  }

  /** While a script runs, only a control's latest value waits for its turn. */
  #change(name, value, phase) {
    const player = this.#player;
    // Running the script is too slow for every step of a drag.
    const isQuick = name !== "budget" && player.call("session.reruns", name) === false;
    if (phase === "moving" && !isQuick) return;
    const isWaiting = this.#wanted.has(name);
    this.#wanted.set(name, [value, phase]);
    if (isWaiting) return;
    const applied = player.attempt(() => {
      const [latest, latestPhase] = this.#wanted.get(name);
      this.#wanted.delete(name);
      if (!isQuick && latest === this.#own.applied.get(name)) return;
      player.dragging = latestPhase !== "done";
      return player.apply(name, latest).finally(() => (player.dragging = false));
    });
    applied.then(() => (phase === "moving" ? this.rebuildSoon() : this.rebuild()));
  }

  #toggle(tab) {
    this.#select(this.#narrow && tab === this.#tab ? null : tab);
  }

  #select(tab) {
    this.#tab = tab;
    for (const button of this.#tabs) button.setAttribute("aria-pressed", button.dataset.tab === tab);
    this.#player.stage.root.classList.toggle("mm-open", tab !== null);
    this.#body.hidden = tab === null;
    this.#body.scrollTop = 0;
    this.#own.element.hidden = tab !== "scene" && tab !== "controls";
    this.#settings.element.hidden = tab !== "scene";
    this.#files.element.hidden = tab !== "scene";
    this.#tintRow.hidden = tab !== "inspect";
    this.update();
  }
}
