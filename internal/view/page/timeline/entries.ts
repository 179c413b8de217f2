import { flags, type Slices, type Span, type TrackView, type View } from "../timelineapi";

/** A track's part of an answer, with the names that it refers to. */
export interface TrackPicture extends TrackView, Pick<View, "names" | "labels"> {}

/** One event, many small ones, or a gap. */
export interface Entry extends Span {
  row: number;
  name: number;
  count: number;
  density: number;
  flags: number;
}

export const picturesOf = ({ names, labels, tracks }: View): Map<string, TrackPicture> =>
  new Map(tracks.map((track) => [track.id, { ...track, names, labels }]));

export function entriesOf(slices: Slices | undefined): Entry[] {
  return (slices?.start ?? []).map((from, i) => ({
    from,
    to: slices!.end[i]!,
    row: slices!.row[i]!,
    name: slices!.name[i]!,
    count: slices!.count[i]!,
    density: slices!.density[i]!,
    flags: slices!.flags[i]!,
  }));
}

/** The entries of tracks that share a row. The longest come first, so that they are drawn under the others. */
export function overlaid(pictures: TrackPicture[]): (Entry & { picture: TrackPicture })[] {
  const entries = pictures.flatMap((picture) => entriesOf(picture.slices).map((entry) => Object.assign(entry, { picture })));
  return pictures.length > 1 ? entries.sort((a, b) => b.to - b.from - (a.to - a.from)) : entries;
}

export const isGap = (entry: Entry): boolean => (entry.flags & flags.gap) !== 0;
export const distance = (span: Span, time: number): number => Math.max(span.from - time, time - span.to, 0);

export function nearest<E extends Entry>(entries: E[], time: number): E | undefined {
  let best: E | undefined;
  for (const entry of entries) if (!best || distance(entry, time) < distance(best, time)) best = entry;
  return best;
}
