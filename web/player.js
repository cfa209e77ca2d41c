// Starts Python, keeps the clock, and is the `Host` of app/session.py.
import { boot } from "./boot.js";
import { createBridge } from "./bridge.js";
import { listen } from "./input.js";
import { Stage } from "./stage.js";

const FRAME_SECONDS = 1 / 60;
const MAX_FRAME_SECONDS = 0.25; // After a stall or a hidden tab, time carries on without a jump.
const ADDRESS_DELAY_MS = 200;
const [WAITING_FOR_IMAGES, STOPPED, IDLE] = [1, 2, 3];
const NO_WEBGL2 =
  "This page needs WebGL2, which this browser does not offer. Use a current Chrome, Edge, " +
  "Firefox or Safari, and check that graphics acceleration is on in its settings.";
const CONTEXT_LOST = "The browser took the graphics context away. Waiting for it to come back.";

export const nextTask = () => new Promise((done) => setTimeout(done));

export class Player {
  paused = true;
  query = "";
  dragging = false; // A control is half way through a change.
  #addressTimer = 0;
  #options;
  #python = new Map(); // Bound methods by path: each look-up would make another proxy.
  #shell = null;
  #frame = null;
  #bridge = null;
  #ui = null;
  #queue = Promise.resolve();
  #queued = 0;
  #suspended = true; // Python may be half way through a script, and must not be entered.
  #failure = "";
  #shown = false;
  #asked = false; // For a frame: the canvas may have been cleared, or a handler may have run.
  #request = 0;
  #lastMs = null;
  #size = "";
  #aborter = new AbortController();

