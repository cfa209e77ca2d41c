// Starts Python, runs its loads one at a time, and is the `Host` of app/host.py.
import { Address, IS_OURS } from "./address.js";
import { boot } from "./boot.js";
import { createBridge } from "./bridge.js";
import { checkStep, Frames } from "./frames.js";
import { listen } from "./input.js";
import { Stage } from "./stage.js";

const NO_WEBGL2 =
  "This page needs WebGL2, which this browser does not offer. Use a current Chrome, Edge, " +
  "Firefox or Safari, and check that graphics acceleration is on in its settings.";
const CONTEXT_LOST = "The browser took the graphics context away. Waiting for it to come back.";
const SERVER_STOPPED =
  "The server has stopped, so saving a file no longer reloads the scene. Start it again, " +
  "and open the address that it prints.";
const DISPOSED = "This scene has been disposed of.";
const LEAVES_THE_POSTER_TRUE = /^(ui|paused|adapt|draw_budget|target_mb|utm_\w+|\w+clid)$/;

export const nextTask = () => new Promise((done) => setTimeout(done));

/** One that is lost may be on its way back, and is then given up as it arrives. */
function giveUpContext(gl) {
  const lose = () => gl.getExtension("WEBGL_lose_context")?.loseContext();
  gl.canvas.addEventListener("webglcontextrestored", () => setTimeout(lose));
  lose();
}

export class Player {
  paused = true;
  dragging = false; // A control is half way through a change.
  #address;
  #options;
  #python = new Map(); // Bound methods by path: each look-up would make another proxy.
  #shell = null;
  #frames = null;
  #afterDrawing = null;
  #bridge = null;
  #ui = null;
  #queue = Promise.resolve();
  #queued = 0;
  #suspended = true; // Python may be half way through a script, and must not be entered.
  #failure = "";
  #shown = false;
  #ready = null;
  #size = "";
  #aborter = new AbortController();
  #disposing = null;

