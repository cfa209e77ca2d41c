// The channel to a process that serves this page. It reconnects by itself.
const [FIRST_RETRY_MS, LONGEST_RETRY_MS] = [250, 5000];
const LOST = "Python has ended, or is out of reach. This is the last picture that it sent.";

export function socketChannel(base) {
  const url = new URL("watch", base);
  url.protocol = url.protocol.replace("http", "ws");
  let socket = null;
  let timer = 0;
  let delayMs = FIRST_RETRY_MS;
  return {
    open(listener) {
      socket = new WebSocket(url);
      socket.binaryType = "arraybuffer";
      socket.onopen = () => (delayMs = FIRST_RETRY_MS);
      socket.onmessage = ({ data }) => listener.onPacket(new Uint8Array(data));
      socket.onclose = () => {
        listener.onLost(LOST);
        timer = setTimeout(() => this.open(listener), delayMs);
        delayMs = Math.min(2 * delayMs, LONGEST_RETRY_MS);
      };
    },
    send(text) {
      if (socket?.readyState === WebSocket.OPEN) socket.send(text);
    },
    close() {
      clearTimeout(timer);
      if (socket) socket.onclose = socket.onmessage = null;
      socket?.close();
    },
  };
}
