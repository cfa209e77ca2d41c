// @ts-check
// The Data panel. app/data decides what it shows, and what its controls do.
import { rgb } from "./diagrams.js";
import { Sections } from "./sections.js";
import { closeButton, el } from "./stage.js";

/** @typedef {import("./player.js").Player} Player */
/** @typedef {(method: string, ...values: unknown[]) => void} Send */
/** @typedef {[name: string, color: number[] | null, rows: number, passes: boolean]} Entry */
/** @typedef {{share: number, text: string, own: string}} End */
/**
 * @typedef {{name: string, filters: boolean, colors: boolean, entries?: Entry[], more?: number,
 *   bars?: number[], ends?: End[], missing?: number}} Card
 */

const STEPS = 1000;
const ENDS = ["from", "to"];
const MAP_NAMES = /** @type {Record<string, string>} */ ({ "": "automatic", own: "the scene's own" });

/** @param {number} number */
const counted = (number) => number.toLocaleString("en");

/**
 * Leaves a menu alone while it has the same choices, since it may be open.
 * @param {HTMLSelectElement} menu
 * @param {string[][]} choices
 * @param {string} value
 */
function fill(menu, choices, value) {
  if (menu.dataset.choices !== JSON.stringify(choices)) {
    menu.dataset.choices = JSON.stringify(choices);
    menu.replaceChildren(...choices.map(([each, text]) => new Option(text, each)));
  }
  if (menu.value !== value) menu.value = value;
}

/**
 * What the user is typing or dragging stays theirs.
 * @param {HTMLInputElement} input
 * @param {string} value
 */
function put(input, value) {
  if (!input.dataset.busy) input.value = value;
}

/**
 * @param {Record<string, unknown>} attributes
 * @param {(value: string, isDone: boolean) => void} onValue
 * @returns {HTMLInputElement}
 */
function field(attributes, onValue) {
  const input = el("input", attributes);
  input.addEventListener("input", () => {
    input.dataset.busy = "1";
    if (input.type === "range") onValue(input.value, false);
  });
  input.addEventListener("change", () => {
    delete input.dataset.busy;
    onValue(input.value, true);
  });
  input.addEventListener("blur", () => delete input.dataset.busy);
  return input;
}

/** @param {string} label @param {(text: string) => void} onText */
const textField = (label, onText) => field({ type: "text", "aria-label": label, spellcheck: "false" }, onText);

/** @param {string} text @param {...unknown} controls */
const row = (text, ...controls) => el("div", { class: "mm-data-row" }, el("span", {}, text), controls);

/** @param {string} label @param {(value: string) => void} onValue @returns {HTMLSelectElement} */
function menu(label, onValue) {
  const select = el("select", { "aria-label": label, onchange: () => onValue(select.value) });
  return select;
}

/** A histogram, with a handle and a field for each end. @param {string} name @param {Send} send */
function rangeCard(name, send) {
  const [all, chosen] = [el("svg:path"), el("svg:path", { class: "mm-chosen" })];
  const chart = el("svg:svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none", "aria-hidden": "true" }, all, chosen);
  const handles = ENDS.map((word, end) =>
    field({ type: "range", min: 0, max: STEPS, "aria-label": `${name} ${word}` }, (value, isDone) =>
      send("slide", name, end, Number(value) / STEPS, isDone),
    ),
  );
  const texts = ENDS.map((word, end) =>
    textField(`${name} ${word}, exactly`, (text) => send("type_limit", name, end, text)),
  );
  const note = el("p", { class: "mm-dim" });
  return {
    parts: [el("div", { class: "mm-range" }, chart, handles), el("div", { class: "mm-data-row" }, texts), note],
    /** @param {Card} card */
    show({ bars = [], ends = [], missing, filters }) {
      const [tallest, width] = [Math.max(...bars, 1), 1 / bars.length];
      /** @param {number} low @param {number} high */
      const path = (low, high) =>
        bars.map((count, at) => {
          const [left, right] = [Math.max(at * width, low), Math.min((at + 0.9) * width, high)];
          const top = 1 - Math.max(count / tallest, 0.03);
          return count && left < right ? `M${left} 1V${top}H${right}V1Z` : "";
        });
      all.setAttribute("d", path(0, 1).join(""));
      chosen.setAttribute("d", path(ends[0].share, ends[1].share).join(""));
      ends.forEach(({ share, text, own }, end) => {
        put(handles[end], String(Math.round(share * STEPS)));
        handles[end].setAttribute("aria-valuetext", text || own);
        put(texts[end], text);
        texts[end].placeholder = own;
      });
      // Where the handles meet, the one that can still move has to be on top.
      handles[0].style.zIndex = ends[0].share > 0.5 ? "1" : "";
      note.hidden = !missing;
      note.textContent = `${counted(missing ?? 0)} with no value${filters ? ", which a range hides" : ""}`;
    },
  };
}

