// What the keyboard does.
import type { Scene } from "./scene";
import { middle } from "./viewport";

/** By the keys' places, so that they lie under the hand in any layout. */
const motions: Record<string, { zoom: number; pan: number }> = {
  KeyW: { zoom: -1, pan: 0 },
  KeyS: { zoom: 1, pan: 0 },
  KeyA: { zoom: 0, pan: -1 },
  KeyD: { zoom: 0, pan: 1 },
};
const zoomPerMs = 0.004;
const pixelsPerMs = 1.1;
/** Even the shortest tap moves as far as a key that is held this long. */
const tapMs = 90;
const longestFrameMs = 50;

/** Zooms at the pointer; without one, at the selection or the centre. */
function anchor({ view, pointerX, selected, span }: Scene): number {
  const selection = selected ?? span;
  const x = pointerX ?? (selection ? view.x(middle(selection)) : -1);
  return x >= 0 && x <= view.width ? x : view.width / 2;
}

/** Moves the view on every frame while keys are held. */
class Glide {
  private readonly keys = new Map<string, { held: boolean; movedMs: number }>();
  private last = 0;

  constructor(
    private readonly scene: Scene,
    private readonly moved: () => void,
  ) {}

  press(code: string): void {
    if (this.keys.size === 0) {
      this.last = performance.now();
      requestAnimationFrame(() => this.frame());
    }
    const movedMs = Math.min((this.keys.get(code)?.movedMs ?? tapMs) - tapMs, 0);
    this.keys.set(code, { held: true, movedMs });
  }

  /** Without a code, all of them. */
  release(code?: string): void {
    for (const [other, key] of this.keys) if (other === (code ?? other)) key.held = false;
  }

  private frame(): void {
    const now = performance.now();
    const elapsed = Math.min(now - this.last, longestFrameMs);
    this.last = now;
    for (const [code, key] of this.keys) {
      const { zoom, pan } = motions[code]!;
      const ms = key.held ? elapsed : Math.min(elapsed, Math.max(tapMs - key.movedMs, 0));
      if (zoom) this.scene.view.zoom(Math.exp(zoom * zoomPerMs * ms), anchor(this.scene));
      if (pan) this.scene.view.pan(pan * pixelsPerMs * ms);
      key.movedMs += ms;
      if (!key.held && key.movedMs >= tapMs - 1) this.keys.delete(code);
    }
    this.moved();
    if (this.keys.size > 0) requestAnimationFrame(() => this.frame());
  }
}

/** Keys work wherever the focus is, unless the timeline is hidden or they mean something else there. */
export function listenToKeys(root: HTMLElement, scene: Scene, moved: () => void, commands: Record<string, (event: KeyboardEvent) => void>): void {
  const glide = new Glide(scene, moved);
  addEventListener("keydown", (event) => {
    const within = (selector: string) => event.target instanceof Element && event.target.closest(selector) !== null;
    if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey || root.offsetParent === null) return;
    if (within("input, textarea, select, dialog")) return;
    if (event.key === "Enter" && within("button, a, summary")) return;
    if (event.key.startsWith("Arrow") && within(".tl-panel-body")) return;
    const command = commands[event.key.length === 1 ? event.key.toLowerCase() : event.key];
    if (event.code in motions) {
      if (!event.repeat) glide.press(event.code);
    } else if (command) command(event);
    else return;
    event.preventDefault();
  });
  addEventListener("keyup", (event) => glide.release(event.code));
  addEventListener("blur", () => glide.release());
}
