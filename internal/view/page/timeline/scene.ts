import type { Arrow, Details, Place, Span } from "../timelineapi";
import type { TrackPicture } from "./entries";
import { type Line, Lines } from "./lines";
import { Viewport } from "./viewport";

/** All that a frame is drawn from. */
export class Scene {
  readonly view = new Viewport();
  readonly lines = new Lines();
  /** Which part of the lines is on the screen, in CSS pixels. */
  scrollTop = 0;
  height = 0;
  /** The last answers, which may be for an earlier view. */
  pictures = new Map<string, TrackPicture>();
  arrows: Arrow[] = [];
  /** GPU work over the whole run, for the strip. */
  activity: Float32Array = new Float32Array();
  selected: Details | undefined;
  span: Span | undefined;
  search = "";
  pointerX: number | undefined;

  /** Whether an event's links lead to its work, and not to its launch. */
  launches(place: Place): boolean {
    const kind = this.lines.tracks.find((track) => track.id === place.track)?.kind;
    return kind === "calls" || kind === "ranges";
  }

  visible(margin = 0): Line[] {
    return this.lines.between(this.scrollTop - margin, this.scrollTop + this.height + margin);
  }

  picturesOn(line: Line): TrackPicture[] {
    return line.shows.flatMap((id) => this.pictures.get(id) ?? []);
  }

  visibleTracks(margin = 0): string[] {
    return this.visible(margin).flatMap((line) => line.shows);
  }
}
