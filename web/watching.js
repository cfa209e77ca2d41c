// Hands another process's packets to app/mirror.py, and asks for more at the pace of the frames.
const [NEEDS_LOAD, ENDED, BUSY, CROSSING] = [1, 2, 4, 8];
const SLICE_MS = 80; // Of taking packets, before a frame gets its turn.
const HIDDEN_MS = 1000; // A hidden page has no frames.
const CAMERA_REPORT_MS = 200;
const nextTask = () => new Promise((done) => setTimeout(done));
const ENDED_NOTE = "Python has stopped showing this scene. This is its last picture.";

/**
 * `channel` has `open({onPacket(bytes), onLost(note)})`, `send(text)` and `close()`. After a loss,
 * its next packet is the whole scene. `start` loads the scene for the first time.
 * Call it within a task of the player's. It resolves once the first packet has been drawn.
 */
export function watch(player, channel, start, signal) {
  signal.throwIfAborted(); // Or it would wait for ever, and the player would keep its context.
  const packets = []; // A text among them says why the channel was lost at that point.
  let draining = true; // The caller's task takes the first packet.
  let note = "";
  let first;
  const arrived = new Promise((resolve, reject) => (first = { resolve, reject }));

  const lose = (text) => {
    if (note) return;
    note = text;
    player.call("mirror.lose");
    player.setAbsent(note);
  };

  const askForMore = () => {
    const ask = () => {
      cancelAnimationFrame(frame);
      clearTimeout(timer);
      player.attempt(() => player.call("mirror.ask_for_more"));
    };
    const [frame, timer] = [requestAnimationFrame(ask), setTimeout(ask, HIDDEN_MS)];
  };

  const receive = async (packet) => {
    let outcome = player.call("receive", packet);
    while (outcome & BUSY) {
      await nextTask();
      signal.throwIfAborted();
      outcome = player.call("mirror.go_on");
    }
    if (note) player.setAbsent((note = ""));
    return outcome;
  };

  const drain = async (load) => {
    let [outcome, last, lost] = [0, null, ""];
    const untilMs = performance.now() + SLICE_MS;
    while (packets.length && !lost && (last === null || performance.now() < untilMs)) {
      const packet = packets.shift();
      if (typeof packet === "string") lost = packet;
      else outcome |= last = await receive(packet);
    }
    draining = packets.length > 0;
    if (draining) nextTask().then(drainSoon);
    try {
      if (outcome & NEEDS_LOAD) await load();
    } finally {
      if (last & CROSSING) player.call("mirror.ask_for_more"); // A piece waits for no frame.
      else if (last !== null) askForMore();
      if (outcome & ENDED || lost) lose(outcome & ENDED ? ENDED_NOTE : lost);
    }
  };

  const drainSoon = () => player.attempt(() => drain(() => player.load("reload")));
  const take = (packet) => {
    packets.push(packet);
    if (!draining) drainSoon();
    draining = true;
  };

  player.call("watch", (text) => channel.send(text));
  player.stage.progress("Waiting for Python");
  channel.open({
    onPacket(bytes) {
      take(bytes);
      first.resolve();
    },
    onLost(text) {
      first.reject(new Error("The Python process that showed this scene is out of reach."));
      take(text);
    },
  });
  const reporting = setInterval(() => player.call("mirror.report_camera"), CAMERA_REPORT_MS);
  signal.addEventListener("abort", () => {
    clearInterval(reporting);
    channel.close();
    first.reject(signal.reason);
  }, { once: true });
  return arrived.then(
    () => drain(start),
    (error) => (drainSoon(), Promise.reject(error)),
  );
}
