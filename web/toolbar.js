// @ts-check
// The toolbar, and the panel's list of open files.
import { openFiles, reloadResources } from "./files.js";
import { closeButton, el } from "./stage.js";
import { captioned, drawing, relabel, tool } from "./tools.js";

/** @typedef {import("./player.js").Player} Player */

const VIEWS = ["Top", "Front", "Right", "Back", "Left", "Bottom", "Iso"];

/**
 * The browser's own menu behind an icon. It never stays on a choice, so each can be repeated.
 * @param {Player} player
 */
function viewMenu(player) {
  const projection = new Option();
  const menu = el(
    "select",
    { "aria-label": "View", title: "View" },
    el("option", { value: "", hidden: true }, "View"),
    VIEWS.map((text) => new Option(text, text.toLowerCase())),
    projection,
  );
  const offerTheOther = () => {
    projection.text = player.call("input.is_orthographic") ? "Perspective" : "Orthographic";
    projection.value = projection.text.toLowerCase();
  };
  menu.onfocus = menu.onpointerdown = offerTheOther;
  menu.onchange = () => {
    player.order("input.choose_view", menu.value).then(offerTheOther);
    menu.value = "";
  };
  offerTheOther();
  return captioned(el("span", { class: "mm-tool mm-view" }, drawing("view"), menu), "View");
}

/**
 * A closed menu changes with each arrow or letter key, and a scene is too slow to load for each.
 * So that choice waits, as typed text does, for Enter or for the focus to leave.
 * @param {Player} player
 */
function scenePicker(player) {
  /** @type {HTMLSelectElement} */
  const menu = el("select", { "aria-label": "Scene" });
  let shown = "";
  let isKeyDown = false;
  let isWaiting = false;
  const load = () => {
    const { value } = menu;
    isWaiting = false;
    player.attempt(() => player.load("choose_scene", value));
  };
  const choose = () => {
    load();
    player.stage.canvas.focus({ preventScroll: true });
  };
  menu.onkeydown = (event) => {
    if (event.key === "Escape") [menu.value, isWaiting] = [shown, false];
    else if (event.key === "Enter" && isWaiting) {
      event.preventDefault();
      choose();
    } else isKeyDown = !["Enter", " "].includes(event.key);
    setTimeout(() => (isKeyDown = false));
  };
  menu.onchange = () => (isKeyDown ? (isWaiting = menu.value !== shown) : choose());
  menu.onblur = () => isWaiting && load();
  /** @type {(scenes: [string, string][], scene: string, isOffered: boolean) => void} */
  const show = (scenes, scene, isOffered) => {
    if (menu.length === 0) menu.append(...scenes.map(([value, text]) => new Option(text, value)));
    menu.hidden = scenes.length < 2 || !isOffered;
    shown = scene;
    if (!isWaiting) menu.value = scene;
  };
  return { menu, show };
}

/**
 * @param {Player} player
 * @param {object} attributes
 */
function fileChooser(player, attributes) {
  /** @type {HTMLInputElement} */
  const input = el("input", { type: "file", hidden: true, ...attributes });
  input.onchange = () => {
    const files = [...(input.files ?? [])].map((file) => [file.webkitRelativePath || file.name, file]);
    input.value = ""; // So that the same file can be picked again.
    if (files.length) openFiles(player, files);
  };
  return input;
}

export class Toolbar {
  #player;
  #picker;
  #pause;
  #forAuthors;
  #controls;
  #inspector;
  #name = el("span", { class: "mm-name" });
  #title = "";

  /**
   * @param {Player} player
   * @param {HTMLElement} opener The button that opens the palette of tools.
   * @param {Record<"onPause" | "onControls" | "onInspector", () => void>} callbacks For those buttons.
   */
  constructor(player, opener, { onPause, onControls, onInspector }) {
    this.#player = player;
    this.#picker = scenePicker(player);
    /** @param {boolean} paused */
    const setPaused = (paused) => player.order("session.pause", paused).then(onPause);
    const stepOnce = () => player.step(1).catch(() => {}).then(() => setPaused(true));
    this.#pause = tool("pause", "Pause", () => setPaused(!player.paused));
    const files = fileChooser(player, { multiple: true });
    const folder = fileChooser(player, { webkitdirectory: true });
    const brand = el("b", { class: "mm-brand" }, "many", el("span", {}, "mesh"));
    const step = tool("step", "Step one frame", stepOnce);
    const forFiles = [
      tool("reload", "Reload resources", () => reloadResources(player)),
      tool("file", "Open files", () => files.click()),
      tool("folder", "Open a folder", () => folder.click()),
    ];
    this.#forAuthors = [brand, step, ...forFiles];
    this.#controls = captioned(tool("sliders", "Controls", onControls), "Controls");
    this.#inspector = captioned(tool("gauge", "Inspector", onInspector), "Inspector");
    this.element = el(
      "header",
      { class: "mm-toolbar" },
      brand,
      this.#picker.menu,
      this.#name,
      this.#pause,
      step,
      tool("home", "Reset the view", () => player.order("input.reset_view")),
      viewMenu(player),
      opener,
      captioned(tool("save", "Save a PNG", () => this.#savePicture().catch(() => {})), "Save PNG"),
      forFiles,
      this.#controls,
      this.#inspector,
      files,
      folder,
    );
  }

  /**
   * Visitors get only the tools that are of use for this scene.
   * @param {Record<"inspects" | "needsPause" | "foldsControls" | "showsControls", boolean>} state
   */
  arrange({ inspects, needsPause, foldsControls, showsControls }) {
    for (const each of this.#forAuthors) each.hidden = !inspects;
    this.#pause.hidden = !(inspects || needsPause);
    this.#controls.hidden = inspects || !foldsControls;
    this.#controls.setAttribute("aria-expanded", showsControls);
    this.#inspector.setAttribute("aria-expanded", inspects);
  }

  /**
   * @param {{scenes: [string, string][], scene: string, title?: string}} state
   * @param {boolean} inspects
   */
  show({ scenes, scene, title = "" }, inspects) {
    this.#picker.show(scenes, scene, inspects);
    this.#name.textContent = this.#picker.menu.hidden || (scene && title !== scene) ? title : "";
    this.#title = title;
    if (this.#player.paused) relabel(this.#pause, "play", "Play");
    else relabel(this.#pause, "pause", "Pause");
  }

  async #savePicture() {
    const href = URL.createObjectURL(await this.#player.picture());
    el("a", { href, download: `${this.#title}.png` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }
}

/** Shows once a drop has been added to another, so that either can be closed. */
export class OpenList {
  element = el("ul", { class: "mm-files", "aria-label": "What is open" });
  #player;
  #json = "";

  /** @param {Player} player */
  constructor(player) {
    this.#player = player;
  }

  /** @param {[string, string][]} files The path and the label of each. */
  show(files) {
    if (JSON.stringify(files) === this.#json) return;
    this.#json = JSON.stringify(files);
    const rows = files.map(([path, label]) => {
      const close = () => this.#player.attempt(() => this.#player.load("close_file", path));
      return el("li", {}, label, closeButton(`Close ${label}`, close));
    });
    this.element.replaceChildren(...(rows.length > 1 ? rows : []));
  }
}
