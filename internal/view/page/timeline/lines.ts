import type { Track } from "../timelineapi";

export const rowHeight = 20;
export const trackPadding = 3;
const headingHeight = 24;
const counterHeight = 40;

/** A group's heading, or a track. */
export interface Line {
  key: string;
  name: string;
  depth: number;
  top: number;
  height: number;
  track?: Track;
}

const groupKey = (track: Track, depth: number): string => JSON.stringify(track.group.slice(0, depth + 1));

/** Stacks tracks under their headings. */
export class Lines {
  tracks: Track[] = [];
  height = 0;
  private lines: Line[] = [];
  private byTrack = new Map<string, Line>();
  private readonly collapsed = new Set<string>();

  arrange(tracks = this.tracks): void {
    this.tracks = tracks;
    this.lines = [];
    this.byTrack = new Map();
    this.height = 0;
    let previous: string[] = [];
    for (const track of tracks) {
      const keys = track.group.map((_, depth) => groupKey(track, depth));
      const open = keys.every((key, depth) => {
        if (key !== previous[depth]) this.add(key, track.group[depth]!, depth, headingHeight);
        return !this.collapsed.has(key);
      });
      previous = keys;
      if (!open) continue;
      const height = track.kind === "counter" ? counterHeight : Math.max(track.rows, 1) * rowHeight + 2 * trackPadding;
      this.byTrack.set(track.id, this.add(track.id, track.name, keys.length, height, track));
    }
  }

  /** Nothing for a track in a collapsed group. */
  of(track: string): Line | undefined {
    return this.byTrack.get(track);
  }

  /** The tracks of events that are in no collapsed group. */
  open(): Track[] {
    return this.tracks.filter((track) => track.kind !== "counter" && this.byTrack.has(track.id));
  }

  between(top: number, bottom: number): Line[] {
    return this.lines.slice(this.indexAt(top), this.indexAt(bottom) + 1);
  }

  at(y: number): Line | undefined {
    return this.lines[this.indexAt(y)];
  }

  isCollapsed(key: string): boolean {
    return this.collapsed.has(key);
  }

  toggle(key: string): void {
    if (!this.collapsed.delete(key)) this.collapsed.add(key);
    this.arrange();
  }

  toggleAll(): void {
    if (this.collapsed.size > 0) this.collapsed.clear();
    else for (const track of this.tracks) this.collapsed.add(groupKey(track, 0));
    this.arrange();
  }

  /** Opens the groups around a track. */
  uncover(id: string): Line | undefined {
    const track = this.byTrack.has(id) ? undefined : this.tracks.find((t) => t.id === id);
    if (track) {
      track.group.forEach((_, depth) => this.collapsed.delete(groupKey(track, depth)));
      this.arrange();
    }
    return this.of(id);
  }

  private add(key: string, name: string, depth: number, height: number, track?: Track): Line {
    const line: Line = { key, name, depth, top: this.height, height, ...(track && { track }) };
    this.lines.push(line);
    this.height += height;
    return line;
  }

  private indexAt(y: number): number {
    return firstWhere(this.lines.length, (i) => this.lines[i]!.top + this.lines[i]!.height > y);
  }
}

export const rowTop = (line: Line, row: number): number => line.top + trackPadding + row * rowHeight;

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
