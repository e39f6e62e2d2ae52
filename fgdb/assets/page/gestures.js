
// Turns the pointers and the wheel over a view into clicks, drags and zooms.

// A pointer that moves fewer pixels than this makes a click, not a drag.
const MIN_DRAG_DISTANCE = 4;

class Gestures {
  constructor(view) {
    this.view = view;
    // This has the last place of each finger or button that is down.
    this.pointers = new Map();
    this.pressedNode = null;
    this.hasMoved = false;

    const { svg } = view;
    svg.onpointerdown = (event) => this.press(event);
    svg.onpointermove = (event) => this.move(event);
    svg.onpointerup = (event) => this.release(event);
    svg.onpointercancel = (event) => this.pointers.delete(event.pointerId);
    svg.addEventListener("wheel", (event) => this.turnWheel(event), { passive: false });
  }

  /** Gives the event's place in pixels from the view's top left corner. */
  placeOf(event) {
    const { left, top } = this.view.viewport;
    return { x: event.clientX - left, y: event.clientY - top };
  }

  press(event) {
    const isMainButton = event.button === 0;
    if (!isMainButton) return;
    const place = this.placeOf(event);
    const isFirst = this.pointers.size === 0;
    this.pressedNode = isFirst ? this.view.nodeAt(place) : null;
    this.hasMoved = !isFirst;
    this.pointers.set(event.pointerId, place);
    this.view.svg.setPointerCapture(event.pointerId);
  }

  /** A mouse moves the node on which it started, or else pans. A finger pans, and two pinch. */
  move(event) {
    const from = this.pointers.get(event.pointerId);
    if (!from) return;
    const to = this.placeOf(event);
    if (!this.hasMoved && distance(from, to) < MIN_DRAG_DISTANCE) return;
    this.hasMoved = true;
    const other = [...this.pointers.values()].find((place) => place !== from);
    this.pointers.set(event.pointerId, to);
    if (other) {
      const factor = Math.max(1, distance(other, to)) / Math.max(1, distance(other, from));
      this.view.zoom(factor, other);
    } else {
      const node = event.pointerType === "touch" ? null : this.pressedNode;
      this.view.shift(to.x - from.x, to.y - from.y, node);
    }
  }

  release(event) {
    const wasDown = this.pointers.delete(event.pointerId);
    if (wasDown && !this.hasMoved) {
      this.view.app.pick(this.pressedNode?.item ?? null);
    }
  }

  turnWheel(event) {
    event.preventDefault();
    const speed = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 0.0018 : 0.05;
    this.view.zoom(Math.exp(-event.deltaY * speed), this.placeOf(event));
  }
}