  /** `options.python` is what `boot` gave, if several players are to share that. */
  constructor(element, options) {
    this.#options = options;
    this.stage = new Stage(element, options.ownsPage);
    this.#address = new Address(options.address, options.ownsPage);
    this.started = this.enqueue(() => this.#start()).then(() => {});
    this.started.catch(() => {}); // The page shows it.
  }

  /** Unlike `started`, it waits for the finished picture, so it is made only if someone asks. */
  get ready() {
    this.#ready ??= this.started.then(() => this.finish());
    this.#ready.catch(() => {});
    return this.#ready;
  }

  get query() {
    return this.#address.query;
  }

  async #start() {
    const { address, ui, ownsPage, python } = this.#options;
    const { canvas } = this.stage;
    const signal = this.#aborter.signal;
    let onRequested;
    const requested = new Promise((done) => (onRequested = done));
    const booting = python ?? boot({
      signal,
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
    const { poster } = await Promise.race([requested, booting]);
    signal.throwIfAborted();
    const given = [...new URLSearchParams(address).keys()];
    const exact = given.every((name) => LEAVES_THE_POSTER_TRUE.test(name));
    if (poster) this.stage.showPoster(poster, exact && !IS_OURS.test(this.#address));
    const gl = canvas.getContext("webgl2", {
      antialias: new URLSearchParams(address).get("msaa") !== "0",
      powerPreference: "high-performance",
    });
    if (!gl) throw Object.assign(new Error(NO_WEBGL2), { title: "WebGL2 is not available" });
    this.gl = gl;
    this.#frames = new Frames(this, this.#frameHooks());
    canvas.addEventListener("webglcontextlost", (event) => event.preventDefault(), { signal });

    const [{ pyodide, site }, uiModule, filesModule] = await loading;
    signal.throwIfAborted();
    Object.assign(this, { pyodide, site });
    if (!python) {
      pyodide.setStdout({ batched: (line) => this.#print(line, console.log) });
      pyodide.setStderr({ batched: (line) => this.#print(line, console.warn) });
    }
    this.#bridge = createBridge(gl, pyodide);
    const { script, scene, open, live, exported, watches } = site;
    const is_software = this.#frames.isSoftware;
    const device = { is_software, device_gib: navigator.deviceMemory };
    const about = JSON.stringify({ script, scene, opened: open, live, exported, watches, ...device });
    const gc = pyodide.pyimport("gc");
    gc.disable(); // Importing makes many objects and next to no garbage.
    this.#shell = pyodide.pyimport("manymesh.app.shell").Shell(this.#bridge, this.#host(), about);
    gc.freeze();
    gc.enable();
    this.#suspended = false;
    this.#ui = uiModule ? new uiModule.Ui(this, { ...this.#options, signal }) : null;

    this.#afterDrawing = listen(this, { ownsPage, signal });
    this.#watchSize(signal);
    this.#watchVisibility(signal);
    canvas.addEventListener("webglcontextlost", () => this.stage.notify(CONTEXT_LOST), { signal });
    canvas.addEventListener("webglcontextrestored", () => this.#restored(), { signal });
    site.watch(
      // A scene that has failed may be waiting for any file.
      (paths, used) => (used || this.#failure) && this.attempt(() => this.load("reload", paths)),
      (answers) => this.stage.notify(answers ? "" : SERVER_STOPPED),
    );
    if (ownsPage) filesModule.acceptDrops(this, signal);
    this.#address.listen(
      (address) => this.attempt(() => this.#navigate(address)),
      (fragment) => this.order("session.follow_fragment", fragment),
      signal,
    );
    const start = () => this.#navigate(String(this.#address));
    if (!watches) return start();
    const { watch } = await import("./watching.js");
    const channel = this.#options.channel ?? (await import("./socket.js")).socketChannel(site.base);
    await watch(this, channel, start, signal);
  }

  async #navigate(address) {
    const params = new URLSearchParams(address.split("#")[0]);
    const key = ["model", "pack"].find((each) => params.has(each));
    const files = (key || this.site.open) && (await import("./files.js"));
    const blame = (error) => Promise.reject(Object.assign(error, { suspects: [key] }));
    const found = key ? await files.locate(this, params.get(key)).catch(blame) : [];
    if (files) await files.restoreRemembered(this);
    await this.load("navigate", address, ...found);
  }

  /** The way on from a bad link: the same address, less the parameters that are at fault. */
  #navigateWithout(names) {
    const [query, fragment] = String(this.#address).split("#");
    const params = new URLSearchParams(query);
    for (const name of names) params.delete(name);
    this.#address.follow(String(params), fragment, "now");
    this.attempt(() => this.#navigate(String(this.#address)));
  }

  /** Runs tasks one at a time. What a task throws is shown, and rejects its promise. */
  enqueue(task) {
    this.#queued++;
    const result = this.#queue
      .then(() => (this.#aborter.signal.throwIfAborted(), task()))
      .catch((error) => {
        const title = error.title ?? (this.#shown ? "That did not work" : "The page cannot start");
        if (!error.shown) this.#fail(title, error.message, "", ...(error.suspects ?? []));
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
    // In a shared Python, another player could come in half way through this load.
    const run = (path, ...given) =>
      WebAssembly.Suspending && !this.#options.python
        ? this.#method(path).callPromising(...given)
        : this.#method(path)(...given);
    const { signal } = this.#aborter;
    this.#suspended = true;
    let loaded;
    try {
      loaded = await run("load", method, ...values);
      while (loaded === undefined && !signal.aborted) {
        await nextTask();
        loaded = await run("go_on");
      }
    } finally {
      this.#suspended = false;
    }
    signal.throwIfAborted();
    const status = this.call("finish_load");
    this.#shown ||= loaded;
    if (this.#shown) this.stage.showCanvas();
    this.stage.flushOutput();
    this.#ui?.rebuild();
    if (this.#resize() || !this.paused) this.redraw();
    this.#frames.resume();
    if (!loaded) throw this.#shownError();
    await this.#frames.follow(status);
    this.#ui?.update();
  }

  /** Calls a method of app/shell.py's object, unless a script is loading. */
  call(path, ...values) {
    return this.#suspended ? undefined : this.#method(path)(...values);
  }

  /** For what the user asks for: calls it after the changes that they have asked for already. */
  order(path, ...values) {
    return this.attempt(() => this.call(path, ...values));
  }

  async step(frames, seconds) {
    checkStep(frames, seconds);
    while (this.#queued) await this.#queue;
    this.#aborter.signal.throwIfAborted();
    if (!this.#shown) throw this.#shownError();
    await this.#frames.step(frames, seconds);
  }

  async finish() {
    await this.#frames?.finish();
  }

  stats() {
    return JSON.parse(this.call("stats") ?? "{}");
  }

  /** As a change of that parameter's control. */
  set(name, value) {
    return this.enqueue(() => this.apply(name, value)).finally(() => this.#ui?.rebuild());
  }

  /** Within a task: the same. */
  async apply(name, value) {
    if (this.call("session.reruns", name)) await this.load("set_control", name, value);
    else if (!this.call("session.set_control", name, value)) throw this.#shownError();
  }

  /** The canvas can be read only in the task that drew it. */
  async picture() {
    while (this.#queued) await this.#queue;
    await this.step(0);
    await this.finish();
    return new Promise((done) => this.stage.canvas.toBlob(done, "image/png"));
  }

  /** Says why the process that it watches cannot be reached, until that is taken back with "". */
  setAbsent(note) {
    this.stage.standingNotice = note;
    this.stage.notify("");
    if (this.#ui) this.#ui.disabled = Boolean(note);
  }

  redraw() {
    this.#frames?.redraw();
  }

  /** Leaves the page at once. One that has not begun to start never does. */
  dispose() {
    this.#aborter.abort(new DOMException(DISPOSED, "AbortError"));
    this.#shown = false;
    this.stage.remove();
    return (this.#disposing ??= this.#queue.then(() => this.#letGo()));
  }

  /** Of everything that leads to Python, since the caller may keep this object for long. */
  #letGo() {
    try {
      this.call("close");
      for (const proxy of [...this.#python.values(), this.#shell]) proxy?.destroy();
    } finally {
      this.#suspended = true;
      this.#python.clear();
      if (this.gl) giveUpContext(this.gl);
      this.stage.canvas.remove();
      this.#shell = this.#frames = this.#afterDrawing = this.#bridge = this.#ui = null;
      this.pyodide = this.site = this.gl = this.stage.canvas = null;
    }
  }

  #frameHooks() {
    const { signal } = this.#aborter;
    return {
      signal,
      hasUi: Boolean(this.#options.ui),
      canDraw: () => this.#shown && !this.#suspended,
      loaded: async () => {
        while (this.#suspended && this.#queued) await this.#queue;
        signal.throwIfAborted();
      },
      decoded: () => this.#bridge.decoded(),
      frame: (dt, mayIdle, isAwaited) => this.#method("session.frame")(dt, mayIdle, isAwaited),
      idled: () => this.#ui?.idled(),
      drew: (startMs) => {
        this.#ui?.drew(startMs, performance.now());
        this.#afterDrawing?.();
      },
      crashed: (error) => this.#fail("Python has crashed", `${error.message}. Reload the page.`),
      shownError: () => this.#shownError(),
    };
  }

  #restored() {
    this.stage.notify("");
    this.redraw();
  }

  #host() {
    return {
      fail: (...failure) => this.#fail(...failure),
      notify: (message) => {
        if (message) console.warn(message);
        if (this.#options.ui === true) this.stage.notify(message);
      },
      address: (query, fragment, paused, how) => {
        this.paused = paused;
        if (!paused) this.redraw();
        this.#address.follow(query, fragment, this.dragging && how === "now" ? "soon" : how);
      },
      controls_changed: () => this.#ui?.rebuildSoon(),
      size_canvas: (width, height) => void Object.assign(this.stage.canvas, { width, height }),
      show_behind: (...rgba) => this.stage.showBehind(...rgba),
      redraw: () => this.redraw(),
      progress: (label, fraction) => {
        this.stage.progress(label, fraction);
        return nextTask();
      },
    };
  }

  #fail(title, message, details, ...suspects) {
    this.#failure = message;
    if (this.#aborter.signal.aborted) return;
    if (message) console.error(details ? `${message}\n\n${details}` : message);
    const wayOn = [`Start without ${suspects.join(" and ")}`, () => this.#navigateWithout(suspects)];
    this.stage.fail(title, message, details, suspects.length ? wayOn : null);
  }

  #shownError() {
    return Object.assign(new Error(this.#failure), { shown: true });
  }

  #print(line, log) {
    log(line);
    if (this.#options.ui === true) this.stage.print(line);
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
    const changed = () => this.#resize() && this.#shown && this.#frames.drawResized();
    const observer = new ResizeObserver(changed);
    observer.observe(this.stage.element);
    signal.addEventListener("abort", () => observer.disconnect(), { once: true });
    const watchRatio = () => {
      const media = matchMedia(`(resolution: ${devicePixelRatio}dppx)`);
      media.addEventListener("change", () => (watchRatio(), changed()), { once: true, signal });
    };
    watchRatio();
  }

  #watchVisibility(signal) {
    const observer = new IntersectionObserver((seen) => this.#frames.setInView(seen.at(-1).isIntersecting));
    observer.observe(this.stage.root);
    signal.addEventListener("abort", () => observer.disconnect(), { once: true });
  }

  /** Tells Python how much room there is. Returns whether the canvas has to be drawn again. */
  #resize() {
    if (this.#suspended) return false;
    const { canvas, element } = this.stage;
    const [width, height] = [element.clientWidth, element.clientHeight].map((n) => Math.max(1, n));
    const size = `${width} ${height} ${devicePixelRatio}`;
    const changed = size !== this.#size;
    this.#size = size;
    const inPixels = (cssPx) => Math.max(1, Math.round(cssPx * devicePixelRatio));
    if (changed) this.call("session.resize", inPixels(width), inPixels(height), devicePixelRatio);
    // The browser may give less than was asked for; a lost context has no size at all.
    const { drawingBufferWidth: widthPx, drawingBufferHeight: heightPx } = this.gl;
    const isShort = widthPx > 0 && (widthPx < canvas.width || heightPx < canvas.height);
    if (isShort) this.call("session.resize", widthPx, heightPx, widthPx / width);
    return changed || isShort;
  }
}
