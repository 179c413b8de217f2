// Draws the tracks that are on the screen, and what lies over them.
import type { Arrow, Details, Place } from "../timelineapi";
import { drawCounter } from "./counter";
import { type Line, rowHeight, rowTop } from "./lines";
import { ticks } from "./ruler";
import type { Scene } from "./scene";
import { drawSlices } from "./slices";
import type { Surface } from "./surface";
import { clamp } from "./viewport";

function drawLine(surface: Surface, scene: Scene, line: Line): void {
  const { theme, width } = surface;
  const top = line.top - scene.scrollTop;
  const pictures = scene.picturesOn(line);
  if (pictures[0]?.counter) drawCounter(surface, scene, line, pictures[0].counter);
  else drawSlices(surface, scene, line);
  if (pictures.some((picture) => picture.pending)) surface.tag("Indexing…", 4, top + 13, theme.muted);
  surface.box(0, width, top + line.height - 1, 1, theme.border, 0.6);
}

function topOf(scene: Scene, place: Place): number | undefined {
  const line = scene.lines.of(place.track);
  return line && rowTop(line, place.row) - scene.scrollTop;
}

function drawArrow(surface: Surface, scene: Scene, { from, to }: Arrow, colour: string, thickness: number): void {
  const [fromTop, toTop] = [topOf(scene, from), topOf(scene, to)];
  if (fromTop === undefined || toTop === undefined) return;
  // A canvas draws nothing of a curve whose end is millions of pixels away.
  const x = (time: number) => clamp(scene.view.x(time), -20 * surface.width, 20 * surface.width);
  const [x0, x1] = [x(clamp(to.from, from.from, from.to)), x(to.from)];
  const down = toTop > fromTop ? 1 : -1;
  const [y0, y1] = down > 0 ? [fromTop + rowHeight - 1, toTop + 1] : [fromTop + 1, toTop + rowHeight - 1];
  const bend = (y0 + y1) / 2;
  const { pen } = surface;
  pen.beginPath();
  pen.moveTo(x0, y0);
  pen.bezierCurveTo(x0, bend, x1, bend, x1, y1 - 4 * down);
  pen.strokeStyle = colour;
  pen.lineWidth = thickness;
  pen.stroke();
  const size = 2 + thickness;
  surface.polygon([[x1 - size, y1 - 2 * size * down], [x1 + size, y1 - 2 * size * down], [x1, y1]], colour);
}

function drawSelected(surface: Surface, scene: Scene, selected: Details): void {
  const isCall = scene.launches(selected);
  for (const link of selected.links) {
    drawArrow(surface, scene, isCall ? { from: selected, to: link } : { from: link, to: selected }, surface.theme.accent, 1.75);
  }
  const top = topOf(scene, selected);
  if (top === undefined) return;
  const left = scene.view.x(selected.from);
  surface.outline(left - 2, Math.max(scene.view.x(selected.to), left + 2) + 1, top - 1, rowHeight + 2, surface.theme.text, 2);
}

export function drawTracks(surface: Surface, scene: Scene): void {
  const { theme, height } = surface;
  const { view, span, selected } = scene;
  const lines = scene.visible();
  const bottom = Math.min(height, scene.lines.height - scene.scrollTop);
  for (const time of ticks(view).times) surface.box(view.x(time), view.x(time), 0, bottom, theme.border, 0.45);
  for (const line of lines) if (!line.track) surface.box(0, surface.width, line.top - scene.scrollTop, line.height, theme.panel);
  // Under the events, and fainter the more they are, so that they hide nothing. One longer than the view leads nowhere.
  const arrows = scene.arrows.filter(({ from, to }) => to.from - from.to < view.length);
  surface.pen.globalAlpha = clamp(12 / arrows.length, 0.3, selected ? 0.4 : 0.7);
  for (const arrow of arrows) drawArrow(surface, scene, arrow, theme.muted, 1);
  surface.pen.globalAlpha = 1;
  for (const line of lines) drawLine(surface, scene, line);
  if (selected) drawSelected(surface, scene, selected);
  if (span) {
    surface.box(view.x(span.from), view.x(span.to), 0, height, theme.accent, 0.13);
    for (const time of [span.from, span.to]) surface.box(view.x(time), view.x(time), 0, height, theme.accent);
  }
}
