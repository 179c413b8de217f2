import type { Track } from "../timelineapi";

export const rowHeight = 20;
export const trackPadding = 3;
const headingHeight = rowHeight + 2 * trackPadding;
const counterHeight = 34;
/** A collapsed group with more streams shows no work, as it could show only a part. */
const mostOverlaid = 32;
/** Of more processes with kernels, all but the first start collapsed, so that they can be compared. */
const mostOpen = 3;

/** A group's heading, or a track. */
export interface Line {
  key: string;
  name: string;
  /** The headings that it is under. */
  within: string[];
  top: number;
  height: number;
  track?: Track;
  /** The tracks that are drawn on it. A collapsed heading has its group's kernels, laid over each other in one row. */
  shows: string[];
}

const groupKey = (track: Track, depth: number): string => JSON.stringify(track.group.slice(0, depth + 1));

/** Stacks tracks under their headings. */
export class Lines {
  tracks: Track[] = [];
  height = 0;
  private lines: Line[] = [];
  private byTrack = new Map<string, Line>();
  private readonly collapsed = new Set<string>();
  private readonly processes = new Set<string>();

  arrange(tracks = this.tracks): void {
    this.collapseNewProcesses(tracks);
    this.tracks = tracks;
    this.lines = [];
    this.byTrack = new Map();
    this.height = 0;
    let previous: string[] = [];
    for (const track of tracks) {
      const keys = track.group.map((_, depth) => groupKey(track, depth));
      const open = keys.every((key, depth) => {
        if (key !== previous[depth]) this.add(key, track.group[depth]!, track.group.slice(0, depth), headingHeight);
        return !this.collapsed.has(key);
      });
      previous = keys;
      if (!open) {
        if (track.kind === "kernels") this.lines.at(-1)!.shows.push(track.id);
        continue;
      }
      const height = track.kind === "counter" ? counterHeight : Math.max(track.rows, 1) * rowHeight + 2 * trackPadding;
      this.add(track.id, track.name, track.group, height, track);
    }
    for (const line of this.lines) {
      if (line.shows.length > mostOverlaid) line.shows = [];
      for (const id of line.shows) this.byTrack.set(id, line);
    }
  }

  /** Nothing for a track that is hidden. */
  of(track: string): Line | undefined {
    return this.byTrack.get(track);
  }

  /** The tracks of events that are not hidden. */
  open(): Track[] {
    return this.tracks.filter((track) => track.kind !== "counter" && this.byTrack.has(track.id));
  }

  between(top: number, bottom: number): Line[] {
    return this.lines.slice(this.indexAt(top), this.indexAt(bottom) + 1);
  }

  at(y: number): Line | undefined {
    return this.lines[this.indexAt(y)];
  }

  get allCollapsed(): boolean {
    return this.lines.every((line) => line.within.length === 0 && (line.track || this.collapsed.has(line.key)));
  }

  isCollapsed(key: string): boolean {
    return this.collapsed.has(key);
  }

  toggle(key: string): void {
    if (!this.collapsed.delete(key)) this.collapsed.add(key);
    this.arrange();
  }

  toggleAll(): void {
    if (this.allCollapsed) this.collapsed.clear();
    else for (const track of this.tracks) this.collapsed.add(groupKey(track, 0));
    this.arrange();
  }

  /** Opens the groups around a hidden track. */
  uncover(id: string): Line | undefined {
    const track = this.byTrack.has(id) ? undefined : this.tracks.find((t) => t.id === id);
    if (track) {
      track.group.forEach((_, depth) => this.collapsed.delete(groupKey(track, depth)));
      this.arrange();
    }
    return this.of(id);
  }

  private collapseNewProcesses(tracks: Track[]): void {
    const keys = [...new Set(tracks.filter((track) => track.kind === "kernels").map((track) => groupKey(track, 0)))];
    if (keys.length <= mostOpen) return;
    for (const key of keys.slice(1)) {
      if (!this.processes.has(key)) this.collapsed.add(key);
      this.processes.add(key);
    }
  }

  private add(key: string, name: string, within: string[], height: number, track?: Track): void {
    this.lines.push({ key, name, within, top: this.height, height, track, shows: track ? [track.id] : [] });
    this.height += height;
  }

  private indexAt(y: number): number {
    return firstWhere(this.lines.length, (i) => this.lines[i]!.top + this.lines[i]!.height > y);
  }
}

export const rowTop = (line: Line, row: number): number => line.top + trackPadding + (line.track ? row * rowHeight : 0);

/** The first index from which on the test holds, or the length. */
export function firstWhere(length: number, test: (index: number) => boolean): number {
  let low = 0;
  for (let high = length; low < high; ) {
    const mid = (low + high) >>> 1;
    if (test(mid)) high = mid;
    else low = mid + 1;
  }
  return low;
}
