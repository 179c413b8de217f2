// Answers the timeline's requests from what an exported page stores. The Go side is stored.go.

import { count, duration } from "./units";
import { flags } from "./timelineapi";
import type { Arrow, Counter, Details, Layout, Place, Ref, SearchRequest, SearchResult, Slices, Span, Statistics, Track, View, ViewRequest } from "./timelineapi";

export interface Stored {
  layout: Layout;
  /** Numbers below that stand for a text index this. */
  texts: string[];
  /** The short name for a name. */
  labels: Record<number, number>;
  /** As in the layout. */
  tracks: { slices?: StoredSlices; counter?: Counter }[];
  details: StoredDetails[];
}

/** In order of row and time. Each start counts from the one before, which compresses well. */
interface StoredSlices extends Omit<Slices, "start" | "end"> {
  step: number[];
  length: number[];
}

interface StoredDetails {
  track: number;
  entry: number;
  /** Names and values in turn. */
  fields: number[];
  stack: number[];
  links: Details["links"];
}

/** One event, or many. */
interface Entry extends Place {
  name: number;
  count: number;
  density: number;
  flags: number;
  details?: StoredDetails;
}

const maxArrows = 200;
const maxStatistics = 200;

const length = (span: Span) => span.to - span.from;
const touches = (a: Span, b: Span) => a.from <= b.to && a.to >= b.from;
const isGap = (entry: Entry) => (entry.flags & flags.gap) !== 0;
const placeOf = ({ track, row, from, to }: Place): Place => ({ track, row, from, to });

export class StoredTimeline {
  readonly layout: Layout;
  private readonly tracks = new Map<string, { order: number; kind: Track["kind"]; entries: Entry[]; counter?: Counter }>();

  constructor(private readonly stored: Stored) {
    this.layout = stored.layout;
    const entries = stored.layout.tracks.map(({ id, kind }, order) => {
      const { slices, counter } = stored.tracks[order];
      const entries = slices ? entriesOf(id, slices) : [];
      this.tracks.set(id, { order, kind, entries, counter });
      return entries;
    });
    for (const details of stored.details) entries[details.track][details.entry].details = details;
  }

  private within(track: string, span: Span): Entry[] {
    return this.tracks.get(track)?.entries.filter((entry) => touches(entry, span)) ?? [];
  }

  view(request: ViewRequest): View {
    const view: View = { names: [], labels: [], tracks: [] };
    const numbers = new Map<number, number>();
    const numberOf = (name: number) => {
      if (!numbers.has(name)) {
        numbers.set(name, view.names.length);
        view.names.push(this.stored.texts[name]);
        view.labels.push(this.stored.texts[this.stored.labels[name]]);
      }
      return numbers.get(name)!;
    };
    for (const id of request.tracks) {
      const counter = this.tracks.get(id)?.counter;
      if (counter) {
        view.tracks.push({ id, counter });
        continue;
      }
      const shown = joinSmall(this.within(id, request), length(request) / request.width);
      const column = (key: "from" | "to" | "row" | "count" | "density" | "flags") => shown.map((entry) => entry[key]);
      const name = shown.map((entry) => numberOf(entry.name));
      view.tracks.push({
        id,
        slices: { start: column("from"), end: column("to"), row: column("row"), name, count: column("count"), density: column("density"), flags: column("flags") },
      });
    }
    return view;
  }

  details({ track, row, time, slack }: Ref & { slack: number }): Details | null {
    const near = this.within(track, { from: time - slack, to: time + slack }).filter((entry) => entry.row === row && !isGap(entry));
    const entry = near.findLast((entry) => entry.from <= time && time <= entry.to) ?? near.sort((a, b) => length(b) - length(a))[0];
    if (!entry) return null;
    const { texts } = this.stored;
    const { fields = [], stack = [], links = [] } = entry.details ?? {};
    const details: Details = { ...placeOf(entry), name: texts[entry.name], fields: [], stack: stack.map((text) => texts[text]), links };
    for (let i = 0; i < fields.length; i += 2) details.fields.push({ name: texts[fields[i]], value: texts[fields[i + 1]] });
    if (!entry.details) {
      const value = entry.count > 1 ? `${count(entry.count)} events are joined here, and named after the longest.` : "This event's details were left out.";
      details.fields.push({ name: "Start", value: duration(entry.from) }, { name: "Length", value: duration(length(entry)) }, { name: "In this file", value });
    }
    return details;
  }

