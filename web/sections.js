// Lays out the sections that Python describes: notes, tables, problems, charts and the graph.
import { chart, frameGraph } from "./diagrams.js";
import { el } from "./stage.js";

const ABOVE_ROW_PX = 110; // Room for the table's title and its header.

const more = (count) => count > 0 && el("p", { class: "mm-dim" }, `and ${count} more`);

const BODY_BY_KIND = {
  note: ({ text, severity = "note" }) => el("p", { class: `mm-text mm-is-${severity}` }, text),

  table: ({ title, columns = [], rows, marked = [], ...section }) => {
    const highlighted = new Set(marked);
    const head = el(
      "tr",
      {},
      columns.map((name) => el("th", { scope: "col" }, name)),
    );
    const body = rows.map((cells, index) =>
      el("tr", { class: highlighted.has(index) && "mm-marked" }, cells.map(cell)),
    );
    const pairs = columns.length === 0 && rows[0]?.length === 2;
    const table = el("table", { class: pairs && "mm-pairs" }, el("thead", {}, head));
    table.append(el("tbody", {}, body));
    const scroller = el("div", { class: "mm-scroll", role: "group", "aria-label": title }, table);
    return [scroller, more(section.more)];
  },

  problems: ({ rows, ...section }) => {
    if (rows.length === 0) return el("p", { class: "mm-dim" }, "None found.");
    const items = rows.map(([severity, file, message]) =>
      el(
        "li",
        { class: `mm-is-${severity}` },
        el("b", {}, severity),
        " ",
        file,
        el("p", {}, message),
      ),
    );
    return [el("ul", { class: "mm-problems mm-scroll" }, items), more(section.more)];
  },

  chart,
  graph: frameGraph,
};

function cell(text) {
  const kind = text.includes("\n") ? "mm-block" : text.length > 32 && "mm-long";
  // Long identifiers may break after an underscore, or they would push the last column out of sight.
  const words = text.split(/(?<=_)/).flatMap((word, index) => (index ? [el("wbr"), word] : word));
  return el("td", { class: kind }, words);
}

/** Such as "2 errors, 1 note". The rows come with the worst first. */
function countsOf({ rows, more }) {
  const counts = new Map();
  for (const [severity] of rows) counts.set(severity, (counts.get(severity) ?? 0) + 1);
  const texts = [...counts].map(([severity, n]) => `${n} ${severity}${n > 1 ? "s" : ""}`);
  return texts.join(", ") + (more ? ` and ${more} more` : "");
}

/** Scrolls only within the panel: `scrollIntoView` would also move a page that embeds it. */
function reveal(section, part, marginPx) {
  section.open = true;
  for (const box of [part.closest(".mm-scroll"), part.closest(".mm-body")].filter(Boolean)) {
    const [inner, outer] = [part, box].map((each) => each.getBoundingClientRect());
    const abovePx = Math.min(marginPx, outer.height / 2);
    const isInView = inner.top >= outer.top + abovePx && inner.bottom <= outer.bottom;
    if (!isInView) box.scrollTop += inner.top - outer.top - abovePx;
  }
}

export class Sections {
  element = el("div");
  /** For the top of the panel: how many problems there are, and the way to them. */
  tally = el("button", { type: "button", hidden: true });
  #shown = new Map();

  /** Touches only what changed, so that scrolling, folding and selected text survive. */
  show(sections) {
    const before = this.#shown;
    this.#shown = new Map();
    for (const section of sections) {
      const entry = before.get(section.title) ?? {
        element: el("details", { open: !section.folded }, el("summary"), el("div")),
      };
      this.#shown.set(section.title, entry);
      const json = JSON.stringify(section);
      if (json === entry.json) continue;
      entry.json = json;
      const [summary, body] = entry.element.children;
      const counted = section.kind === "problems" && section.rows.length + (section.more ?? 0);
      summary.textContent = counted ? `${section.title} (${counted})` : section.title;
      const { scrollLeft = 0, scrollTop = 0 } = body.querySelector(".mm-scroll") ?? {};
      body.replaceChildren(...[BODY_BY_KIND[section.kind](section)].flat().filter(Boolean));
      body.querySelector(".mm-scroll")?.scrollTo(scrollLeft, scrollTop);
    }
    const elements = [...this.#shown.values()].map((entry) => entry.element);
    for (const child of [...this.element.children]) if (!elements.includes(child)) child.remove();
    elements.forEach((each, index) => {
      const there = this.element.children[index];
      if (there !== each) this.element.insertBefore(each, there ?? null);
    });
    this.#showTally(sections.find(({ kind, rows }) => kind === "problems" && rows.length));
  }

  /** Brings a section into view, or its first marked row. */
  reveal(title) {
    const element = this.#shown.get(title)?.element;
    if (!element) return;
    const row = element.querySelector(".mm-marked");
    reveal(element, row ?? element, row ? ABOVE_ROW_PX : 0);
  }

  #showTally(problems) {
    this.tally.hidden = !problems;
    const text = problems ? countsOf(problems) : "";
    if (text !== this.tally.textContent) this.tally.textContent = text;
    if (!problems) return;
    const { element } = this.#shown.get(problems.title);
    this.tally.className = `mm-tally mm-is-${problems.rows[0][0]}`;
    this.tally.onclick = () => reveal(element, element, 0);
  }
}