/** A legend whose entries hide their categories. @param {string} name @param {Send} send */
function listCard(name, send) {
  const list = el("div", { class: "mm-entries mm-scroll" });
  const note = el("p", { class: "mm-dim" });
  const buttons = ["All", "None"].map((text) =>
    el("button", { type: "button", onclick: () => send("show_entry", name, -1, text === "All") }, text),
  );
  let shown = "";
  return {
    parts: [list, note, el("div", { class: "mm-data-row" }, buttons)],
    /** @param {Card} card */
    show({ entries = [], more = 0 }) {
      const json = JSON.stringify(entries.map((each) => each.slice(0, 2)));
      if (json !== shown) {
        const labels = entries.map(([text, color], place) => {
          const box = el("input", { type: "checkbox", onchange: () => send("show_entry", name, place, box.checked) });
          const swatch = color && el("i");
          if (swatch) swatch.style.background = rgb(color);
          return el("label", {}, box, swatch, el("span", {}, text), el("small", { class: "mm-dim" }));
        });
        list.replaceChildren(...labels);
      }
      shown = json;
      entries.forEach(([, , rows, passes], place) => {
        list.children[place].firstChild.checked = passes;
        list.children[place].lastChild.textContent = counted(rows);
      });
      note.hidden = !more;
      note.textContent = `and ${counted(more)} more`;
    },
  };
}

