// Starts Pyodide with NumPy, manymesh and the scene's files in place. Everything downloads at once.
import { SiteFiles } from "./boot-files.js";
import { carried } from "./carried.js";
import { fileAdder, startPython } from "./internals.js";

const JAVASCRIPT = { type: "text/javascript" };
const POLL_MS = 250;
const MISSES_WHEN_STOPPED = 2;
const REPORT_MS = 300;
const never = () => new Promise(() => {});

/**
 * `base` is the site's folder. `onProgress({message, fraction, loaded, total})` counts bytes:
 * Python's, and once those are in, the scene's own.
 * `onRequested({poster})` says that the downloads are under way. `signal` ends the watching for
 * changes, Python's timers, and a start that has not got far. Rejects with an Error fit to show.
 */
export async function boot({
  base = new URL(".", carried.size ? "https://carried.invalid" : import.meta.url),
  onProgress = () => {},
  onRequested = () => {},
  signal = new AbortController().signal,
} = {}) {
  if (location.protocol === "file:" && !carried.size) {
    throw new Error("This page needs a web server. Run: manymesh serve FOLDER");
  }
  if (!globalThis.WebAssembly || !globalThis.DecompressionStream) {
    throw new Error("This browser is too old: it lacks WebAssembly or DecompressionStream.");
  }
  base = new URL(String(base).replace(/([^/])$/, "$1/"), document.baseURI);
  const downloads = new Downloads(base, onProgress);
  const manifest = await downloads.json("site.json");
  signal.throwIfAborted();

  const runtime = new URL(manifest.pyodide, base);
  const modules = Promise.all(
    ["pyodide.mjs", "pyodide.asm.mjs"].map((name) => load(downloads.url(manifest.pyodide + name))),
  );
  const wasm = downloads.wasm(`${manifest.pyodide}pyodide.asm.wasm`, manifest.wasmBytes);
  const [stdlib, ...packages] = manifest.packs.map((pack) => downloads.pack(...pack));
  const files = new SiteFiles(manifest.mounts, downloads);
  const early = files.fetchChanges(manifest.files);
  const downloaded = Promise.all([modules, wasm.complete, stdlib, ...packages, early]);
  downloaded.then(() => downloads.finish("Starting Python"), () => {});
  onRequested({ poster: manifest.poster && downloads.url(...manifest.poster) });

  const starting = modules.then((loaded) =>
    startPython({
      modules: loaded,
      runtime: runtime.href,
      wasm: wasm.response,
      lockInfo: manifest.lockInfo,
      stdlib: manifest.stdlib,
      signal,
      // Python starts as soon as it can, while the packages are still arriving.
      fillFiles: async (FS) => unpack(FS, await stdlib),
    }),
  );
  // Pyodide only logs a failed download, and then waits for ever.
  const [pyodide] = await Promise.all([starting, downloaded]);
  for (const pack of packages) unpack(pyodide.FS, await pack);
  files.attach(pyodide.FS, await early);
  pyodide.pyimport("manymesh._deferred").install(pyodide.toPy(manifest.deferred));

  const listeners = [];
  const site = {
    base: base.href,
    url: (path) => downloads.url(path),
    fetch: (path, onProgress) => files.fetch(path, onProgress),
    script: manifest.script,
    scene: manifest.scene,
    open: manifest.open,
    watches: manifest.watches,
    live: manifest.live,
    exported: manifest.exported,
    /**
     * Calls `onChange(paths, used)` after changed files have been mounted again, and
     * `onServer(answers)` when the server stops or comes back.
     */
    watch(onChange, onServer = () => {}) {
      if (manifest.live && listeners.push({ onChange, onServer }) === 1) {
        poll(downloads, files, listeners, signal);
      }
    },
  };
  dispatchEvent(new CustomEvent("manymesh:boot", { detail: { pyodide, site } }));
  return { pyodide, site };
}

class Downloads {
  #base;
  #onProgress;
  #python = { message: "Downloading Python", loaded: 0, total: 0 };
  #scene = { message: "Downloading the scene", loaded: 0, total: 0 };
  #nextReportMs = 0;

  constructor(base, onProgress) {
    this.#base = base;
    this.#onProgress = onProgress;
  }

