// The page's end of live/notebook.py, as an anywidget. It is sent as text, joined to carried.js,
// whose `openSite` it calls. The rest of the page comes later, as the runtime.
//
// From the kernel: "runtime" and "packet" (in pieces), "alive", "pong", "stopped" and "gone".
// To it: "event", "confirm", "ping", "runtime" and "scene" (asking for those), "picture", "left",
// and "deaf". The kernel sends the runtime and the scene unasked. A pong comes after all that it
// has sent, so only what is still lacking then is asked for.

const HEIGHT_PX = 420;
const MOST_WAITING_BYTES = 128e6; // Of changes, for a view that has not come into sight yet.
// Waits are counted in ticks, which stand still while the page is stalled.
const TICK_MS = 500;
const [PING_TICKS, LOST_TICKS] = [8, 16];
const [RENDERED_WITHIN_TICKS, RENDERED_AGAIN_WITHIN_TICKS] = [60, 4];
const PICTURE_WITHIN_TICKS = 20; // For a scene that never comes to rest.
const STARTING = "Receiving the scene from Python";
const GONE = "Python no longer has this scene. Run the cell again.";
const LOST =
  "Python does not answer: its kernel has stopped, has restarted, or is held up by one long " +
  "call. After a restart, run the cell again.";

// Each widget may get a copy of this module of its own. Runtimes go by stamp, and links by name.
const shared = (globalThis[Symbol.for("manymesh.notebook")] ??= new Map());

/** Puts a piece in its place. Returns the bytes so far, or null if an earlier piece was missed. */
function grow(sofar, { start, size }, piece) {
  if (start === 0) sofar = { bytes: new Uint8Array(size), length: 0 };
  if (sofar?.length !== start) return null;
  sofar.bytes.set(piece, start);
  return { bytes: sofar.bytes, length: start + piece.length, isWhole: start + piece.length === size };
}

/** One for the whole page, with one Python for all its views. */
class Runtime {
  links = new Set();
  askedBy = null;
  isComplete = false;
  isDrawingOffScreen = false;
  #packs = [];
  #complete;
  #opened = new Promise((done) => (this.#complete = done)).then(openSite);
  #started = null;

  add(message, piece) {
    const packs = this.#packs;
    if (this.isComplete || packs[message.pack]?.isWhole) return;
    packs[message.pack] = grow(packs[message.pack], message, piece);
    if (packs.filter((each) => each?.isWhole).length < message.packs) return;
    this.#complete(packs.map((each) => [each.bytes]));
    [this.isComplete, this.#packs] = [true, null];
  }

  start() {
    return (this.#started ??= this.#opened.then(async (load) => {
      const [{ boot }, { InlinePlayer }] = await Promise.all([load("boot.js"), load("inline.js")]);
      return { python: await boot(), InlinePlayer };
    }));
  }
}

/** One view's scene. Its player goes to whichever of the view's outputs is in sight. */
class Link {
  #name;
  #runtime;
  #models = []; // The widget's, and those that stand in for it.
  #next = 0; // The number of the message that is due.
  #packet = null; // The one that is arriving.
  #packets = null; // Those that the player has yet to get; null if some were missed.
  #waitingBytes = 0;
  #fragment = ""; // Where the viewer left the camera, in an earlier page or run of the cell.
  #listener = null;
  #player = null;
  #outputs = new Map(); // Whether each is in sight.
  #holder = document.createElement("div");
  #isHeard = false; // Whether the kernel has been, since the notebook was opened.
  #awaitsPong = false;
  #quietTicks = 0; // For which it has wanted to hear from the kernel, and has not.
  #leavesInTicks = RENDERED_WITHIN_TICKS;
  #wasRendered = false;
  #trouble = ""; // Why there is no player, and will be none.
  #hasPicture = null; // Null where the notebook keeps none.
  #staleTicks = null; // The age of the oldest change that the picture lacks.
  #isAtRest = true;
  #isPosing = false;
  #timer = setInterval(() => this.#tick(), TICK_MS);

  static for(model) {
    const [name, stamp] = [model.get("name"), model.get("stamp")];
    if (!shared.has(stamp)) shared.set(stamp, new Runtime());
    if (!shared.has(name)) shared.set(name, new Link(name, shared.get(stamp)));
    return shared.get(name);
  }

