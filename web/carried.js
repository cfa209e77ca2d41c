// A site that comes as bytes: within one HTML file, or through a notebook's channel. Each file gets
// a blob URL, so the rest of the page loads as it would from a server. This module travels as
// text, ahead of the others, and so imports none of them. site/carried.py is the other end.

/** The blob URLs by path. Empty on a page that has a server. */
export const carried = new Map();

const TYPES = {
  css: "text/css",
  jpg: "image/jpeg",
  js: "text/javascript",
  mjs: "text/javascript",
  wasm: "application/wasm",
};
// A type in a comment, as in `{import("./a.js").A}`, loads nothing and may close a cycle.
const NAME_OF_A_NEIGHBOUR = /(?<!\{import\()"(?:\.\/)?([\w-]+\.(?:js|css))"/g;
const SLICE_MS = 200;
const [FIRST_DIGIT, SKIPPED] = ["(", "<"].map((each) => each.charCodeAt(0));

/** Takes packs, each a list of pieces. Resolves to `load(name)`, which imports one of its modules. */
export async function openSite(packs) {
  const files = new Map((await Promise.all(packs.map(readPack))).flat());
  const sources = new Map();
  for (const [path, blob] of files) {
    if (/^[\w-]+\.js$/.test(path)) sources.set(path, await blob.text());
  }
  const urls = new Map();
  // A blob URL has no folder, so each module is told its neighbours' addresses.
  const linked = (source) =>
    source.replace(NAME_OF_A_NEIGHBOUR, (all, name) => (files.has(name) ? `"${url(name)}"` : all));
  const url = (path) => {
    if (!urls.has(path)) {
      const content = sources.has(path) ? linked(sources.get(path)) : files.get(path);
      const type = TYPES[path.split(".").pop()];
      urls.set(path, URL.createObjectURL(new Blob([content], { type })));
    }
    return urls.get(path);
  };
  const load = (name) => import(url(name));
  const theirs = await load(`carried.js`); // The copy that boot.js sees. Backticks are not linked.
  for (const path of files.keys()) theirs.carried.set(path, url(path));
  return load;
}

/** The same, for the packs that are written in this page. */
export async function openSiteInPage() {
  const packs = [];
  let untilMs = performance.now() + SLICE_MS;
  for (const element of document.querySelectorAll("script[data-pack]")) {
    (packs[element.dataset.pack] ??= []).push(new Blob([decode(element.textContent)]));
    element.remove();
    if (performance.now() < untilMs) continue;
    await new Promise((done) => setTimeout(done));
    untilMs = performance.now() + SLICE_MS;
  }
  return openSite(packs);
}

/** Five digits of base 85 for four bytes, after one that says how many bytes are only filling. */
function decode(text) {
  const digit = (at) => {
    const code = text.charCodeAt(at);
    return code - FIRST_DIGIT - (code > SKIPPED);
  };
  const words = new DataView(new ArrayBuffer(4 * Math.floor(text.length / 5)));
  for (let offset = 0, at = 1; offset < words.byteLength; offset += 4) {
    let word = 0;
    for (const end = at + 5; at < end; at++) word = word * 85 + digit(at);
    words.setUint32(offset, word, true);
  }
  return new Uint8Array(words.buffer, 0, words.byteLength - digit(0));
}

/** Resolves to [path, Blob] pairs. See site/bundles.py for the format. */
async function readPack(pieces) {
  const stream = new Blob(pieces).stream().pipeThrough(new DecompressionStream("gzip"));
  const pack = await new Response(stream).blob();
  let offset = 4 + new DataView(await pack.slice(0, 4).arrayBuffer()).getUint32(0, true);
  const index = JSON.parse(await pack.slice(4, offset).text());
  return index.map(([path, size]) => [path.slice(1), pack.slice(offset, (offset += size))]);
}
