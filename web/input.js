// Passes the canvas's events to Python, which decides what they do.
const PIXELS_PER_WHEEL_UNIT = [1, 16, 400]; // By deltaMode: pixels, lines, pages.
const PINCH_GAIN = 8; // A touchpad's pinch arrives as a wheel with Ctrl, in small steps.

export function listen(player, { ownsPage, signal }) {
  const { canvas } = player.stage;
  const on = (target, type, listener) =>
    target.addEventListener(type, listener, { signal, passive: false });
  const send = (name, ...values) => player.call(`input.${name}`, ...values);
  const at = (event) => {
    const box = canvas.getBoundingClientRect();
    const [scaleX, scaleY] = [canvas.clientWidth / box.width, canvas.clientHeight / box.height];
    return [(event.clientX - box.left) * scaleX, (event.clientY - box.top) * scaleY];
  };

  // Picking is too dear for every pointermove.
  let hoverAt = null;
  const hover = (point) => {
    if (!hoverAt) {
      requestAnimationFrame(() => {
        canvas.style.cursor = send("hover", ...hoverAt) ? "pointer" : "";
        hoverAt = null;
      });
    }
    hoverAt = point;
  };

  on(canvas, "pointerdown", (event) => {
    if (event.isTrusted) canvas.setPointerCapture(event.pointerId);
    if (event.button === 1) event.preventDefault(); // It would start the browser's autoscroll.
    const pans = event.button !== 0 || event.shiftKey || event.ctrlKey || event.metaKey;
    send("press", event.pointerId, ...at(event), pans);
  });
  on(canvas, "pointermove", (event) => {
    if (event.buttons || event.pointerType === "touch") send("move", event.pointerId, ...at(event));
    else hover(at(event));
  });
  on(canvas, "pointerup", (event) => send("release", event.pointerId, ...at(event), false));
  on(canvas, "pointercancel", (event) => send("release", event.pointerId, 0, 0, true));
  on(canvas, "pointerleave", () => hover([-1, -1]));
  on(canvas, "contextmenu", (event) => event.preventDefault());
  on(canvas, "wheel", (event) => {
    event.preventDefault();
    const gain = PIXELS_PER_WHEEL_UNIT[event.deltaMode] * (event.ctrlKey ? PINCH_GAIN : 1);
    send("wheel", event.deltaY * gain);
  });

  // On a page of its own, keys work before anything has been clicked.
  const keyboard = ownsPage ? window : canvas;
  on(keyboard, "keydown", (event) => {
    const forScene = event.target === canvas || event.target === document.body;
    if (!forScene || event.ctrlKey || event.metaKey || event.altKey || event.key === "Tab") return;
    if (send("key_down", event.key, event.code, event.shiftKey, event.repeat)) {
      event.preventDefault();
    }
  });
  on(keyboard, "keyup", (event) => send("key_up", event.key, event.code));
  on(keyboard, "blur", () => send("release_all"));
}
