import type { Span } from "../timelineapi";

const shortestView = 20;

export const clamp = (x: number, low: number, high: number): number => Math.min(Math.max(x, low), high);
export const middle = (span: Span): number => Math.floor((span.from + span.to) / 2);

/** The stretch of the run that is on the screen, and where a time is on it. */
export class Viewport implements Span {
  from = 0;
  to = 1;
  /** In CSS pixels. */
  width = 1;
  duration = 1;

  get length(): number {
    return this.to - this.from;
  }

  get perPixel(): number {
    return this.length / this.width;
  }

  /** In whole nanoseconds, as requests and the address hold it. */
  get whole(): Span {
    return { from: Math.round(this.from), to: Math.round(this.to) };
  }

  x(time: number): number {
    return (time - this.from) / this.perPixel;
  }

  time(x: number): number {
    return this.from + x * this.perPixel;
  }

  set(from: number, to: number): void {
    const length = this.allowed(to - from);
    this.from = clamp((from + to - length) / 2, 0, Math.max(this.duration - length, 0));
    this.to = this.from + length;
  }

  /** Shows a span with a margin on each side, as a share of its length. */
  fit(span: Span, margin: number): void {
    const extra = (span.to - span.from) * margin;
    this.set(span.from - extra, span.to + extra);
  }

  pan(pixels: number): void {
    this.set(this.time(pixels), this.time(pixels + this.width));
  }

  /** Keeps the time at x in its place. A factor under 1 zooms in. */
  zoom(factor: number, x: number): void {
    const length = this.allowed(this.length * factor);
    const from = this.time(x) - (length * x) / this.width;
    this.set(from, from + length);
  }

  /** Pans no more than is needed to see a span. */
  reach(span: Span): void {
    if (span.to <= this.from || span.from >= this.to) this.pan(this.x(span.from) - this.width / 3);
  }

  private allowed(length: number): number {
    return clamp(length, shortestView, Math.max(this.duration, shortestView));
  }
}
