// Hands another process's packets to app/mirror.py, and asks for more at the pace of the frames.
const [NEEDS_LOAD, ENDED] = [1, 2];
const HIDDEN_MS = 1000; // A hidden page has no frames.
const CAMERA_REPORT_MS = 200;
const ENDED_NOTE = "Python has stopped showing this scene. This is its last picture.";

/**
 * `channel` has `open({onPacket(bytes), onLost(note)})`, `send(text)` and `close()`. After a loss,
 * its next packet is the whole scene. `start` loads the scene for the first time.
 * Call it within a task of the player's. It resolves once the first packet has been drawn.
 */
export function watch(player, channel, start, signal) {
  signal.throwIfAborted(); // Or it would wait for ever, and the player would keep its context.
  const packets = [];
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

  const drain = async (load) => {
    let outcome = 0;
    while (packets.length) outcome |= player.call("receive", packets.shift());
    draining = false;
    if (note) player.setAbsent((note = ""));
    try {
      if (outcome & NEEDS_LOAD) await load();
    } finally {
      askForMore();
      if (outcome & ENDED) lose(ENDED_NOTE);
    }
  };

  player.call("watch", (text) => channel.send(text));
  player.stage.progress("Waiting for Python");
  channel.open({
    onPacket(bytes) {
      packets.push(bytes);
      first.resolve();
      if (!draining) player.attempt(() => drain(() => player.load("reload")));
      draining = true;
    },
    onLost(text) {
      first.reject(new Error("The Python process that showed this scene is out of reach."));
      player.attempt(() => lose(text));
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
    (error) => ((draining = false), Promise.reject(error)),
  );
}
