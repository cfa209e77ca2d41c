// Puts a scene into an element. This is the only module that another page should import.
import { Player } from "./player.js";

/**
 * `params` stand in for the URL's parameters. `ui` is true for the toolbar and the side panel,
 * "visitors" for those with the inspector closed, or "controls" for only the script's own part.
 * `ownsPage` is for index.html: the address, the title and dropped files are then the scene's.
 * Returns what index.html calls `window.manymesh`.
 */
export function mount(element, { params = {}, ui = false, ownsPage = false } = {}) {
  if (!(element instanceof HTMLElement) || element instanceof HTMLCanvasElement) {
    throw new TypeError("mount needs an element that can hold a canvas, such as a <div>");
  }
  const address = ownsPage ? location.search : String(new URLSearchParams(params));
  const asked = new URLSearchParams(address).getAll("ui").at(-1)?.toLowerCase();
  if (asked === "controls" || asked === "visitors") ui = asked;
  else if (/^(0|false|off|no)$/.test(asked)) ui = false;
  else ui ||= ownsPage;
  const inspects = ownsPage && !asked ? undefined : ui === true; // Else the site decides.
  const player = new Player(element, { address, ui: ui === "visitors" || ui, inspects, ownsPage });
  return {
    get ready() {
      return player.ready;
    },
    step: (frames, seconds) => player.step(frames, seconds),
    finish: () => player.finish(),
    stats: () => player.stats(),
    set: (name, value) => player.set(name, value).then(() => player.finish()),
    select: async (polygon, mode = "replace") => {
      const request = JSON.stringify([polygon, mode]);
      const answer = await player.enqueue(() => player.call("tools.select", request));
      if (typeof answer === "string") throw new TypeError(answer);
      return answer;
    },
    pause: () => player.set("paused", true),
    play: () => player.set("paused", false),
    dispose: () => player.dispose(),
  };
}
