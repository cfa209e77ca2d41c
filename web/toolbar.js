// @ts-check
// The toolbar, and the panel's list of open files.
import { openFiles, reloadResources } from "./files.js";
import { closeButton, el } from "./stage.js";
import { drawing, relabel, tool } from "./tools.js";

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
  return el("span", { class: "mm-tool mm-view" }, drawing("view"), menu);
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
  /** @type {(scenes: [string, string][], scene: string) => void} */
  const show = (scenes, scene) => {
    if (menu.length === 0) menu.append(...scenes.map(([value, text]) => new Option(text, value)));
    menu.hidden = scenes.length < 2;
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
  #name = el("span", { class: "mm-name" });
  #title = "";

  /**
   * @param {Player} player
   * @param {() => void} onPause Called when it has paused the page, or let it play.
   * @param {HTMLElement} opener The button that opens the palette of tools.
   */
  constructor(player, onPause, opener) {
    this.#player = player;
    this.#picker = scenePicker(player);
    /** @param {boolean} paused */
    const setPaused = (paused) => player.order("session.pause", paused).then(onPause);
    const stepOnce = () => player.step(1).catch(() => {}).then(() => setPaused(true));
    this.#pause = tool("pause", "Pause", () => setPaused(!player.paused));
    const files = fileChooser(player, { multiple: true });
    const folder = fileChooser(player, { webkitdirectory: true });
    this.element = el(
      "header",
      { class: "mm-toolbar" },
      el("b", { class: "mm-brand" }, "many", el("span", {}, "mesh")),
      this.#picker.menu,
      this.#name,
      this.#pause,
      tool("step", "Step one frame", stepOnce),
      tool("home", "Reset the view", () => player.order("input.reset_view")),
      viewMenu(player),
      opener,
      tool("reload", "Reload resources", () => reloadResources(player)),
      tool("save", "Save a PNG", () => this.#savePicture().catch(() => {})),
      tool("file", "Open files", () => files.click()),
      tool("folder", "Open a folder", () => folder.click()),
      files,
      folder,
    );
  }

  /** @param {{scenes: [string, string][], scene: string, title?: string}} state */
  show({ scenes, scene, title = "" }) {
    this.#picker.show(scenes, scene);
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
