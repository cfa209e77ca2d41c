// The text of the instance under the pointer. It is never read as HTML.
import { el } from "./stage.js";

const GAP_PX = 14;
const FINGER_GAP_PX = 32;

/** Its `show` takes what app/input.py has to show, and whether a finger covers it. */
export function createTooltip(parent) {
  const element = el("div", { class: "mm-tooltip", role: "tooltip", "aria-live": "polite", hidden: true });
  parent.append(element);
  let byTouch = false;
  const show = (json, isTouch = byTouch) => {
    byTouch = isTouch;
    element.hidden = !json;
    if (!json) return;
    const [text, x, y] = JSON.parse(json);
    if (element.textContent !== text) element.textContent = text;
    const { offsetWidth: width, offsetHeight: height } = element;
    const beside = (at, size, room, gap, before) => {
      const places = [at + gap, at - gap - size];
      if (before) places.reverse();
      const place = places.find((each) => each >= 0 && each + size <= room) ?? places[0];
      return Math.round(Math.max(0, Math.min(place, room - size)));
    };
    const left = beside(x, width, parent.clientWidth, GAP_PX, false);
    const top = beside(y, height, parent.clientHeight, byTouch ? FINGER_GAP_PX : GAP_PX, byTouch);
    element.style.translate = `${left}px ${top}px`;
  };
  return { show, isShown: () => !element.hidden };
}
