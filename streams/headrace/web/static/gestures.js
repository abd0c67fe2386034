// Turns the mouse, fingers and keys on an element into panning, zooming and picking.

const KEY_PIXELS = 40;
const DRAG_PIXELS = 4;
const ARROWS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const ZOOM_KEYS = { "+": 0.5, "=": 0.5, "-": -0.5 };

/** Positions are pixels from the element's centre. `zoom` is given a change of level, where 1 doubles. */
export function onGestures(element, { pan, zoom, pick }) {
  const pointers = new Map();
  let dragged = 0;

  function position({ clientX, clientY }) {
    const box = element.getBoundingClientRect();
    return [clientX - box.left - box.width / 2, clientY - box.top - box.height / 2];
  }

  element.onpointerdown = (event) => {
    dragged = 0;
    if (event.button === 0) pointers.set(event.pointerId, position(event));
  };
  element.onpointerup =
    element.onpointercancel =
    element.onpointerleave =
      (event) => pointers.delete(event.pointerId);
  element.onpointermove = (event) => {
    const before = pointers.get(event.pointerId);
    if (!before) return;
    const now = position(event);
    const other = [...pointers.values()].find((one) => one !== before);
    const from = (one) => Math.hypot(now[0] - one[0], now[1] - one[1]);
    pointers.set(event.pointerId, now);
    if ((dragged += from(before)) < DRAG_PIXELS) return;
    element.setPointerCapture(event.pointerId);
    if (other)
      zoom(
        Math.log2((from(other) + 1) / (Math.hypot(before[0] - other[0], before[1] - other[1]) + 1)),
        other,
      );
    else pan(now[0] - before[0], now[1] - before[1]);
  };
  element.onclick = (event) => dragged < DRAG_PIXELS && pick(position(event));
  element.onwheel = (event) => {
    event.preventDefault();
    zoom(-Math.sign(event.deltaY) * Math.min(0.5, Math.abs(event.deltaY) / 200), position(event));
  };
  element.onkeydown = (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (ARROWS[event.key]) pan(...ARROWS[event.key].map((way) => way * KEY_PIXELS));
    else if (ZOOM_KEYS[event.key]) zoom(ZOOM_KEYS[event.key], [0, 0]);
    else if (event.key === "Enter") pick([0, 0]);
    else return;
    event.preventDefault();
  };
}