  /** `path` is a plain file name, so "#", "?" and "%" in it mean themselves. */
  url(path, stamp) {
    if (carried.size) return carried.get(path);
    const escaped = path.split("/").map(encodeURIComponent).join("/");
    return new URL(stamp ? `${escaped}?v=${stamp}` : escaped, this.#base).href;
  }

  /** The last report: downloads after start-up are silent. */
  finish(message) {
    const { total } = this.#python;
    this.#onProgress({ message, loaded: total, total, fraction: 1 });
    this.#onProgress = () => {};
  }

  json(path) {
    return this.#guard(path, async () => (await this.#get(path, null, "no-cache")).json());
  }

  bytes(path, size, stamp) {
    const tally = path.startsWith("runtime/") ? this.#python : this.#scene;
    tally.total += size;
    return this.#guard(path, async () => {
      // Filled as it comes, since one copy of a gigabyte would freeze the page.
      let bytes = new Uint8Array(size);
      const received = await this.#count(await this.#get(path, stamp), tally, (chunk, offset) => {
        if (offset + chunk.length > bytes.length) {
          const before = bytes;
          (bytes = new Uint8Array(2 * offset + chunk.length)).set(before.subarray(0, offset));
        }
        bytes.set(chunk, offset);
      });
      return received === bytes.length ? bytes : bytes.slice(0, received);
    });
  }

  /** One after the start-up, with a progress of its own. */
  later(path, size, stamp, onProgress) {
    return new Downloads(this.#base, onProgress).bytes(path, size, stamp);
  }

  /** Inflates in a worker, which keeps going while Python blocks this thread. */
  pack(path, size, stamp) {
    this.#python.total += size;
    return this.#guard(path, async () => {
      const script = URL.createObjectURL(new Blob([`onmessage = ${inflate}`], JAVASCRIPT));
      const worker = new Worker(script);
      try {
        // Under file://, a worker has another origin, and may not read the page's blobs.
        const url = this.url(path, stamp);
        worker.postMessage(carried.size ? await (await fetch(url)).arrayBuffer() : url);
        return await new Promise((resolve, reject) => {
          worker.onerror = () => reject(new Error("the page may not start a worker"));
          worker.onmessage = ({ data }) => {
            if (data.error) reject(new Error(data.error));
            else if (data.inflated) resolve(new Uint8Array(data.inflated));
            else this.#report(this.#python, data.received);
          };
        });
      } finally {
        worker.terminate();
        URL.revokeObjectURL(script);
      }
    });
  }

  wasm(path, size) {
    this.#python.total += size;
    const fetched = this.#guard(path, async () => {
      const response = await this.#get(path);
      return [response, response.clone()];
    });
    const complete = fetched.then(([, copy]) =>
      this.#guard(path, async () => {
        const received = await this.#count(copy, this.#python);
        if (received !== size) throw new Error(`got ${received} bytes instead of ${size}`);
      }),
    );
    // The original response lets the browser keep compiled code, but only with the right type.
    const headers = { "Content-Type": "application/wasm" };
    const response = fetched.then(
      ([original]) =>
        original.headers.get("Content-Type") === headers["Content-Type"]
          ? original
          : new Response(original.body, { headers }),
      never, // `complete` reports it.
    );
    return { response, complete };
  }

  async #get(path, stamp, cache = "default") {
    const response = await fetch(this.url(path, stamp), { cache });
    if (!response.ok) throw new Error(`the server answered ${response.status}`);
    return response;
  }

  async #count(response, tally, keep = () => {}) {
    const reader = response.body.getReader();
    let received = 0;
    for (let chunk; (chunk = (await reader.read()).value); received += chunk.length) {
      keep(chunk, received);
      // Chunks that are there already would follow each other with no pause for a repaint.
      if (this.#report(tally, chunk.length)) await new Promise((done) => setTimeout(done));
    }
    return received;
  }

  /** Seldom, since each repaint takes processor time from the start-up itself. */
  #report(tally, received) {
    tally.loaded += received;
    if (performance.now() < this.#nextReportMs) return false;
    this.#nextReportMs = performance.now() + REPORT_MS;
    const shown = [this.#python, this.#scene].find((each) => each.loaded < each.total) ?? tally;
    this.#onProgress({ ...shown, fraction: Math.min(shown.loaded / shown.total, 1) });
    return true;
  }

  async #guard(path, download) {
    try {
      return await download();
    } catch (error) {
      throw downloadError(this.url(path), error);
    }
  }
}

function downloadError(url, cause) {
  const advice = "Check the connection, and that the whole site was copied; then reload.";
  return new Error(`Could not download ${url}: ${cause.message}. ${advice}`, { cause });
}

function load(url) {
  return import(url).catch((error) => Promise.reject(downloadError(url, error)));
}

/** Runs in a worker, from its source text, so it can use nothing else in this file. */
async function inflate({ data: source }) {
  const transform = (chunk, output) => {
    postMessage({ received: chunk.length });
    output.enqueue(chunk);
  };
  try {
    const response = typeof source === "string" ? await fetch(source) : new Response(source);
    if (!response.ok) throw new Error(`the server answered ${response.status}`);
    const counted = response.body.pipeThrough(new TransformStream({ transform }));
    const stream = counted.pipeThrough(new DecompressionStream("gzip"));
    const inflated = await new Response(stream).arrayBuffer();
    postMessage({ inflated }, [inflated]);
  } catch (error) {
    postMessage({ error: error.message || "it is damaged" });
  }
}

/** See site/bundles.py for the format. The files are views of `pack`, not copies. */
function unpack(FS, pack) {
  let offset = 4 + new DataView(pack.buffer).getUint32(0, true);
  const add = fileAdder(FS);
  for (const [path, size] of JSON.parse(new TextDecoder().decode(pack.subarray(4, offset)))) {
    add(path, pack.subarray(offset, (offset += size)));
  }
}

/** Asks again and again: an open stream would use up one of the browser's six connections. */
async function poll(downloads, files, listeners, signal) {
  let delayMs = POLL_MS;
  let misses = 0;
  const tell = async (name, ...values) => {
    for (const listener of listeners) {
      try {
        await listener[name](...values);
      } catch (error) {
        reportError(error);
      }
    }
  };
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, delayMs));
    if (signal.aborted) return;
    if (document.hidden) continue;
    let changes;
    try {
      const startMs = performance.now();
      const table = await downloads.json("files.json");
      delayMs = Math.min(2000, Math.max(POLL_MS, 3 * (performance.now() - startMs)));
      changes = files.apply(await files.fetchChanges(table));
    } catch {
      delayMs = Math.min(2 * delayMs, 5000); // The server may come back.
      if (++misses === MISSES_WHEN_STOPPED) await tell("onServer", false);
      continue;
    }
    if (misses >= MISSES_WHEN_STOPPED) await tell("onServer", true);
    misses = 0;
    if (changes.paths.length) await tell("onChange", changes.paths, changes.used);
  }
}
