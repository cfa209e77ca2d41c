// All that our JavaScript assumes about the insides of Pyodide and of Emscripten's file system.
// After changing the pinned Pyodide, look here and in gl/internals.py.

// The standard library comes as a pack, but Pyodide insists on a zip as well.
const EMPTY_ZIP = "data:application/zip;base64,UEsFBgAAAAAAAAAAAAAAAAAAAAAAAA==";
const EIO = 29; // Emscripten's number.

function mismatch(what, cause) {
  const advice = "Use the Pyodide that this manymesh pins: export the site again.";
  return new Error(`This Pyodide ${what}. ${advice}`, { cause });
}

/**
 * Starts Python from its two modules and the promise of its WebAssembly's response, with no
 * standard library but what `fillFiles(FS)` puts at `stdlib`. Checks each assumption on the way.
 * After `signal`, the window no longer holds on to it.
 */
export async function startPython({ modules, runtime, wasm, lockInfo, stdlib, fillFiles, signal }) {
  const [{ loadPyodide }, { default: createPyodideModule }] = modules;
  const answered = answerFetch(`${runtime}pyodide.asm.wasm`, wasm);
  const pyodide = await new Promise((resolve, reject) => {
    // Pyodide would only log what this throws, and then wait for ever.
    const fsInit = (FS) =>
      Promise.resolve(FS).then(checkFiles).then(() => fillFiles(FS))
        .catch((error) => new Promise(() => reject(error)));
    loadPyodide({
      indexURL: runtime,
      createPyodideModule: (settings) => listeningUntil(signal, () => createPyodideModule(settings)),
      stdLibURL: EMPTY_ZIP,
      env: { PYTHONPATH: stdlib },
      lockFileContents: { info: lockInfo, packages: {} },
      packageBaseUrl: runtime,
      fsInit,
    }).then(resolve, reject);
  });
  if (!answered()) throw mismatch("does not fetch its WebAssembly as manymesh expects");
  if (typeof pyodide._api?.fatal_error !== "function") throw mismatch("reports crashes in another way");
  mendHighAddresses(pyodide._module);
  return pyodide;
}

/**
 * Where Pyodide copies bytes or a long text, it takes an address beyond 2 GiB as negative, and
 * so raises or reads other memory. Those copies go through this view, which growth replaces.
 */
function mendHighAddresses(module) {
  const mended = ({ buffer }) => {
    const whole = new Uint8Array(buffer);
    return Object.assign(new Uint8Array(buffer), {
      set: (bytes, at) => whole.set(bytes, at >>> 0),
      subarray: (start, end) => whole.subarray(start >>> 0, (start >>> 0) + (end - start)),
    });
  };
  if (!module?.HEAPU8) throw mismatch("keeps its heap in another way");
  let heap = mended(module.HEAPU8);
  Object.defineProperty(module, "HEAPU8", { get: () => heap, set: (grown) => (heap = mended(grown)) });
}

/** Pyodide has no way to stop, and its listeners for messages would keep its heap for ever. */
function listeningUntil(signal, create) {
  const { addEventListener, MessageChannel } = globalThis;
  globalThis.addEventListener = (type, listener, capture) =>
    addEventListener.call(globalThis, type, listener, { capture: Boolean(capture), signal });
  globalThis.MessageChannel = class extends MessageChannel {
    constructor() {
      super();
      if (signal.aborted) this.port2.close();
      signal.addEventListener("abort", () => this.port2.close(), { once: true });
    }
  };
  try {
    return create();
  } finally {
    Object.assign(globalThis, { addEventListener, MessageChannel });
  }
}

/** Rejects after a fatal error, such as a stack overflow, when Pyodide's promises never settle. */
export const crashOf = (pyodide) => new Promise((_, reject) => (pyodide._api.on_fatal = reject));

/** Returns `add(path, bytes)`. The file is a view of `bytes`; `FS.writeFile` is many times slower. */
export function fileAdder(FS) {
  const folders = new Map();
  return (path, bytes) => {
    const cut = path.lastIndexOf("/");
    const folder = path.slice(0, cut);
    if (!folders.has(folder)) {
      FS.mkdirTree(folder);
      folders.set(folder, FS.lookupPath(folder).node);
    }
    const parent = folders.get(folder);
    const node = parent.node_ops.mknod(parent, path.slice(cut + 1), 0o100666, 0);
    node.contents = bytes;
    node.usedBytes = bytes.length;
  };
}

/**
 * Makes an empty file seem `size` long, and fills it from `getBytes()` when it is first read; null
 * is an I/O error. `onSettled()` says that it has been read or overwritten.
 */
export function fillOnRead(FS, path, size, getBytes, onSettled) {
  const { node } = FS.lookupPath(path);
  const settle = (value) => {
    onSettled();
    Object.defineProperty(node, "contents", { value, writable: true });
  };
  const fill = () => {
    const bytes = getBytes();
    if (!bytes) throw new FS.ErrnoError(EIO);
    node.usedBytes = bytes.length;
    settle(bytes);
    return bytes;
  };
  node.usedBytes = size;
  Object.defineProperty(node, "contents", { get: fill, set: settle, configurable: true });
}

/** As on macOS, a name is found whether its accents are apart from their letters or not. */
export function composeNames(FS) {
  const folders = FS.lookupPath("/tmp").node.node_ops; // Shared by every folder in memory.
  const notFound = folders.lookup;
  folders.lookup = (parent, name) => {
    const composed = name.normalize("NFC");
    return composed === name ? notFound(parent, name) : FS.lookupNode(parent, composed);
  };
}

export function checkFiles(FS) {
  const paths = ["/tmp/mm-added", "/tmp/mm-lazy"];
  try {
    fileAdder(FS)(paths[0], Uint8Array.of(7, 8));
    FS.writeFile(paths[1], new Uint8Array());
    fillOnRead(FS, paths[1], 2, () => Uint8Array.of(7, 8), () => {});
    for (const path of paths) {
      if (String(FS.readFile(path)) !== "7,8") throw new Error(`${path} reads wrongly`);
      FS.unlink(path);
    }
  } catch (error) {
    throw mismatch("keeps its files in another way", error);
  }
}

/**
 * Pyodide takes no bytes for its WebAssembly, so its one request gets the download in progress.
 * Returns a function that says whether that request has come.
 */
function answerFetch(url, response) {
  const original = globalThis.fetch;
  let waiting = true;
  const wrapper = (resource, ...rest) => {
    if (!waiting || String(resource) !== url) return original(resource, ...rest);
    waiting = false;
    if (globalThis.fetch === wrapper) globalThis.fetch = original;
    return response;
  };
  globalThis.fetch = wrapper;
  return () => !waiting;
}
