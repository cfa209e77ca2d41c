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
const MOST_IN_STRIP = 6; // So few controls lie under a visitor's picture, and leave it the width.
const MOST_IN_LEGEND = 12;
// The first is for visitors, and holds the scene's own controls, sections and data.
const TABS = { controls: "Controls", scene: "Scene", data: "Data", inspect: "Inspect", graph: "Frame graph" };
const TINTS = { "": "nothing", path: "draw path", batch: "batch", uploads: "uploads" };

export class Ui {
  #player;
  #ownsPage;
  #hasToolbar;
  #inspects; // Whether the inspector is open.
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

  constructor(player, { ui, inspects, ownsPage, signal }) {
    this.#player = player;
    this.#ownsPage = ownsPage;
    this.#hasToolbar = ui !== "controls";
    const { exported, script, open } = player.site;
    this.#inspects = this.#hasToolbar && (inspects ?? !(exported && (script || open)));
    const { root, canvas, element } = player.stage;
    this.#tabs = Object.entries(TABS).map(([tab, text]) =>
      el("button", { type: "button", "data-tab": tab, onclick: () => this.#toggle(tab) }, text),
    );
    this.#side.append(el("nav", { class: "mm-tabs", "aria-label": "Panels" }, this.#tabs), this.#body);
    this.#body.append(this.#sections.tally, this.#own.element, this.#buttons, this.#sections.element, this.#dataHolder);
    this.#palette = new Palette(player, signal);
    this.#toolbar = new Toolbar(player, this.#palette.opener, {
      onPause: () => this.rebuild(),
      onControls: () => this.#toggle("controls"),
      onInspector: () => this.#toggleInspector(),
    });
    this.#files = new OpenList(player);
    if (this.#hasToolbar) {
      root.prepend(this.#toolbar.element);
      this.#side.prepend(this.#stats.element);
      this.#sections.tally.after(this.#files.element, this.#reduced, this.#tintRow);
      this.#body.append(this.#settings.element);
      element.querySelector(".mm-output").before(el("svg:svg", { class: "mm-mark" }, this.#mark), this.#legend);
    } else element.append(Object.assign(this.#palette.opener, { hidden: true }));
    this.#own.element.classList.add("mm-own");
    this.#timeline = new Timeline(player, signal);
    root.append(this.#timeline.element, this.#side);
    root.classList.add("mm-with-ui");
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
    const startsFolded = narrow && (this.#inspects || (short && this.#hasToolbar));
    this.#select(startsFolded ? null : this.#firstTab);
  }

  get #firstTab() {
    return this.#inspects ? "scene" : "controls";
  }

  #toggleInspector() {
    this.#inspects = !this.#inspects;
    this.#hadColumns = false; // So that it opens on them.
    this.rebuild(false);
    // An open panel would take the toolbar's room, and with it the way back.
    const isCramped = this.#narrow && this.#player.stage.root.clientHeight < SHORT_PX;
    this.#select(isCramped ? null : this.#firstTab);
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
    this.#toolbar.show(state, this.#inspects);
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
    const { stats, sections, buttons, answer, reduced = [], legend: tints = [], ...scene } = JSON.parse(json);
    const { has_own: hasOwn = false, has_columns: hasColumns = false, moves = false } = scene;
    this.#stats.show(stats, this.#player.paused ? "paused" : this.#idle && "still");
    this.#reduced.hidden = reduced.length === 0 || this.#tab !== "scene";
    if (this.#reduced.textContent !== reduced.join("\n")) this.#reduced.textContent = reduced.join("\n");
    this.#timeline.update();
    this.#showLegend(tints);
    this.#showMark();
    this.#palette.update();
    if (!this.#hasToolbar) this.#palette.opener.hidden = !this.#player.call("input.wants_tools");
    const areFew = !hasColumns && !sections.length && this.#own.applied.size + buttons.length <= MOST_IN_STRIP;
    this.#showFrame(hasOwn || hasColumns, areFew, moves);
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
    if (answer && this.#tab === null) this.#select(this.#firstTab);
    if (answer) this.#sections.reveal(answer);
    this.#showData(hasColumns, hasOwn);
  }

  /** What surrounds the picture. A visitor gets no empty panel, and no button that would do nothing. */
  #showFrame(hasControls, areFew, moves) {
    const [inspects, isOpen] = [this.#inspects, this.#tab !== null];
    const { classList } = this.#player.stage.root;
    classList.toggle("mm-for-visitors", !inspects);
    classList.toggle("mm-strip", this.#hasToolbar && !inspects && !this.#narrow && areFew);
    this.#stats.element.hidden = !inspects;
    this.#side.hidden = !inspects && !(hasControls && (isOpen || this.#narrow));
    this.#toolbar.arrange({
      inspects,
      needsPause: this.#timeline.element.hidden && (moves || this.#player.paused),
      foldsControls: hasControls && !this.#narrow,
      showsControls: isOpen,
    });
  }

  /** A scene with columns, and nothing else to show in the panel, opens on them. */
  #showData(hasColumns, hasOwn) {
    const areNew = hasColumns && !this.#hadColumns;
    this.#hadColumns = hasColumns;
    for (const button of this.#tabs) {
      const { tab } = button.dataset;
      button.hidden = (tab === "controls") === this.#inspects || (tab === "data" && !hasColumns);
    }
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
    this.#select((this.#narrow || !this.#inspects) && tab === this.#tab ? null : tab);
  }

  #select(tab) {
    this.#tab = tab;
    for (const button of this.#tabs) button.setAttribute("aria-pressed", button.dataset.tab === tab);
    this.#player.stage.root.classList.toggle("mm-open", tab !== null);
    this.#body.hidden = tab === null;
    this.#body.scrollTop = 0;
    this.#own.element.hidden = this.#files.element.hidden = tab !== this.#firstTab;
    this.#settings.element.hidden = tab !== "scene";
    this.#tintRow.hidden = tab !== "inspect";
    this.update();
  }
}
