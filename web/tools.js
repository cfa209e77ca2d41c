// Buttons with an icon, for the toolbar and the timeline.
import { el } from "./stage.js";

const ICONS = {
  view: "M10 2.5l6.5 3.7v7.6L10 17.5l-6.5-3.7V6.2zM3.5 6.2L10 10l6.5-3.8M10 10v7.5",
  pause: "M7 4v12M13 4v12",
  play: "M6 4l10 6-10 6z",
  step: "M5 4l8 6-8 6zM16 4v12",
  home: "M3 7V3h4M13 3h4v4M17 13v4h-4M7 17H3v-4M10 9.5v1",
  reload: "M16.5 10a6.5 6.5 0 1 1-2-4.7M15 2v4h-4",
  save: "M10 3v10M6 9l4 4 4-4M3.5 17h13",
  file: "M5 2.5h6l4 4v11H5zM11 2.5v4h4",
  folder: "M2.5 4.5H8l2 2h7.5v9h-15z",
  look: "M10 2.5v15M2.5 10h15M7.5 5L10 2.5 12.5 5M7.5 15l2.5 2.5 2.5-2.5M5 7.5L2.5 10 5 12.5M15 7.5l2.5 2.5-2.5 2.5",
  lasso: "M6 12.3C3.9 11.4 2.5 9.8 2.5 8c0-2.8 3.4-5 7.5-5s7.5 2.2 7.5 5-3.4 5-7.5 5H8.5M8.5 13a1.5 1.5 0 1 0-1.5 1.5c0 2-1 3-3 3",
  box: "M3 6V3h3M9 3h2M14 3h3v3M17 9v2M17 14v3h-3M11 17H9M6 17H3v-3M3 11V9",
  cut: "M7 7l10 8M7 13l10-8M7.5 5.5a2.2 2.2 0 1 0-.5 1.5zM7.5 14.5a2.2 2.2 0 1 1-.5-1.5z",
  measure: "M2.5 13.5l11-11 4 4-11 11zM6 10l1.5 1.5M8.5 7.5l2 2M11 5l1.5 1.5",
  sliders: "M3 6h7M14 6h3M3 14h3M10 14h7M14 6a2 2 0 1 0-4 0 2 2 0 0 0 4 0M10 14a2 2 0 1 0-4 0 2 2 0 0 0 4 0",
  gauge: "M4.7 15.8a7.5 7.5 0 1 1 10.6 0M10 11l3.2-3.8",
  shut: "M6 6l8 8M14 6l-8 8",
  back: "M15 4l-8 6 8 6zM4 4v12",
  loop: "M3.5 9.5V9a3 3 0 0 1 3-3h10M13.5 3l3 3-3 3M16.5 10.5v.5a3 3 0 0 1-3 3h-10M6.5 17l-3-3 3-3",
};

export function drawing(icon) {
  const path = el("svg:path", { d: ICONS[icon] });
  return el("svg:svg", { viewBox: "0 0 20 20", "aria-hidden": "true" }, path);
}

export function tool(icon, label, onclick) {
  const attributes = { type: "button", class: `mm-tool mm-${icon}`, title: label, onclick };
  return el("button", { ...attributes, "aria-label": label }, drawing(icon));
}

/** A word beside a tool's icon, which shows where there is room for it. */
export function captioned(button, caption) {
  button.append(el("span", { class: "mm-caption", "aria-hidden": "true" }, caption));
  return button;
}

export function relabel(button, icon, label) {
  if (button.title === label) return;
  button.title = label;
  button.setAttribute("aria-label", label);
  button.querySelector("path").setAttribute("d", ICONS[icon]);
}
