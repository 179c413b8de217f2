// Finds the event that a click or an arrow key leads to.
import type { Place, Ref, Span, TimelineSource } from "../timelineapi";
import { distance, type Entry, entriesOf, isGap, nearest } from "./entries";
import type { Scene } from "./scene";
import { clamp, middle } from "./viewport";

export type Target = Ref & { slack: number };

const width = 1000;
const tracksAtOnce = 16;

async function eventsIn(source: TimelineSource, span: Span, tracks: string[]): Promise<Map<string, Entry[]>> {
  const view = await source.view({ ...span, width, tracks }, new AbortController().signal);
  return new Map(view.tracks.map((track) => [track.id, entriesOf(track.slices).filter((entry) => !isGap(entry))]));
}

/** The next event of a row. It looks close by first, as a wide view merges neighbours. */
export async function along(source: TimelineSource, scene: Scene, place: Place, step: 1 | -1): Promise<Target | undefined> {
  const { track, row } = place;
  const room = step > 0 ? scene.view.duration - place.to : place.from;
  for (let reach = width; room > 0; reach *= 100) {
    const span = step > 0 ? { from: place.to, to: place.to + reach } : { from: Math.max(place.from - reach, 0), to: place.from };
    const events = (await eventsIn(source, span, [track])).get(track) ?? [];
    const beyond = events.filter((e) => e.row === row && (step > 0 ? e.to > place.to : e.from < place.from));
    const next = nearest(beyond, middle(place));
    if (next?.count === 1) return { track, row, time: middle(next), slack: 0 };
    if (next) return { track, row, time: step > 0 ? Math.max(next.from, place.to) : Math.min(next.to, place.from) - 1, slack: 1 };
    if (reach >= room) break;
  }
  return undefined;
}

/** The nearest event in view in the next row that has one. Without a place, it starts at the top of the screen. */
export async function across(source: TimelineSource, scene: Scene, place: Place | undefined, step: 1 | -1): Promise<Target | undefined> {
  const { view, lines } = scene;
  const ids = lines.open().map((track) => track.id);
  if (step < 0) ids.reverse();
  const first = place ? ids.indexOf(place.track) : ids.findIndex((id) => lines.of(id)!.top >= scene.scrollTop);
  const time = place ? clamp(middle(place), view.from, view.to) : middle(view);
  for (let i = Math.max(first, 0); i < ids.length; i += tracksAtOnce) {
    const batch = ids.slice(i, i + tracksAtOnce);
    const byTrack = await eventsIn(source, view.whole, batch);
    for (const track of batch) {
      const events = (byTrack.get(track) ?? []).filter((e) => track !== place?.track || (e.row - place.row) * step > 0);
      const row = step * events.reduce((least, e) => Math.min(least, e.row * step), Infinity);
      const next = nearest(events.filter((e) => e.row === row), time);
      if (next) return pick(source, track, next);
    }
  }
  return undefined;
}

/** Names an entry's event. Of many, it looks closer until it has a marked one, or a long one. */
export async function pick(source: TimelineSource, track: string, entry: Entry): Promise<Target> {
  while (entry.count > 1) {
    const outer = entry;
    const merit = (e: Entry) => ((e.flags & outer.flags) !== 0 ? Infinity : 0) + ((e.to - e.from) * e.density) / e.count;
    const events = (await eventsIn(source, { from: outer.from, to: Math.max(outer.to, outer.from + 1) }, [track])).get(track) ?? [];
    const inside = events.filter((e) => e.row === outer.row && e.count < outer.count && distance(outer, middle(e)) === 0);
    if (inside.length === 0) break;
    entry = inside.reduce((best, e) => (merit(e) > merit(best) ? e : best));
  }
  return { track, row: entry.row, time: middle(entry), slack: entry.count > 1 ? entry.to - entry.from : 0 };
}