  constructor(element, options) {
    this.#options = options;
    this.stage = new Stage(element);
    this.ready = this.enqueue(() => this.#start()).then(() => {});
    this.ready.catch(() => {}); // The page shows it.
  }

  async #start() {
    const { address, ui, ownsPage } = this.#options;
    const { canvas } = this.stage;
    const signal = this.#aborter.signal;
    let onRequested;
    const requested = new Promise((done) => (onRequested = done));
    const booting = boot({
      onRequested,
      onProgress: ({ message, fraction, loaded }) => {
        if (this.#failure) return;
        if (fraction >= 1) this.stage.progress(message);
        else this.stage.progress(`${message}: ${(loaded / 1e6).toFixed(1)} MB`, fraction);
      },
    });
    const loadingUi = ui ? import("./ui.js") : null;
    const loadingFiles = ownsPage ? import("./files.js") : null;
    const loading = Promise.all([booting, loadingUi, loadingFiles, this.stage.styled]);
    loading.catch(() => {}); // Awaited below, unless there is no WebGL2.
    // Making a context blocks for about 0.1 s, which the downloads can use.
    await Promise.race([requested, booting]);
    const gl = canvas.getContext("webgl2", {
      alpha: false,
      antialias: new URLSearchParams(address).get("msaa") !== "0",
      powerPreference: "high-performance",
    });
    if (!gl) throw Object.assign(new Error(NO_WEBGL2), { title: "WebGL2 is not available" });
    this.gl = gl;
    canvas.addEventListener("webglcontextlost", (event) => event.preventDefault(), { signal });

    const [{ pyodide, site }, uiModule, filesModule] = await loading;
    Object.assign(this, { pyodide, site });
    pyodide.setStdout({ batched: (line) => this.#print(line, console.log) });
    pyodide.setStderr({ batched: (line) => this.#print(line, console.warn) });
    this.#bridge = createBridge(gl, pyodide);
    const { script, scene, open, live } = site;
    const about = JSON.stringify({ script, scene, opened: open, live });
    const gc = pyodide.pyimport("gc");
    gc.disable(); // Importing makes many objects and next to no garbage.
    this.#shell = pyodide.pyimport("manymesh.app.shell").Shell(this.#bridge, this.#host(), about);
    gc.freeze();
    gc.enable();
    this.#frame = this.#method("session.frame");
    this.#suspended = false;
    this.#ui = uiModule ? new uiModule.Ui(this, { ownsPage, signal }) : null;

    listen(this, { ownsPage, signal });
    this.#watchSize(signal);
    canvas.addEventListener("webglcontextlost", () => this.stage.notify(CONTEXT_LOST), { signal });
    canvas.addEventListener("webglcontextrestored", () => this.#restored(), { signal });
    site.watch((paths) => this.attempt(() => this.load("reload", paths)));
    if (ownsPage) {
      filesModule.acceptDrops(this, signal);
      const back = async () => {
        if (location.search.slice(1) !== this.query) await this.#navigate(location.search);
      };
      addEventListener("popstate", () => this.attempt(back), { signal });
    }
    this.query = address.replace(/^\?/, "");
    await this.#navigate(address);
  }

  async #navigate(address) {
    const params = new URLSearchParams(address);
    const name = params.get("model") ?? params.get("pack");
    const files = (name !== null || this.site.open) && (await import("./files.js"));
    const found = name === null ? [] : await files.locate(this, name);
    if (files) await files.restoreRemembered(this);
    await this.load("navigate", address, ...found);
  }

  /** Runs tasks one at a time. What a task throws is shown, and rejects its promise. */
  enqueue(task) {
    this.#queued++;
    const result = this.#queue
      .then(() => (this.#aborter.signal.aborted ? undefined : task()))
      .catch((error) => {
        const title = error.title ?? (this.#shown ? "That did not work" : "The page cannot start");
        if (!error.shown) this.#fail(title, error.message);
        throw error;
      })
      .finally(() => {
        if (--this.#queued === 0) this.stage.progress("");
      });
    this.#queue = result.catch(() => {});
    return result;
  }

  /** For tasks that nobody waits for. */
  attempt(task) {
    return this.enqueue(task).catch(() => {});
  }

  /** Within a task: calls a method of the session that may run the script. */
  async load(method, ...values) {
    this.stage.progress("Loading the scene");
    if (this.#shown) await nextTask();
    this.stage.clearOutput();
    this.#resize();
    const load = this.#method("load");
    this.#suspended = true;
    let loaded;
    try {
      loaded = WebAssembly.Suspending
        ? await load.callPromising(method, ...values)
        : load(method, ...values);
    } finally {
      this.#suspended = false;
    }
    const waiting = this.call("finish_load");
    this.#shown ||= loaded;
    this.stage.root.classList.toggle("mm-shown", this.#shown);
    this.stage.flushOutput();
    this.#ui?.rebuild();
    if (this.#resize() || !this.paused) this.redraw();
    if (!loaded) throw this.#shownError();
    if (waiting) await this.#settle(WAITING_FOR_IMAGES);
    this.#ui?.update();
  }

  /** Calls a method of app/shell.py's object, unless a script is loading. */
  call(path, ...values) {
    return this.#suspended ? undefined : this.#method(path)(...values);
  }

  /** Draws at once, and waits only for a load or for images. */
  async step(frames = 1) {
    if (!Number.isInteger(frames) || frames < 0) {
      throw new RangeError(`step takes a whole number of frames from 0; got ${frames}`);
    }
    while (this.#queued) await this.#queue;
    if (!this.#shown) throw this.#shownError();
    for (let left = frames || 1; left > 0; left--) {
      const status = this.#draw(frames ? FRAME_SECONDS : 0);
      if (status) await this.#settle(status);
    }
  }

  stats() {
    return JSON.parse(this.call("stats") ?? "{}");
  }

  /** As a change of that parameter's control. */
  set(name, value) {
    return this.enqueue(async () => {
      if (this.call("session.reruns", name)) return this.load("set_control", name, value);
      if (!this.call("session.set_control", name, value)) throw this.#shownError();
    }).finally(() => this.#ui?.rebuild());
  }

  /** The canvas can be read only in the task that drew it. */
  async picture() {
    await this.step(0);
    return new Promise((done) => this.stage.canvas.toBlob(done, "image/png"));
  }

  redraw() {
    this.#asked = true;
    this.#request ||= requestAnimationFrame(this.#tick);
  }

  dispose() {
    return this.enqueue(() => {
      this.call("session.close");
      this.#suspended = true;
      this.#shown = false;
      this.#failure = "This scene has been disposed of.";
      this.#aborter.abort();
      this.gl?.getExtension("WEBGL_lose_context")?.loseContext();
      this.stage.root.remove();
    });
  }

  #tick = (nowMs) => {
    this.#request = 0;
    const elapsed = (nowMs - (this.#lastMs ?? nowMs)) / 1000;
    this.#lastMs = null;
    if (this.#suspended || !this.#shown) return;
    const dt = this.paused ? 0 : Math.max(0, Math.min(elapsed, MAX_FRAME_SECONDS));
    const mayIdle = !this.#asked;
    this.#asked = false;
    const status = this.#draw(dt, mayIdle);
    if (status === STOPPED) return;
    if (!this.paused) {
      this.#lastMs = nowMs;
      this.#request ||= requestAnimationFrame(this.#tick);
    } else if (status === WAITING_FOR_IMAGES) {
      this.#bridge.decoded().then(() => this.redraw());
    }
  };

  /** With `mayIdle`, a frame that would repeat the picture on the canvas is left out. */
  #draw(dt, mayIdle = false) {
    try {
      if (!this.#ui) return this.#frame(dt, mayIdle);
      const startMs = performance.now();
      const status = this.#frame(dt, mayIdle);
      if (status === IDLE) this.#ui.idled();
      else this.#ui.drew(startMs, performance.now());
      return status;
    } catch (error) {
      // Python reports its own exceptions, so this is the interpreter itself.
      this.#fail("Python has crashed", `${error.message}. Reload the page.`);
      return STOPPED;
    }
  }

  async #settle(status) {
    while (status === WAITING_FOR_IMAGES && !this.gl.isContextLost()) {
      await this.#bridge.decoded();
      if (this.#suspended) return;
      status = this.#draw(0);
    }
    if (status === STOPPED) throw this.#shownError();
  }

  #restored() {
    this.stage.notify("");
    this.redraw();
  }

  #host() {
    return {
      fail: (title, message) => this.#fail(title, message),
      notify: (message) => {
        if (message) console.warn(message);
        if (this.#ui) this.stage.notify(message);
      },
      address: (query, paused, newEntry) => this.#follow(query, paused, newEntry),
      redraw: () => this.redraw(),
      progress: (label, fraction) => {
        this.stage.progress(label, fraction);
        return nextTask();
      },
    };
  }

  #follow(query, paused, newEntry) {
    this.paused = paused;
    if (!paused) this.redraw();
    if (query === this.query) return;
    this.query = query;
    if (!this.#options.ownsPage) return;
    const write = () => {
      const url = location.pathname + (query && `?${query}`) + location.hash;
      try {
        history[newEntry ? "pushState" : "replaceState"](null, "", url);
      } catch (error) {
        console.warn(error); // A sandboxed frame has no history.
      }
    };
    clearTimeout(this.#addressTimer);
    // Browsers ignore a page that changes its address many times a second.
    if (this.dragging && !newEntry) this.#addressTimer = setTimeout(write, ADDRESS_DELAY_MS);
    else write();
  }

  #fail(title, message) {
    this.#failure = message;
    if (message) console.error(message);
    const stuck = this.#options.ownsPage && this.#shell && !this.#shown && location.search;
    const reset = ["Start without these parameters", () => (location.search = "")];
    this.stage.fail(title, message, stuck && /parameter|file/.test(title) ? reset : null);
  }

  #shownError() {
    return Object.assign(new Error(this.#failure), { shown: true });
  }

  #print(line, log) {
    log(line);
    if (this.#ui) this.stage.print(line);
  }

  #method(path) {
    if (!this.#python.has(path)) {
      const [first, second] = path.split(".");
      const method = second ? this.#shell[first][second] : this.#shell[first];
      this.#python.set(path, method.copy()); // A method's proxy dies with its object's.
    }
    return this.#python.get(path);
  }

  #watchSize(signal) {
    // Resizing clears the canvas, so it is drawn again before the browser paints it.
    const changed = () => {
      if (this.#resize() && this.#shown && this.#draw(0) === WAITING_FOR_IMAGES) this.redraw();
    };
    const observer = new ResizeObserver(changed);
    observer.observe(this.stage.element);
    signal.addEventListener("abort", () => observer.disconnect());
    const watchRatio = () => {
      const media = matchMedia(`(resolution: ${devicePixelRatio}dppx)`);
      media.addEventListener("change", () => (watchRatio(), changed()), { once: true, signal });
    };
    watchRatio();
  }

  /** Returns whether the size changed. */
  #resize() {
    const { canvas, element } = this.stage;
    const [width, height] = [element.clientWidth, element.clientHeight].map((n) => Math.max(1, n));
    const size = `${width} ${height} ${devicePixelRatio}`;
    if (this.#suspended || size === this.#size) return false;
    this.#size = size;
    canvas.width = Math.max(1, Math.round(width * devicePixelRatio));
    canvas.height = Math.max(1, Math.round(height * devicePixelRatio));
    // The browser may give less than was asked for; a lost context has no size at all.
    const widthPx = this.gl.drawingBufferWidth || canvas.width;
    const heightPx = this.gl.drawingBufferHeight || canvas.height;
    const ratio = widthPx === canvas.width ? devicePixelRatio : widthPx / width;
    this.call("session.resize", widthPx, heightPx, ratio);
    return true;
  }
}
