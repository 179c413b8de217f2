import { button, el } from "../dom";
import type { Place, Track } from "../timelineapi";
import { rowHeight, rowTop } from "./lines";
import { Names } from "./names";
import { drawHead, headHeight } from "./ruler";
import type { Scene } from "./scene";
import { Surface, themeOf } from "./surface";
import { drawTracks } from "./tracks";

/** The canvases and names, in a box that scrolls. */
export class Stage {
  readonly head = el("canvas", { id: "timeline-ruler", role: "img", "aria-label": "The view's place in the run, and its times" });
  readonly canvas = el("canvas", { id: "timeline-canvas", role: "img", "aria-label": "Events over time" });
  /** Says why there are no tracks. */
  readonly empty = el("p", { id: "timeline-empty", class: "tl-empty", role: "status", hidden: true });
  readonly scroller: HTMLElement;
  readonly element: HTMLElement;
  private readonly names: Names;
  private readonly foldAll: HTMLElement;
  private readonly content: HTMLElement;
  /** The headings that have scrolled off the screen. */
  private readonly trail = el("span", { class: "tl-trail" });

  constructor(private readonly scene: Scene, changed: () => void) {
    const { lines } = scene;
    this.names = new Names(scene, (key) => {
      lines.toggle(key);
      changed();
    });
    this.foldAll = button({ id: "timeline-fold", class: "tl-link" }, () => {
      lines.toggleAll();
      changed();
    });
    this.content = el("div", { class: "tl-content" }, this.names.element, this.canvas);
    this.scroller = el("div", { id: "timeline-tracks", class: "tl-scroller", tabindex: 0, role: "application", "aria-label": "Tracks. Press ? for the keys." }, this.content);
    this.element = el("div", { class: "tl-stage" }, el("div", { class: "tl-head" }, el("div", { class: "tl-corner" }, this.foldAll, this.trail), this.head), this.scroller, this.empty);
    this.scroller.addEventListener("scroll", changed);
  }

  /** Keeps the top of the screen where it is, when tracks above it grow. */
  arrange(tracks: Track[]): void {
    const { lines } = this.scene;
    const topOf = (track: string | undefined) => lines.of(track ?? "")?.top ?? 0;
    const held = this.topTrack;
    const before = topOf(held);
    lines.arrange(tracks);
    this.measure();
    if (topOf(held) !== before) this.scroller.scrollTop += topOf(held) - before;
  }

  /** Takes the sizes into the scene, and says whether there is anything to draw on. */
  measure(): boolean {
    const { scene, scroller } = this;
    this.content.style.height = `${scene.lines.height}px`;
    const width = scroller.clientWidth - this.names.element.offsetWidth;
    if (width <= 0 || scroller.clientHeight <= 0) return false;
    scene.view.width = width;
    scene.height = scroller.clientHeight;
    scene.scrollTop = scroller.scrollTop;
    return true;
  }

  draw(): void {
    const { scene } = this;
    const theme = themeOf(this.element);
    const visible = scene.visible();
    this.names.show(visible);
    this.foldAll.textContent = scene.lines.allCollapsed ? "Expand all" : "Collapse all";
    this.foldAll.hidden = visible.length === 0;
    this.trail.textContent = this.trail.title = visible[0]?.within.join(" › ") ?? "";
    drawHead(new Surface(this.head, scene.view.width, headHeight, theme), scene);
    drawTracks(new Surface(this.canvas, scene.view.width, scene.height, theme), scene);
  }

  /** Nothing while the stage is not scrolled. */
  get topTrack(): string | undefined {
    return this.scene.scrollTop > 0 ? this.scene.visibleTracks()[0] : undefined;
  }

  scrollTo(track: string | undefined): void {
    const top = track === undefined ? 0 : this.scene.lines.uncover(track)?.top;
    this.measure();
    if (top !== undefined) this.scroller.scrollTop = top;
  }

  /** Scrolls only if the place's row is off the screen. */
  reach(place: Place): void {
    const line = this.scene.lines.uncover(place.track);
    if (!line || !this.measure()) return;
    const { scrollTop, height } = this.scene;
    const top = rowTop(line, place.row);
    if (top < scrollTop || top + rowHeight > scrollTop + height) this.scroller.scrollTop = top - height / 2;
  }
}
