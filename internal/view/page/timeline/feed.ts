import type { TimelineSource, ViewRequest } from "../timelineapi";
import { picturesOf } from "./entries";
import { activityOf } from "./ruler";
import type { Scene } from "./scene";

/** Tracks this many pixels off the screen are fetched too, so that scrolling finds them drawn. */
const overscan = 120;
const stripBins = 400;
const stripTracks = 16;

/** Keeps one request in flight, and then asks for what is wanted by that time. */
class Latest {
  private asked = "";
  private wanted: ViewRequest | undefined;
  busy = false;

  constructor(
    private readonly load: (request: ViewRequest) => Promise<void>,
    private readonly done: (error?: unknown) => void,
  ) {}

  want(request: ViewRequest): void {
    this.wanted = request;
    if (!this.busy) void this.run();
  }

  forget(): void {
    this.asked = "";
  }

  private async run(): Promise<void> {
    this.busy = true;
    while (this.wanted && this.asked !== JSON.stringify(this.wanted)) {
      this.asked = JSON.stringify(this.wanted);
      await this.load(this.wanted).then(() => this.done(), this.done);
    }
    this.busy = false;
  }
}

/** Keeps the scene's pictures, arrows and strip up with its view. */
export class Feed {
  private readonly pictures: Latest;
  private readonly arrows: Latest;
  private readonly strip: Latest;

  constructor(
    private readonly scene: Scene,
    source: TimelineSource,
    done: (error?: unknown) => void,
  ) {
    // Nothing is aborted: an answer for the view of a moment ago is still worth drawing.
    const { signal } = new AbortController();
    this.pictures = new Latest(async (request) => {
      scene.pictures = picturesOf(await source.view(request, signal));
    }, done);
    this.arrows = new Latest(async (request) => {
      scene.arrows = await source.arrows(request, signal);
    }, done);
    this.strip = new Latest(async (request) => {
      scene.activity = activityOf(picturesOf(await source.view(request, signal)).values(), request.to, stripBins);
    }, done);
  }

  get settled(): boolean {
    return !this.pictures.busy && !this.arrows.busy;
  }

  update(): void {
    const { view } = this.scene;
    const request = { ...view.whole, width: Math.round(view.width), tracks: this.scene.visibleTracks(overscan) };
    if (request.tracks.length === 0) return;
    this.pictures.want(request);
    this.arrows.want(request);
  }

  /** Asks again, as more has been indexed. */
  refresh(): void {
    for (const latest of [this.pictures, this.arrows, this.strip]) latest.forget();
    const events = this.scene.lines.tracks.filter((track) => track.kind !== "counter");
    const work = events.filter((track) => track.kind === "kernels" || track.kind === "copies");
    const tracks = (work.length > 0 ? work : events).slice(0, stripTracks).map((track) => track.id);
    if (tracks.length > 0) this.strip.want({ from: 0, to: this.scene.view.duration, width: stripBins, tracks });
  }
}
