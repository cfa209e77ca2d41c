// The side panel's drawings. They are SVG, so the scene's canvas stays the only one in the page.
import { el } from "./stage.js";

const COLORS = ["#5cc8ff", "#ffb454", "#7fd99a", "#d49bff", "#ff8a8a", "#6fe0d0"];
const WIDTH = 300;

const shape = (tag, attributes, ...children) => el(`svg:${tag}`, attributes, ...children);
const number = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

export function amount(value, unit = "") {
  if (unit !== "B") {
    const text = Number.isInteger(value) ? value.toLocaleString("en") : number.format(value);
    return `${text} ${unit}`.trim();
  }
  const power = Math.min(3, Math.floor(Math.log2(Math.max(1, value)) / 10));
  return `${number.format(value / 1024 ** power)} ${["B", "KiB", "MiB", "GiB"][power]}`;
}

function picture(label, height, children) {
  const viewBox = `0 0 ${WIDTH} ${height}`;
  return shape("svg", { viewBox, class: "mm-diagram", role: "img", "aria-label": label }, children);
}

export const rgb = (color) => `rgb(${color.slice(0, 3).map((each) => Math.round(255 * each))})`;

export function legend(entries) {
  const items = entries.map(([color, text]) => {
    const swatch = el("i");
    swatch.style.background = color;
    return el("li", {}, swatch, text);
  });
  return el("ul", { class: "mm-legend" }, items);
}

export function chart({ title, lines, length, limit, unit, colors }) {
  const height = 84;
  const all = [0, limit ?? 0, ...lines.flatMap(([, points]) => points)];
  const [low, high] = [Math.min(...all), Math.max(...all)];
  const y = (value) =>
    (height - 2 - ((value - low) / (high - low || 1)) * (height - 18)).toFixed(1);
  const color = (index) => (colors[index] ? rgb(colors[index]) : COLORS[index % COLORS.length]);
  const drawn = lines.flatMap(([, points], index) => {
    const x = (at) => (((length - points.length + at) / (length - 1)) * WIDTH).toFixed(1);
    const line = points.map((value, at) => `${x(at)},${y(value)}`).join(" ");
    const area = `${x(0)},${y(0)} ${line} ${WIDTH},${y(0)}`;
    return [
      shape("polygon", { points: area, fill: color(index), opacity: 0.16 }),
      shape("polyline", { points: line, fill: "none", stroke: color(index), "stroke-width": 1.5 }),
    ];
  });
  drawn.push(shape("line", { class: "mm-rule", x2: WIDTH, y1: y(0), y2: y(0) }));
  if (limit != null) {
    drawn.push(
      shape("line", { class: "mm-limit", x2: WIDTH, y1: y(limit), y2: y(limit) }),
      shape(
        "text",
        { x: WIDTH, y: y(limit) - 4, "text-anchor": "end" },
        `limit ${amount(limit, unit)}`,
      ),
    );
  }
  if (high !== limit) drawn.push(shape("text", { y: 11 }, amount(high, unit)));
  const latest = lines.map(([name, points], i) => [
    color(i),
    `${name} ${amount(points.at(-1), unit)}`,
  ]);
  return [picture(title, height, drawn), legend(latest)];
}

/** Passes run down the rows. Each resource is a column, with a bar for as long as it lives. */
export function frameGraph({ passes, resources }) {
  const [rowHeight, left] = [24, 104];
  const top = 16 + 4.6 * Math.min(18, Math.max(0, ...resources.map((each) => each.name.length)));
  const columnWidth = Math.min(34, (WIDTH - left - 42) / Math.max(1, resources.length));
  const x = (column) => left + (column + 0.5) * columnWidth;
  const y = (row) => top + (row + 0.5) * rowHeight;
  const rowOf = (order) => passes.findIndex((pass) => pass.order === order);
  const colorOf = ({ imported, culled, storage }) =>
    culled ? "#5b6577" : imported ? "#dfe5ef" : `hsl(${200 + 137.5 * (storage ?? 0)} 80% 70%)`;

  const rows = passes.map((pass, row) =>
    shape(
      "g",
      { class: pass.culled ? "mm-pass mm-culled" : "mm-pass" },
      shape("rect", { y: y(row) - 10, width: WIDTH, height: 20, rx: 4 }),
      shape("text", { x: 6, y: y(row) + 4 }, pass.name),
      pass.culled && shape("text", { x: WIDTH - 5, y: y(row) + 4, "text-anchor": "end" }, "culled"),
      shape("title", {}, describePass(pass)),
    ),
  );
  const columns = resources.map((resource, column) => {
    const [cx, color] = [x(column), colorOf(resource)];
    const transform = `translate(${cx + 2} ${top - 5}) rotate(-55)`;
    const marks = [shape("text", { transform }, resource.name)];
    if (resource.first != null) {
      const [from, to] = [y(rowOf(resource.first)) - 8, y(rowOf(resource.last)) + 8];
      const bar = { x: cx - 7, y: from, width: 14, height: to - from, rx: 7 };
      marks.push(shape("rect", { ...bar, class: "mm-lifetime", fill: color, opacity: 0.3 }));
    }
    passes.forEach((pass, row) => {
      const writes = [...pass.writes, ...pass.creates].includes(resource.name);
      if (!writes && !pass.reads.includes(resource.name)) return;
      const stroke = pass.culled ? "#5b6577" : color;
      const dot = { cx, cy: y(row), r: 3.5, stroke, "stroke-width": 1.5 };
      marks.push(shape("circle", { ...dot, fill: writes ? stroke : "none" }));
    });
    return shape("g", { class: resource.culled && "mm-culled" }, marks);
  });

  const key = "● writes   ○ reads   A bar is a lifetime, and bars of one colour share storage.";
  const label = passes.map(describePass).join(" ");
  return [
    picture(label, top + passes.length * rowHeight, [...rows, ...columns]),
    el("p", { class: "mm-dim mm-text" }, key),
    legend(resources.map((each) => [colorOf(each), describeResource(each)])),
  ];
}

function describePass({ name, culled, reads, writes, creates, requires }) {
  const uses = Object.entries({ creates, reads, writes, requires }).filter(
    ([, list]) => list.length,
  );
  const text = uses.map(([verb, list]) => `${verb} ${list.join(", ")}`).join("; ");
  return `${name}${culled ? " (culled)" : ""}: ${text}.`;
}

function describeResource({ name, imported, culled, format, size, samples, levels }) {
  const facts = [
    imported && "imported",
    culled && "never allocated",
    format,
    size?.join("×"),
    samples > 1 && `${samples} samples`,
    levels > 1 && `${levels} levels`,
  ];
  return `${name}: ${facts.filter(Boolean).join(", ")}`;
}