  constructor(name, runtime) {
    [this.#name, this.#runtime] = [name, runtime];
    runtime.links.add(this);
    this.#holder.style.height = "100%";
  }

  attach(model) {
    this.#models.push(model);
    // The notebook may have been closed, and opened again with another kernel.
    if (this.#wasRendered && !this.#outputs.size) this.#dropPlayer();
    if (!this.#player) [this.#isHeard, this.#quietTicks] = [false, 0];
    const takeEarly = () => {
      for (let number = this.#next; number < model.get("early"); number++) {
        const message = model.get(`early_${number}`);
        if (message) this.#take(message, message.data);
      }
    };
    model.on("change:early", takeEarly);
    model.on("msg:custom", (message, [data] = []) => (takeEarly(), this.#take(message, data)));
    takeEarly();
    this.#awaitsPong = false;
    this.ping();
    return () => this.#detach(model);
  }

  ping() {
    if (!this.#awaitsPong) this.#send({ kind: "ping" });
    this.#awaitsPong = true;
  }

  render(element) {
    const output = document.createElement("div");
    output.className = "manymesh-output";
    output.style.cssText = "width: 100%; overflow: hidden";
    output.append(document.createElement("style"));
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
    [this.#leavesInTicks, this.#wasRendered] = [Infinity, true];
    this.#dress();
    if (!this.#packets) this.ping();
    return () => {
      observer.disconnect();
      this.#outputs.delete(output);
      output.remove();
      this.#place();
      if (!this.#outputs.size) this.#leavesInTicks = RENDERED_AGAIN_WITHIN_TICKS;
    };
  }

  #detach(model) {
    this.#models = this.#models.filter((each) => each !== model);
    if (this.#models.length) return;
    clearInterval(this.#timer);
    this.#dropPlayer();
    shared.delete(this.#name);
    const runtime = this.#runtime;
    runtime.links.delete(this);
    if (runtime.isComplete) return;
    if (runtime.askedBy === this) runtime.askedBy = null;
    for (const link of runtime.links) link.ping();
  }

  get #isInSight() {
    return [...this.#outputs.values()].includes(true);
  }

  #send(message) {
    try {
      this.#models.at(-1)?.send(message);
    } catch {
      // JupyterLab throws once the kernel has gone. The silence that follows is what counts.
    }
  }

  #tick() {
    if (--this.#leavesInTicks === 0) {
      this.#dropPlayer();
      this.#send({ kind: "left", cleared: this.#wasRendered });
    }
    // Only while it is looked at, since messages keep a hub from stopping an idle kernel.
    const isWaiting = !this.#isHeard && this.#quietTicks < LOST_TICKS;
    if (isWaiting || (this.#isInSight && !document.hidden)) this.#listenForLife(++this.#quietTicks);
    if (this.#staleTicks !== null) this.#staleTicks++;
    if (this.#isAtRest || this.#staleTicks > PICTURE_WITHIN_TICKS) this.#keepPicture();
    this.#isAtRest = true;
    const mayBeWanted = this.#leavesInTicks > 0 && (this.#outputs.size || !this.#wasRendered);
    if (this.#hasPicture === false && mayBeWanted && !this.#isInSight) this.#drawOffScreen();
  }

  #listenForLife(ticks) {
    if (ticks === LOST_TICKS) {
      this.#listener?.onLost(LOST);
      this.#dress();
    }
    if (ticks % PING_TICKS) return;
    this.#send({ kind: this.#isHeard ? "ping" : "deaf" });
  }

  #take(message, data) {
    if (message.number < this.#next) return; // It has come by two models.
    const wasShown = this.#isHeard && this.#quietTicks < LOST_TICKS;
    const wasLost = this.#quietTicks >= LOST_TICKS && this.#listener;
    const hasGap = message.number > this.#next;
    [this.#next, this.#quietTicks, this.#isHeard] = [message.number + 1, 0, true];
    if (hasGap || wasLost) this.#miss();
    if (!wasShown) this.#dress();
    if (message.confirm) this.#send({ kind: "confirm", size: message.confirm });
    const piece = data && new Uint8Array(data.buffer ?? data, data.byteOffset, data.byteLength);
    if (message.kind === "runtime") this.#runtime.add(message, piece);
    else if (message.kind === "packet") this.#takePiece(message, piece);
    else if (message.kind === "pong") this.#takePong(message);
    else if (message.kind === "stopped") this.#miss();
    else if (message.kind === "gone") this.#giveUp(GONE);
  }

  #takePiece(message, piece) {
    if (message.whole && message.start === 0) {
      [this.#packets, this.#waitingBytes, this.#fragment] = [[], -message.size, message.fragment];
    }
    this.#packet = this.#packets && grow(this.#packet, message, piece);
    if (!this.#packet?.isWhole) return;
    const { bytes } = this.#packet;
    this.#packet = null;
    this.#outdatePicture();
    if (this.#listener) return this.#listener.onPacket(bytes);
    this.#packets.push(bytes);
    if ((this.#waitingBytes += bytes.length) > MOST_WAITING_BYTES) this.#miss();
    this.#place();
  }

  #miss() {
    if (this.#packets && this.#outputs.size) this.ping();
    this.#packet = this.#packets = null;
  }

  #takePong({ hasPicture }) {
    [this.#awaitsPong, this.#hasPicture] = [false, hasPicture];
    const runtime = this.#runtime;
    if (!runtime.isComplete && [null, this].includes(runtime.askedBy)) {
      runtime.askedBy = this;
      this.#send({ kind: "runtime" });
    }
    if (!this.#packets && (this.#player || this.#isInSight)) this.#send({ kind: "scene" });
  }

  #giveUp(trouble) {
    this.#trouble = trouble;
    this.#listener?.onLost(trouble);
    this.#dress();
  }

  #dropPlayer() {
    this.#player?.dispose();
    this.#player = this.#listener = this.#packets = null;
    this.#dress();
  }

  async #place() {
    if (this.#isInSight && !this.#outputs.get(this.#holder.parentNode)) {
      [...this.#outputs].find(([, isInSight]) => isInSight)[0].append(this.#holder);
    }
    if (this.#player) this.#player.isInSight = this.#isInSight;
    if (this.#player || !this.#isInSight) return;
    if (!this.#packets) this.ping();
    const started = await this.#startRuntime();
    if (started && this.#isInSight && this.#play(started)) this.#player.isInSight = true;
  }

  #startRuntime() {
    const fail = (error) => this.#giveUp(`The scene cannot be shown: ${error.message}`);
    return this.#runtime.start().catch(fail);
  }

  /** Returns whether it has made a player. */
  #play({ python, InlinePlayer }) {
    if (this.#player || !this.#packets?.length) return false;
    const channel = {
      open: (listener) => {
        if (this.#player !== player) return;
        this.#listener = listener;
        for (const bytes of this.#packets?.splice(0) ?? []) listener.onPacket(bytes);
        if (this.#quietTicks >= LOST_TICKS) listener.onLost(LOST);
      },
      send: (text) => {
        if (text.startsWith('["camera"')) this.#outdatePicture();
        this.#send({ kind: "event", text });
      },
      close: () => {},
    };
    this.#holder.replaceChildren();
    const address = this.#fragment && `#${this.#fragment}`;
    const player = (this.#player = new InlinePlayer(this.#holder, { address, python, channel }));
    this.#dress();
    return true;
  }

  #outdatePicture() {
    this.#staleTicks ??= 0;
    this.#isAtRest = false;
  }

  /** One at a time, since a busy kernel would let them pile up. */
  async #keepPicture() {
    const isDue = this.#staleTicks !== null && this.#hasPicture !== null && !this.#awaitsPong;
    if (!isDue || !this.#player || this.#isPosing) return;
    [this.#staleTicks, this.#isPosing] = [null, true];
    const url = await this.#player.picture();
    this.#isPosing = false;
    if (!url) return;
    this.#send({ kind: "picture", url });
    this.ping();
  }

  /** After "Run all", most views have never been in sight. */
  async #drawOffScreen() {
    const runtime = this.#runtime;
    if (this.#player || this.#awaitsPong || !this.#packets?.length) return;
    if (runtime.isDrawingOffScreen || !runtime.isComplete) return;
    runtime.isDrawingOffScreen = true;
    const started = await this.#startRuntime();
    if (started && !this.#isInSight && this.#play(started)) await this.#keepPicture();
    runtime.isDrawingOffScreen = false;
  }

  /** A live view takes the place of its saved picture. Any other leaves that, and adds a reason. */
  #dress() {
    const isSaved = !this.#isHeard && document.querySelector(`img.${this.#name}`);
    const trouble = this.#trouble || (this.#quietTicks >= LOST_TICKS && !isSaved ? LOST : "");
    const isLive = this.#player || (this.#isHeard && !trouble);
    const hidden = `.${this.#name}, .jp-OutputArea-child:has(> * > .${this.#name})`;
    for (const { style, firstChild } of this.#outputs.keys()) {
      style.height = isLive ? style.height || `${HEIGHT_PX}px` : "";
      style.resize = isLive ? "vertical" : "";
      firstChild.textContent = isLive ? `${hidden} { display: none !important }` : "";
    }
    if (this.#player) return;
    const note = Object.assign(document.createElement("p"), { textContent: trouble || STARTING });
    note.style.cssText = "margin: 0; padding: 1em; font: 13px system-ui; opacity: 0.7";
    this.#holder.replaceChildren(...(isLive || trouble ? [note] : []));
  }
}

export default () => {
  let link;
  return {
    initialize({ model }) {
      link = Link.for(model);
      return link.attach(model);
    },
    render: ({ el }) => link.render(el),
  };
};