export class DataPanel {
  #player;
  #title = "";
  #json = "";
  /** @type {Map<string, {element: HTMLElement, close: HTMLElement, show: (card: Card) => void}>} */
  #cards = new Map();
  /** @type {Map<string, unknown[]>} The latest values of each control that Python has yet to get. */
  #wanted = new Map();
  #set = menu("Set", (place) => this.#send("choose_set", Number(place)));
  #setRow = row("Set", this.#set);
  #column = menu("Colour by", (name) => this.#send("color", "column", name));
  #map = menu("Colour map", (name) => this.#send("color", "map", name));
  #log = el("input", { type: "checkbox", onchange: () => this.#send("color", "log", this.#log.checked) });
  #logLabel = el("label", {}, this.#log, "log");
  #mapRow = row("Map", this.#map, this.#logLabel);
  #limits = ["vmin", "vmax"].map((name, end) =>
    textField(`Colours ${ENDS[end]}`, (text) => this.#send("color", name, text.trim())),
  );
  #limitsRow = row("Range", ...this.#limits);
  #cardList = el("div");
  #add = menu("Add a filter", (name) => this.#send("open", name));
  #count = el("p", { role: "status" });
  #download = el("button", { type: "button", onclick: () => this.#save() });
  #selection = new Sections();
  element = el(
    "div",
    { class: "mm-data", role: "group", "aria-label": "Data" },
    el("section", {}, this.#setRow, row("Colour by", this.#column), this.#mapRow, this.#limitsRow),
    this.#cardList,
    el("section", {}, el("div", { class: "mm-data-row" }, this.#add)),
    this.#selection.element,
    el("section", { class: "mm-data-foot" }, this.#count, this.#download),
  );

  /** @param {Player} player */
  constructor(player) {
    this.#player = player;
  }

  /** @param {string} title The scene's, which names the download. */
  update(title) {
    this.#title = title;
    const json = this.#player.call("data.state");
    if (!json || json === this.#json) return;
    this.#json = json;
    const { sets, place, columns, coloring, cards, count, shown, is_rough, selected, table } =
      JSON.parse(json);
    /** @type {string[][]} */
    const choices = columns.map((/** @type {string} */ name) => [name, name]);
    this.#setRow.hidden = sets.length < 2;
    fill(this.#set, Object.entries(sets), String(place));
    fill(this.#column, [["", "nothing"], ...choices], coloring?.column ?? "");
    this.#showColoring(coloring);
    this.#showCards(cards);
    const closed = choices.filter(([name]) => !cards.some((/** @type {Card} */ card) => card.name === name));
    fill(this.#add, [["", "Add a filter…"], ...closed], "");
    this.#count.textContent = `${is_rough ? "About " : ""}${counted(shown)} of ${counted(count)} rows shown`;
    this.#count.append(selected ? `, ${counted(selected)} selected` : "");
    this.#download.textContent = selected ? "Download these" : "Download CSV";
    this.#selection.show(selected ? [{ title: "Selected rows", kind: "table", ...table }] : []);
  }

  /** @param {Record<string, any> | null} coloring */
  #showColoring(coloring) {
    this.#mapRow.hidden = !coloring;
    this.#limitsRow.hidden = !coloring?.ends;
    if (!coloring) return;
    /** @type {string[][]} */
    const maps = coloring.maps.map((/** @type {string} */ name) => [name, MAP_NAMES[name] ?? name]);
    fill(this.#map, maps, coloring.map);
    this.#logLabel.hidden = !coloring.has_log;
    this.#log.checked = Boolean(coloring.log);
    this.#limits.forEach((input, end) => {
      put(input, end ? coloring.vmax : coloring.vmin);
      input.placeholder = coloring.ends?.[end] ?? "";
    });
  }

  /** @param {Card[]} cards */
  #showCards(cards) {
    const before = this.#cards;
    this.#cards = new Map();
    for (const card of cards) {
      const key = JSON.stringify([card.name, !card.entries]);
      const made = before.get(key) ?? this.#cardFor(card);
      this.#cards.set(key, made);
      made.close.hidden = card.colors && !card.filters;
      made.show(card);
    }
    if ([...before.keys()].join() !== [...this.#cards.keys()].join()) {
      this.#cardList.replaceChildren(...[...this.#cards.values()].map((each) => each.element));
    }
  }

  /** @param {Card} card */
  #cardFor({ name, entries }) {
    const { parts, show } = (entries ? listCard : rangeCard)(name, (...call) => this.#send(...call));
    const close = closeButton(`Remove the filter on ${name}`, () => this.#send("close", name));
    const element = el("section", { role: "group", "aria-label": name }, el("h2", {}, name), close, parts);
    return { element, close, show };
  }

  /** While a handle is dragged, only its latest place waits for its turn. @type {Send} */
  #send(method, ...values) {
    const key = JSON.stringify([method, ...values.slice(0, 2)]);
    const isWaiting = this.#wanted.has(key);
    this.#wanted.set(key, values);
    if (isWaiting) return;
    this.#player.attempt(() => {
      const latest = this.#wanted.get(key) ?? [];
      this.#wanted.delete(key);
      this.#player.call(`data.${method}`, ...latest);
      // The picture follows a drag at once, and the counts with the frames.
      if (method === "slide" && !latest.at(-1)) return;
      this.#json = ""; // What was refused goes back to what holds.
      this.update(this.#title);
    });
  }

  async #save() {
    const text = await this.#player.order("data.csv");
    if (!text) return;
    const href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
    el("a", { href, download: `${this.#title.replace(/\.\w+$/, "") || "data"}-rows.csv` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }
}