  arrows(request: ViewRequest): Arrow[] {
    const arrows: Arrow[] = [];
    for (const { kind, entries } of this.tracks.values()) {
      if (kind !== "kernels" && kind !== "copies") continue;
      for (const work of entries) {
        const call = work.details?.links[0];
        if (!call || !(touches(work, request) || touches(call, request))) continue;
        if (!request.tracks.includes(work.track) && !request.tracks.includes(call.track)) continue;
        if (arrows.push({ from: placeOf(call), to: placeOf(work) }) > maxArrows) return [];
      }
    }
    return arrows;
  }

  search({ text, after, backwards }: SearchRequest): SearchResult {
    const wanted = text.toLowerCase();
    const matching = this.stored.texts.map((name, i) => wanted !== "" && i in this.stored.labels && name.toLowerCase().includes(wanted));
    const orderOf = (track: string) => this.tracks.get(track)?.order ?? -1;
    const compare = (a: Place, b: Place) => (backwards ? -1 : 1) * (a.from - b.from || orderOf(a.track) - orderOf(b.track) || a.row - b.row);
    const start: Place = { ...after, from: after.time, to: after.time };
    let matches = 0;
    let first: Entry | undefined, next: Entry | undefined;
    for (const { entries } of this.tracks.values()) {
      for (const entry of entries) {
        if (!matching[entry.name] || isGap(entry)) continue;
        matches++;
        if (!first || compare(entry, first) < 0) first = entry;
        if (compare(entry, start) > 0 && (!next || compare(entry, next) < 0)) next = entry;
      }
    }
    const found = next ?? first;
    return { matches, found: found ? placeOf(found) : null };
  }

  statistics(request: Span & { tracks: string[] }): Statistics {
    const rows = new Map<string, Statistics["rows"][number]>();
    for (const id of request.tracks) {
      for (const entry of this.within(id, request)) {
        if (entry.flags & (flags.gap | flags.unfinished) && entry.count <= 1) continue;
        if (entry.count > 1) throw new Error("This file joins some events of this span, so it cannot count them. Use roclens view, or export less with --from and --to.");
        const track = this.tracks.get(id)!.kind;
        const key = `${track} ${entry.name}`;
        const row = rows.get(key) ?? { track, name: this.stored.texts[entry.name], count: 0, total: 0, mean: 0, min: Infinity, max: 0 };
        row.total += length(entry);
        row.mean = row.total / ++row.count;
        row.min = Math.min(row.min, length(entry));
        row.max = Math.max(row.max, length(entry));
        rows.set(key, row);
      }
    }
    const sorted = [...rows.values()].sort((a, b) => b.total - a.total);
    return { rows: sorted.slice(0, maxStatistics), more: Math.max(0, sorted.length - maxStatistics) };
  }
}

function entriesOf(track: string, slices: StoredSlices): Entry[] {
  let from = 0;
  return slices.step.map((step, i) => {
    from += step;
    return { track, from, to: from + slices.length[i], row: slices.row[i], name: slices.name[i], count: slices.count[i], density: slices.density[i], flags: slices.flags[i] };
  });
}

/** Joins the neighbours in a row that are narrower than a pixel and start in the same one. */
function joinSmall(entries: Entry[], pixel: number): Entry[] {
  const joined: Entry[] = [];
  let open: Entry | undefined;
  let longest = 0;
  for (const entry of entries) {
    if (length(entry) >= pixel || isGap(entry)) {
      joined.push(entry);
      open = undefined;
    } else if (open?.row !== entry.row || Math.floor(open.from / pixel) !== Math.floor(entry.from / pixel)) {
      joined.push((open = { ...entry }));
      longest = length(entry);
    } else {
      const covered = open.density * length(open) + entry.density * length(entry);
      open.to = Math.max(open.to, entry.to);
      open.density = length(open) ? Math.min(1, covered / length(open)) : 1;
      open.count += entry.count;
      open.flags |= entry.flags;
      if (length(entry) > longest) [longest, open.name] = [length(entry), entry.name];
    }
  }
  return joined;
}
