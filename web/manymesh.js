// Puts a scene into an element. This is the only module that another page should import.
import { Player } from "./player.js";

/**
 * `params` stand in for the URL's parameters, and `ui` adds the toolbar and the side panel.
 * `ownsPage` is for index.html: the address, the title and dropped files are then the scene's.
 * Returns what index.html calls `window.manymesh`.
 */
export function mount(element, { params = {}, ui = false, ownsPage = false } = {}) {
  if (!(element instanceof HTMLElement) || element instanceof HTMLCanvasElement) {
    throw new TypeError("mount needs an element that can hold a canvas, such as a <div>");
  }
  const address = ownsPage ? location.search : String(new URLSearchParams(params));
  const hidden = /^(0|false|off|no)$/i.test(new URLSearchParams(address).getAll("ui").at(-1));
  const player = new Player(element, { address, ui: (ui || ownsPage) && !hidden, ownsPage });
  return {
    ready: player.ready,
    step: (frames) => player.step(frames),
    stats: () => player.stats(),
    set: (name, value) => player.set(name, value),
    dispose: () => player.dispose(),
  };
}
