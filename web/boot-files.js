// Mirrors the site's files in Pyodide's file system. A file that was not fetched beforehand is
// downloaded when Python first reads it, so a large folder costs only what the script uses.
import { composeNames, fillOnRead } from "./internals.js";

export class SiteFiles {
  #mounts;
  #downloads;
  #FS;
  #stamps = new Map();
  #unread = new Map();
  #sought = new Set();

  constructor(mounts, downloads) {
    this.#mounts = Object.entries(mounts);
    this.#downloads = downloads;
  }

  /**
   * `table` maps each URL to [size, stamp, early, sought, bom]: whether to fetch it at once,
   * whether the script may be looking for it, and the encoding that its BOM names.
   * Touches nothing until `apply`.
   */
  async fetchChanges(table) {
    const changed = Object.entries(table)
      .filter(([url, [, stamp]]) => this.#stamps.get(url) !== stamp)
      .map(async ([url, [size, stamp, early, sought, bom]]) => {
        const inUse = this.#stamps.has(url) && !this.#unread.has(url);
        const bytes = early || inUse ? await this.#downloads.bytes(url, size, stamp) : null;
        return { url, size, stamp, bytes, sought, bom };
      });
    const removed = [...this.#stamps.keys()].filter((url) => !Object.hasOwn(table, url));
    return { changed: await Promise.all(changed), removed };
  }

  attach(FS, changes) {
    this.#FS = FS;
    FS.mkdirTree("/scene");
    composeNames(FS);
    const packed = changes.changed.filter(({ url }) => FS.analyzePath(this.#path(url)).exists);
    for (const { url, stamp } of packed) this.#stamps.set(url, stamp);
    this.apply({ ...changes, changed: changes.changed.filter((f) => !this.#stamps.has(f.url)) });
  }

  /** Returns the paths whose change a script could notice, and whether this one uses any. */
  apply({ changed, removed }) {
    const paths = [];
    let used = false;
    for (const url of removed) {
      used ||= !this.#unread.has(url) || this.#sought.has(url);
      this.#remove(url);
      this.#stamps.delete(url);
      paths.push(this.#path(url));
    }
    for (const file of changed) {
      const path = this.#path(file.url);
      if (file.bytes || !this.#unread.has(file.url)) paths.push(path);
      used ||= Boolean(file.bytes || (file.sought && !this.#stamps.has(file.url)));
      if (file.sought) this.#sought.add(file.url);
      if (this.#stamps.has(file.url)) this.#remove(file.url);
      this.#stamps.set(file.url, file.stamp);
      this.#FS.mkdirTree(path.slice(0, path.lastIndexOf("/")));
      this.#FS.writeFile(path, file.bytes ?? new Uint8Array(), { canOwn: true });
      if (!file.bytes) this.#fetchOnRead(path, file);
    }
    return { paths, used };
  }

  /** Downloads a file that Python is about to read, which would freeze the page until it is in. */
  async fetch(path, onProgress) {
    const [url, file] = [...this.#unread].find(([each]) => this.#path(each) === path) ?? [];
    if (!file) return;
    const bytes = await this.#downloads.later(url, file.size, file.stamp, onProgress);
    if (this.#unread.get(url) === file) this.apply({ changed: [{ ...file, bytes }], removed: [] });
  }

  #path(url) {
    const [prefix, target] = this.#mounts.find(([prefix]) => url.startsWith(prefix));
    return target + url.slice(prefix.length);
  }

  #remove(url) {
    const FS = this.#FS;
    let path = this.#path(url);
    this.#unread.delete(url);
    if (!FS.analyzePath(path).exists) return;
    FS.unlink(path);
    // An empty folder would still import as a package, and would block a file of its name.
    for (;;) {
      path = path.slice(0, path.lastIndexOf("/"));
      if (path.lastIndexOf("/") <= 0 || path === FS.cwd() || FS.readdir(path).length > 2) break;
      FS.rmdir(path);
    }
  }

  #fetchOnRead(path, file) {
    const { url, size, stamp, bom } = file;
    const download = () => getSynchronously(this.#downloads.url(url, stamp), bom);
    this.#unread.set(url, file);
    fillOnRead(this.#FS, path, size, download, () => this.#unread.delete(url));
  }
}

/** `open` and `import` cannot wait, and only this kind of request does not have to. */
function getSynchronously(url, bom) {
  const request = new XMLHttpRequest();
  request.open("GET", url, false);
  // One character per byte; but a BOM overrules this.
  request.overrideMimeType(`text/plain; charset=${bom || "x-user-defined"}`);
  try {
    request.send();
  } catch {
    return null;
  }
  if (request.status !== 200) return null;
  const text = bom ? request.responseText.replace(/^\ufeff?/, "\ufeff") : request.responseText;
  if (bom === "utf-8") return new TextEncoder().encode(text);
  const units = new (bom ? Uint16Array : Uint8Array)(text.length);
  for (let i = 0; i < units.length; i++) units[i] = text.charCodeAt(i);
  const swapped = bom === "utf-16be" ? units.map((unit) => (unit << 8) | (unit >> 8)) : units;
  return new Uint8Array(swapped.buffer);
}
