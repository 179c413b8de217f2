// Draws a track of events.
import { flags } from "../timelineapi";
import { duration } from "../units";
import { colourOf, ink } from "./colours";
import { type Entry, isGap, overlaid } from "./entries";
import { type Line, rowHeight, rowTop } from "./lines";
import type { Scene } from "./scene";
import type { Surface } from "./surface";

export const sliceHeight = rowHeight - 2;
const narrowestEvent = 2;
const stripePitch = 3;
const narrowestLabel = 24;

interface Look {
  colour: string;
  dimmed: boolean;
}

/** Names can be kilobytes long, so each is hashed and searched once for an answer. */
const looks = new WeakMap<string[], { search: string; byName: Look[] }>();

function looksOf(names: string[], search: string): Look[] {
  let known = looks.get(names);
  if (known?.search !== search) {
    const wanted = search.toLowerCase();
    known = { search, byName: names.map((name) => ({ colour: colourOf(name), dimmed: !name.toLowerCase().includes(wanted) })) };
    looks.set(names, known);
  }
  return known.byName;
}

function drawGap(surface: Surface, entry: Entry, left: number, right: number, top: number): void {
  const { theme } = surface;
  const y = top + sliceHeight / 2;
  if (right - left > narrowestEvent) surface.box(left, right, top, sliceHeight, theme.warn, 0.09);
  // Under the row, where no neighbour covers it however narrow it is.
  surface.box(left, right, top + sliceHeight, 2, theme.warn, 0.7);
  const label = `gap of ${duration(entry.to - entry.from)}`;
  if (right - left > 60 && surface.measure(label) + 8 < right - left) surface.text(label, (left + right) / 2, y, theme.muted, "center");
}

function drawDense(surface: Surface, left: number, right: number, top: number, density: number, fill: string, opacity: number): void {
  // The solid part is as high as the events are dense.
  const solid = Math.max(Math.round(density * sliceHeight), 2);
  surface.box(left, right, top, sliceHeight - solid, fill, opacity * 0.5);
  surface.box(left, right, top + sliceHeight - solid, solid, fill, opacity);
  // Stripes tell many events that follow closely from one long one.
  for (let x = Math.ceil(left / stripePitch) * stripePitch; x < right - 0.5; x += stripePitch) surface.box(x, x, top, sliceHeight, surface.theme.bg, 0.3);
}

function drawMarks(surface: Surface, entry: Entry, left: number, right: number, top: number): void {
  const { theme } = surface;
  const bottom = top + sliceHeight;
  if (entry.flags & flags.unfinished) {
    const edge = Math.min(right, surface.width) - 7;
    surface.polygon([[edge, top + 3], [edge + 7, top + sliceHeight / 2], [edge, bottom - 3]], theme.text, theme.bg);
  }
  if (entry.flags & (flags.failed | flags.outlier)) {
    const colour = entry.flags & flags.failed ? theme.danger : theme.outlier;
    const x = right - left < 10 ? (left + right) / 2 : left + 4;
    surface.box(left, right, top, 2, colour);
    surface.polygon([[x - 3.5, top - 2], [x + 3.5, top - 2], [x, top + 4]], colour, ink);
  }
}

export function drawSlices(surface: Surface, scene: Scene, line: Line): void {
  const { view } = scene;
  const { theme } = surface;
  const rowEnds: number[] = [];
  const marked: Parameters<typeof drawMarks>[] = [];
  for (const entry of overlaid(scene.picturesOn(line))) {
    const top = rowTop(line, entry.row) - scene.scrollTop + 1;
    if (entry.to < view.from || entry.from > view.to || top < -rowHeight || top > surface.height) continue;
    const [left, right] = [Math.max(view.x(entry.from), 0), Math.min(view.x(entry.to), surface.width)];
    if (isGap(entry)) {
      if (line.track) drawGap(surface, entry, left, right, top);
      continue;
    }
    const { colour, dimmed } = looksOf(entry.picture.names, scene.search)[entry.name]!;
    const [fill, opacity] = dimmed ? [theme.muted, 0.25] : [colour, 1];
    const isCrowded = right - left < 1 && Math.abs(left - (rowEnds[entry.row] ?? -Infinity)) < 2 * narrowestEvent;
    rowEnds[entry.row] = right;
    if (entry.count === 1 && isCrowded) {
      // Widened like a lone event, a loop of short calls would look like a thread that is always in one.
      drawDense(surface, left, right, top, right - left, fill, opacity);
    } else if (entry.count > 1) {
      drawDense(surface, left, right, top, entry.density, fill, opacity);
    } else {
      // A seam tells an event from the next of the same name.
      surface.box(left, Math.max(right - 1, left + narrowestEvent), top, sliceHeight, fill, opacity);
      if (right - left > narrowestLabel) {
        const label = surface.fit(entry.picture.labels[entry.name]!.replace(/^void /, ""), right - left - 7);
        surface.text(label, (left + right) / 2, top + sliceHeight / 2 + 0.5, dimmed ? theme.muted : ink, "center");
      }
    }
    if (entry.flags) marked.push([surface, entry, left, right, top]);
  }
  for (const mark of marked) drawMarks(...mark);
}
