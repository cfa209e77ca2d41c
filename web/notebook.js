// The page's end of live/notebook.py, as an anywidget. It is sent as text, joined to carried.js,
// whose `openSite` it calls. The rest of the page comes later, as the runtime.
//
// From the kernel: "runtime" (a piece of it), "packet", "pong", "stopped" and "gone".
// To it: "event", "ping", "runtime" and "scene" (asking for those), and "left".
// The kernel sends the runtime and the scene unasked. A pong comes after all that it has sent, so
// only what is still lacking then is asked for.

const HEIGHT_PX = 420;
const MOST_WAITING_BYTES = 128e6; // Of changes, for a view that has not come into sight yet.
const [RENDERED_WITHIN_MS, RENDERED_AGAIN_WITHIN_MS] = [30_000, 2000];
const WAITING = "Waiting for Python. If this stays, run the cell again.";
const GONE = "Python no longer has this scene. Run the cell again.";

// By stamp. Each widget may get a copy of this module of its own.
const runtimes = (globalThis[Symbol.for("manymesh.runtimes")] ??= new Map());

/** One for the whole page, with one Python for all its views. */
class Runtime {
  links = new Set();
  askedBy = null;
  isComplete = false;
  #packs = null;
  #complete;
  #opened = new Promise((done) => (this.#complete = done)).then(openSite);
  #started = null;

  add({ counts, pack, piece }, bytes) {
    if (this.isComplete) return;
    this.#packs ??= counts.map((count) => Array(count).fill(null));
    this.#packs[pack][piece] = bytes;
    if (!this.#packs.flat().every(Boolean)) return;
    this.#complete(this.#packs);
    [this.isComplete, this.#packs] = [true, null];
  }

  start() {
    return (this.#started ??= this.#opened.then(async (load) => {
      const [{ boot }, { Player }] = await Promise.all([load("boot.js"), load("player.js")]);
      return { python: await boot(), Player };
    }));
  }
}

/** One widget's scene. Its player goes to whichever of the widget's outputs is in sight. */
class Link {
  #model;
  #runtime;
  #next = 0; // The number of the message that is due.
  #packets = null; // Those that the player has yet to get; null if some were missed.
  #waitingBytes = 0;
  #listener = null;
  #player = null;
  #outputs = new Map(); // Whether each is in sight.
  #holder = document.createElement("div");
  #timer;
  #settleContext = () => {};

