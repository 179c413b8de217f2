// What the mouse, the wheel and fingers do.
import type { Span } from "../timelineapi";
import { stripHeight } from "./ruler";
import type { Scene } from "./scene";
import type { Point } from "./tooltip";
import { clamp } from "./viewport";

export interface PointerActions {
  moved(): void;
  hover(point: Point | undefined): void;
  click(point: Point): void;
  doubleClick(point: Point): void;
  selectSpan(span: Span): void;
}

interface Drag {
  move(x: number): void;
  drop?(): void;
}

const leastDrag = 4;
const pixelsPerLine = 16;

function pointOf(canvas: HTMLElement, event: MouseEvent): Point {
  const { left, top } = canvas.getBoundingClientRect();
  return { x: event.clientX - left, y: event.clientY - top };
}

function panning({ view }: Scene, start: Point): Drag {
  const held = view.time(start.x);
  return { move: (x) => view.pan(view.x(held) - x) };
}

function selecting(scene: Scene, start: Point, actions: PointerActions): Drag {
  const at = (x: number) => Math.round(scene.view.time(clamp(x, 0, scene.view.width)));
  const held = at(start.x);
  return {
    move(x) {
      scene.span = { from: Math.min(held, at(x)), to: Math.max(held, at(x)) };
    },
    drop: () => scene.span && actions.selectSpan(scene.span),
  };
}

/** On the strip, the view's window is dragged; a drag beside it draws a new one. */
function steering({ view }: Scene, start: Point): Drag {
  const at = (x: number) => clamp(x / view.width, 0, 1) * view.duration;
  const { from, to } = view;
  const held = at(start.x);
  const inWindow = at(start.x + leastDrag) >= from && at(start.x - leastDrag) <= to && view.length < view.duration;
  if (inWindow) return { move: (x) => view.set(from + at(x) - held, to + at(x) - held) };
  return { move: (x) => view.set(Math.min(held, at(x)), Math.max(held, at(x))) };
}

function listen(canvas: HTMLElement, scene: Scene, actions: PointerActions, isHead: boolean): void {
  const { view } = scene;
  const onStrip = (point: Point) => isHead && point.y < stripHeight;
  let press: { start: Point; drag: Drag; dragged: boolean } | undefined;

  canvas.addEventListener("pointerdown", (event) => {
    if (event.button > 1) return;
    const start = pointOf(canvas, event);
    const pans = event.shiftKey || event.button === 1 || event.pointerType === "touch";
    press = { start, dragged: false, drag: onStrip(start) ? steering(scene, start) : pans ? panning(scene, start) : selecting(scene, start, actions) };
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", (event) => {
    const point = pointOf(canvas, event);
    scene.pointerX = onStrip(point) ? undefined : clamp(point.x, 0, view.width);
    if (press && (press.dragged ||= Math.abs(point.x - press.start.x) >= leastDrag)) {
      press.drag.move(point.x);
      actions.moved();
    }
    actions.hover(isHead || press?.dragged ? undefined : point);
  });
  canvas.addEventListener("pointerup", () => {
    if (!press) return;
    const { start, drag, dragged } = press;
    press = undefined;
    if (dragged) drag.drop?.();
    else if (!isHead) actions.click(start);
    else if (onStrip(start)) {
      view.pan(view.x((start.x / view.width) * view.duration) - view.width / 2);
      actions.moved();
    }
  });
  canvas.addEventListener("pointercancel", () => (press = undefined));
  canvas.addEventListener("pointerleave", () => {
    scene.pointerX = undefined;
    actions.hover(undefined);
  });
  if (!isHead) canvas.addEventListener("dblclick", (event) => actions.doubleClick(pointOf(canvas, event)));
  canvas.addEventListener("wheel", (event) => {
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : pixelsPerLine;
    const [dx, dy] = [event.deltaX * unit, event.deltaY * unit];
    // A pinch comes as many small turns of the wheel with Ctrl, and a mouse's notch as one large one.
    if (event.ctrlKey || event.metaKey) view.zoom(Math.exp(clamp(dy, -35, 35) / 100), pointOf(canvas, event).x);
    else if (Math.abs(dx) > Math.abs(dy)) view.pan(dx);
    else if (event.shiftKey) view.pan(dy);
    else return;
    event.preventDefault();
    actions.moved();
  }, { passive: false });
}

export function listenToPointer(head: HTMLElement, tracks: HTMLElement, scene: Scene, actions: PointerActions): void {
  listen(head, scene, actions, true);
  listen(tracks, scene, actions, false);
}
