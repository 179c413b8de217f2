import type { Place, Ref, Span, TimelineSource } from "../timelineapi";
import type { Target } from "./neighbours";
import type { Panel } from "./panel";
import type { Scene } from "./scene";
import { middle } from "./viewport";

/** The middle, as a neighbour may end where the event starts. */
export const targetOf = (place: Place): Target => ({ track: place.track, row: place.row, time: middle(place), slack: 0 });

/** The one event or span that is selected. An answer that a later choice has overtaken is dropped. */
export class Selection {
  /** For the address. It is kept while the event's details are fetched. */
  ref: Ref | undefined;
  private choice = new AbortController();

  constructor(
    private readonly scene: Scene,
    private readonly source: TimelineSource,
    private readonly panel: Panel,
  ) {}

  clear(): void {
    this.choose();
    this.ref = this.scene.selected = this.scene.span = undefined;
    this.panel.hide();
  }

  /** Gives the event's place, if it is now selected. */
  async event(finding: Target | Promise<Target | undefined>): Promise<Place | undefined> {
    const signal = this.choose();
    const target = await finding;
    const details = target && !signal.aborted && (await this.source.details(target));
    if (!details || signal.aborted) return undefined;
    this.ref = { track: details.track, row: details.row, time: middle(details) };
    this.scene.selected = details;
    this.scene.span = undefined;
    this.panel.showDetails(details, this.scene.launches(details));
    return details;
  }

  async span(span: Span): Promise<void> {
    const signal = this.choose();
    const tracks = this.scene.lines.tracks.filter((track) => track.kind !== "counter").map((track) => track.id);
    this.ref = this.scene.selected = undefined;
    this.scene.span = span;
    this.panel.showSpan(span);
    try {
      const statistics = tracks.length > 0 ? await this.source.statistics({ ...span, tracks }, signal) : { rows: [], more: 0 };
      if (!signal.aborted) this.panel.showSpan(span, statistics);
    } catch (error) {
      if (signal.aborted) return;
      this.panel.hide();
      throw error;
    }
  }

  private choose(): AbortSignal {
    this.choice.abort();
    this.choice = new AbortController();
    return this.choice.signal;
  }
}