  constructor(model) {
    const stamp = model.get("stamp");
    if (!runtimes.has(stamp)) runtimes.set(stamp, new Runtime());
    [this.#model, this.#runtime] = [model, runtimes.get(stamp)];
    this.#runtime.links.add(this);
    this.#holder.style.height = "100%";
    this.#say(WAITING);
    this.#leaveIn(RENDERED_WITHIN_MS, false);
    model.on("change:early", () => this.#takeEarly());
    model.on("msg:custom", (message, [data] = []) => (this.#takeEarly(), this.#take(message, data)));
    this.#takeEarly();
    this.ping();
  }

  ping() {
    this.#model.send({ kind: "ping" });
  }

  render(element) {
    const output = document.createElement("div");
    output.className = "manymesh-output";
    output.style.cssText = `width: 100%; height: ${HEIGHT_PX}px; overflow: hidden; resize: vertical`;
    // The right button and plain keys are the scene's. To a notebook, "d" twice deletes the cell.
    output.dataset.jpSuppressContextMenu = true;
    output.addEventListener("focusin", ({ target }) => (target.dataset.lmSuppressShortcuts = true));
    output.addEventListener("keydown", (event) => {
      if (!(event.ctrlKey || event.metaKey)) event.stopPropagation();
    });
    element.append(output);
    const observer = new IntersectionObserver((entries) => {
      this.#outputs.set(output, entries.at(-1).isIntersecting);
      this.#place();
    });
    observer.observe(output);
    this.#outputs.set(output, false);
    clearTimeout(this.#timer);
    if (!this.#packets) this.ping();
    return () => {
      observer.disconnect();
      this.#outputs.delete(output);
      output.remove();
      this.#place();
      if (this.#outputs.size || !this.#runtime.links.has(this)) return;
      this.#leaveIn(RENDERED_AGAIN_WITHIN_MS, true);
    };
  }

  dispose() {
    clearTimeout(this.#timer);
    this.#dropPlayer();
    const runtime = this.#runtime;
    runtime.links.delete(this);
    if (runtime.askedBy !== this || runtime.isComplete) return;
    runtime.askedBy = null;
    for (const link of runtime.links) link.ping();
  }

  get #isInSight() {
    return [...this.#outputs.values()].includes(true);
  }

  #takeEarly() {
    for (let number = this.#next; number < this.#model.get("early"); number++) {
      const message = this.#model.get(`early_${number}`);
      if (message) this.#take(message, message.data);
    }
  }

  #take(message, data) {
    const bytes = data && new Uint8Array(data.buffer ?? data, data.byteOffset, data.byteLength);
    if (message.number !== this.#next) this.#miss();
    this.#next = message.number + 1;
    if (message.kind === "runtime") this.#runtime.add(message, bytes);
    else if (message.kind === "packet") this.#takePacket(bytes, message.whole);
    else if (message.kind === "pong") this.#askForWhatIsLacking();
    else if (message.kind === "stopped") this.#miss();
    else if (message.kind === "gone" && !this.#player) this.#say(GONE);
  }

  #takePacket(bytes, isWhole) {
    if (isWhole) [this.#packets, this.#waitingBytes] = [[], -bytes.length];
    if (!this.#packets) return;
    if (this.#listener) return this.#listener.onPacket(bytes);
    this.#packets.push(bytes);
    if ((this.#waitingBytes += bytes.length) > MOST_WAITING_BYTES) this.#miss();
  }

  #miss() {
    if (this.#packets && this.#outputs.size) this.ping();
    this.#packets = null;
  }

  #askForWhatIsLacking() {
    const runtime = this.#runtime;
    if (!runtime.isComplete && !runtime.askedBy) {
      runtime.askedBy = this;
      this.#model.send({ kind: "runtime" });
    }
    if (!this.#packets && (this.#player || this.#isInSight)) this.#model.send({ kind: "scene" });
  }

  #leaveIn(delayMs, cleared) {
    this.#timer = setTimeout(() => {
      this.#dropPlayer();
      this.#model.send({ kind: "left", cleared });
    }, delayMs);
  }

  #dropPlayer() {
    this.#player?.dispose();
    this.#player = this.#listener = this.#packets = null;
    this.#settleContext = () => {};
    this.#say(WAITING);
  }

  async #place() {
    this.#settleContext();
    if (!this.#isInSight) return;
    if (!this.#outputs.get(this.#holder.parentNode)) {
      [...this.#outputs].find(([, isInSight]) => isInSight)[0].append(this.#holder);
    }
    if (this.#player) return;
    if (!this.#packets) this.ping();
    try {
      const started = await this.#runtime.start();
      if (this.#isInSight && !this.#player) this.#play(started);
    } catch (error) {
      this.#say(`The scene cannot be shown: ${error.message}`);
    }
  }

  #play({ python, Player }) {
    const channel = {
      open: (listener) => {
        if (this.#player !== player) return;
        this.#listener = listener;
        for (const bytes of this.#packets?.splice(0) ?? []) listener.onPacket(bytes);
      },
      send: (text) => this.#model.send({ kind: "event", text }),
      close: () => {},
    };
    this.#holder.replaceChildren();
    const player = new Player(this.#holder, { address: "", ui: "controls", python, channel });
    this.#player = player;
    player.ready.catch(() => {}).then(() => this.#player === player && this.#rationContext(player));
  }

  /** A browser allows about 16 contexts. The scene stays in Python, and keeps up, without one. */
  #rationContext({ gl }) {
    const control = gl?.getExtension("WEBGL_lose_context");
    if (!control) return;
    let changing = false;
    const settle = () => {
      if (changing || this.#settleContext !== settle || gl.isContextLost() !== this.#isInSight) return;
      changing = true;
      if (this.#isInSight) control.restoreContext();
      else control.loseContext();
    };
    for (const type of ["webglcontextlost", "webglcontextrestored"]) {
      gl.canvas.addEventListener(type, () => setTimeout(() => ((changing = false), settle())));
    }
    (this.#settleContext = settle)();
  }

  #say(text) {
    const note = Object.assign(document.createElement("p"), { textContent: text });
    note.style.cssText = "margin: 0; padding: 1em; font: 13px system-ui; opacity: 0.7";
    this.#holder.replaceChildren(note);
  }
}

export default () => {
  let link;
  return {
    initialize({ model }) {
      link = new Link(model);
      return () => link.dispose();
    },
    render: ({ el }) => link.render(el),
  };
};
