// @ts-check
// Lines, knobs and labels over the picture. app/tools decides what they are.
import { el } from "./stage.js";

/** @typedef {[look: string, path: string, place: number[] | null, text: string]} Shape */

/** @type {Record<string, number>} */
const RADIUS_PX = { dot: 6, knob: 9 };
const LABEL_ABOVE_PX = 10;

/** @param {Shape} shape */
export function drawn([look, path, place, text]) {
  const [x, y] = place ?? [0, 0];
  const attributes = { class: look.replace(/\w+/g, "mm-$&") };
  if (text) return el("svg:text", { ...attributes, x, y: y - LABEL_ABOVE_PX }, text);
  if (!place) return el("svg:path", { ...attributes, d: path });
  return el("svg:circle", { ...attributes, cx: x, cy: y, r: RADIUS_PX[look.split(" ")[0]] });
}

export const layerOfShapes = () => el("svg:svg", { class: "mm-mark mm-shapes" });
