// Passes the canvas's events to Python, which decides what they do.
import { drawn, layerOfShapes } from "./shapes.js";
import { createTooltip } from "./tooltip.js";

const PIXELS_PER_WHEEL_UNIT = [1, 16, 400]; // By deltaMode: pixels, lines, pages.
const PINCH_GAIN = 8; // A touchpad's pinch arrives as a wheel with Ctrl, in small steps.
const PX_PER_NOTCH = 100;
const TAKES_NO_LETTERS = "button, summary, [type=checkbox], [type=range]";
const HINT = "Click the scene, or hold Ctrl, to zoom";

/** Returns a function to call after each frame that is drawn. */
export function listen(player, { ownsPage, signal }) {
  const { canvas } = player.stage;
  const on = (target, type, listener) =>
    target.addEventListener(type, listener, { signal, passive: false });
  // Within someone else's page, the wheel and a vertical swipe are for scrolling that.
  const isGuest = !ownsPage || window.top !== window;
  player.stage.root.classList.toggle("mm-guest", isGuest);
  let clicked = false;
  let isHolding = false; // An instance, a handle or a tool has the drag.
  let swipe = null; // Where a single finger came down, until it has gone sideways.
  const send = (name, ...values) => player.call(`input.${name}`, ...values);
  const hasTool = () => !["", "look", undefined].includes(player.stage.root.dataset.tool);
  const tooltip = createTooltip(player.stage.element);
  const showTooltip = (event) => tooltip.show(send("tooltip"), event?.pointerType === "touch");
  let handles = null; // Of a clicked instance, while it has them.
  let handlesJson = "";
  const showHandles = () => {
    const json = send("handles") ?? "";
    if (json === handlesJson) return;
    handlesJson = json;
    handles?.remove();
    handles = json ? layerOfShapes() : null;
    if (!handles) return;
    handles.append(...JSON.parse(json).map(drawn));
    player.stage.element.querySelector(".mm-output").before(handles);
  };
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
        player.stage.element.style.cursor = send("hover", ...hoverAt) ?? "";
        hoverAt = null;
        showTooltip();
      });
    }
    hoverAt = point;
  };

  on(canvas, "pointerdown", (event) => {
    if (event.isTrusted) canvas.setPointerCapture(event.pointerId);
    if (event.button === 1) event.preventDefault(); // It would start the browser's autoscroll.
    const pans = event.button !== 0 || event.shiftKey || event.ctrlKey || event.metaKey;
    clicked = true;
    const modifier = event.shiftKey ? "shift" : pans ? "camera" : event.altKey ? "alt" : "";
    isHolding = send("press", event.pointerId, ...at(event), pans, event.button ? "camera" : modifier);
    const mayScroll = isGuest && !hasTool() && !isHolding && event.pointerType === "touch";
    swipe = mayScroll && event.isPrimary ? at(event) : null;
  });
  on(canvas, "pointermove", (event) => {
    if (swipe) {
      const [across, down] = at(event).map((px, axis) => Math.abs(px - swipe[axis]));
      if (across <= down) return; // The browser is about to take it over.
      swipe = null;
    }
    if (!event.buttons && event.pointerType !== "touch") return hover(at(event));
    // A busy page gets several moves as one, which would cut a lasso's corners.
    const steps = hasTool() ? event.getCoalescedEvents?.() : null;
    for (const step of steps?.length ? steps : [event]) send("move", event.pointerId, ...at(step));
  });
  on(canvas, "pointerup", (event) => send("release", event.pointerId, ...at(event), false));
  on(canvas, "pointercancel", (event) => send("release", event.pointerId, 0, 0, true));
  on(canvas, "pointerleave", (event) => {
    clicked = false;
    if (event.pointerType !== "touch") hover([-1, -1]); // A finger leaves after every tap.
  });
  on(canvas, "touchmove", (event) => {
    // A quick stroke of a tool would end in a fling, which swallows the next tap.
    const isOurs = event.targetTouches.length > 1 || hasTool() || isHolding;
    if (isOurs && event.cancelable) event.preventDefault();
  });
  on(canvas, "dblclick", (event) => send("double_click", ...at(event)));
  on(canvas, "contextmenu", (event) => event.preventDefault());
  on(canvas, "wheel", (event) => {
    if (isGuest && !(clicked || event.ctrlKey || event.metaKey)) return player.stage.hint(HINT);
    event.preventDefault();
    const px = event.deltaY * PIXELS_PER_WHEEL_UNIT[event.deltaMode];
    const pinchPx = Math.min(PINCH_GAIN * Math.abs(px), Math.max(Math.abs(px), PX_PER_NOTCH));
    send("wheel", event.ctrlKey ? Math.sign(px) * pinchPx : px, ...at(event));
  });

  // On a page of its own, keys work before anything has been clicked.
  const keyboard = ownsPage ? window : canvas;
  on(keyboard, "keydown", (event) => {
    const { target, key } = event;
    const isLetterOnButton = /^\S$/.test(key) && target.matches?.(TAKES_NO_LETTERS);
    const forScene = target === canvas || target === document.body || isLetterOnButton;
    if (!forScene || event.ctrlKey || event.metaKey || event.altKey || event.key === "Tab") return;
    if (send("key_down", event.key, event.code, event.shiftKey, event.repeat)) {
      event.preventDefault();
    }
  });
  on(keyboard, "keyup", (event) => send("key_up", event.key, event.code));
  on(keyboard, "blur", () => send("release_all"));

  // After the listeners above, which have told Python.
  for (const type of ["pointerdown", "pointerup", "dblclick", "wheel"]) on(canvas, type, showTooltip);
  on(keyboard, "keydown", showTooltip);
  on(canvas, "blur", () => tooltip.show(""));
  on(canvas, "pointerup", showHandles);
  on(keyboard, "keydown", showHandles);
  return () => {
    if (tooltip.isShown()) tooltip.show(send("refresh_tooltip"));
    if (handles) showHandles();
  };
}
