// The head of the timeline: a strip for the whole run, over a ruler for the view.
import { duration } from "../units";
import { entriesOf, isGap, type TrackPicture } from "./entries";
import type { Scene } from "./scene";
import type { Surface } from "./surface";
import { clamp, type Viewport } from "./viewport";

export const stripHeight = 22;
export const headHeight = 46;

const units = [[1e9, "s"], [1e6, "ms"], [1e3, "µs"], [1, "ns"]] as const;

/** Words a time with as many digits as tell it from one that is `step` later. */
export function moment(time: number, step: number, scale = time): string {
  const [size, unit] = units.find(([size]) => scale >= size) ?? units[3];
  const decimals = Math.max(0, Math.round(Math.log10(size)) - Math.floor(Math.log10(Math.max(step, 1))));
  return `${(time / size).toFixed(decimals).replace(/(?<=\.(\d{3})+)(?=\d)/g, "\u202f")} ${unit}`;
}

/** Round times, far enough apart for their labels. */
export function ticks(view: Viewport): { step: number; times: number[] } {
  const least = Math.max(view.perPixel * 110, 1);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
  const times = [];
  for (let time = Math.ceil(view.from / step) * step; time <= view.to; time += step) times.push(time);
  return { step, times };
}

/** The highest busy share of any of the tracks, in each of `bins` parts of the run. */
export function activityOf(pictures: Iterable<TrackPicture>, length: number, bins: number): Float32Array {
  const highest = new Float32Array(bins);
  for (const picture of pictures) {
    const busy = new Float32Array(bins);
    for (const entry of entriesOf(picture.slices)) {
      if (isGap(entry)) continue;
      const [from, to] = [(entry.from / length) * bins, Math.min((entry.to / length) * bins, bins)];
      for (let bin = Math.max(Math.floor(from), 0); bin < to; bin++) {
        busy[bin] = busy[bin]! + (Math.min(to, bin + 1) - Math.max(from, bin)) * entry.density;
        highest[bin] = clamp(busy[bin]!, highest[bin]!, 1);
      }
    }
  }
  return highest;
}

function drawStrip(surface: Surface, { view, activity, selected }: Scene): void {
  const { theme, width } = surface;
  const x = (time: number) => (time / view.duration) * width;
  const bin = width / activity.length;
  const peak = Math.max(...activity);
  activity.forEach((share, i) => {
    const height = Math.round(2 + (share / peak) * (stripHeight - 8));
    if (share > 0) surface.box(i * bin, (i + 1) * bin, stripHeight - height, height, theme.muted, 0.45);
  });
  surface.box(0, width, stripHeight, surface.hair, theme.border);
  const left = Math.min(x(view.from), width - 4);
  const right = Math.max(x(view.to), left + 4);
  surface.box(left, right, 0, stripHeight, theme.accent, 0.16);
  surface.outline(left, right, 0, stripHeight, theme.accent, 1);
  if (selected) surface.box(x(selected.from), x(selected.from) + 2, 0, stripHeight, theme.text);
}

export function drawHead(surface: Surface, scene: Scene): void {
  const { theme, width } = surface;
  const { view, span } = scene;
  const y = (stripHeight + headHeight) / 2;
  surface.box(0, width, 0, headHeight, theme.panel);
  drawStrip(surface, scene);
  let taken = { from: width, to: width };
  if (span && span.to > view.from && span.from < view.to) {
    const [left, right] = [Math.max(view.x(span.from), 0), Math.min(view.x(span.to), width)];
    const label = duration(span.to - span.from);
    const half = surface.measure(label) / 2 + 6;
    const centre = clamp((left + right) / 2, half, width - half);
    surface.box(left, right, headHeight - 3, 3, theme.accent);
    surface.box(centre - half, centre + half, y - 8, 17, theme.accent);
    surface.text(label, centre, y, theme.bg, "center");
    taken = { from: centre - half, to: centre + half };
  }
  const { step, times } = ticks(view);
  for (const time of times) {
    const label = moment(time, step, view.to);
    const [left, right] = [view.x(time), view.x(time) + 5 + surface.measure(label)];
    if (right > taken.from && left < taken.to) continue;
    surface.box(left, left, stripHeight + 6, headHeight, theme.border);
    if (right < width) surface.text(label, left + 5, y, theme.muted);
  }
  if (scene.pointerX !== undefined) surface.box(scene.pointerX, scene.pointerX, headHeight - 7, 7, theme.text);
}
