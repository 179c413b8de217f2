const variables = ["bg", "panel", "text", "muted", "border", "accent", "warn", "danger", "outlier", "font"] as const;
export type Theme = Record<(typeof variables)[number], string>;

export function themeOf(element: Element): Theme {
  const style = getComputedStyle(element);
  return Object.fromEntries(variables.map((name) => [name, style.getPropertyValue(`--${name}`).trim()])) as Theme;
}

/** A cleared canvas that takes CSS pixels, and puts edges on the device's. */
export class Surface {
  readonly pen: CanvasRenderingContext2D;
  /** One pixel of the device. */
  readonly hair = 1 / devicePixelRatio;

  constructor(
    canvas: HTMLCanvasElement,
    readonly width: number,
    readonly height: number,
    readonly theme: Theme,
  ) {
    const [across, down] = [Math.round(width / this.hair), Math.round(height / this.hair)];
    if (canvas.width !== across || canvas.height !== down) {
      [canvas.width, canvas.height] = [across, down];
    }
    canvas.style.width = `${across * this.hair}px`;
    canvas.style.height = `${down * this.hair}px`;
    this.pen = canvas.getContext("2d")!;
    this.pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    this.pen.font = `11px ${theme.font}`;
    this.pen.textBaseline = "middle";
    this.box(0, width, 0, height, theme.bg);
  }

  snap(x: number): number {
    return Math.round(x / this.hair) * this.hair;
  }

  /** Is never narrower than a pixel, so that nothing disappears. */
  box(left: number, right: number, top: number, height: number, colour: string, opacity = 1): void {
    if (right < 0 || left > this.width) return;
    const x = this.snap(Math.max(left, -1));
    this.pen.globalAlpha = opacity;
    this.pen.fillStyle = colour;
    this.pen.fillRect(x, this.snap(top), Math.max(this.snap(Math.min(right, this.width + 1)) - x, this.snap(1)), this.snap(height) || this.hair);
    this.pen.globalAlpha = 1;
  }

  outline(left: number, right: number, top: number, height: number, colour: string, thickness: number): void {
    this.box(left, right, top, thickness, colour);
    this.box(left, right, top + height - thickness, thickness, colour);
    this.box(left, left + thickness, top, height, colour);
    this.box(right - thickness, right, top, height, colour);
  }

  polygon(points: [number, number][], colour: string, edge?: string): void {
    this.pen.beginPath();
    for (const [x, y] of points) this.pen.lineTo(x, y);
    this.pen.closePath();
    this.pen.fillStyle = colour;
    if (edge) {
      this.pen.strokeStyle = edge;
      this.pen.lineWidth = 2;
      this.pen.stroke();
    }
    this.pen.fill();
  }

  text(text: string, x: number, y: number, colour: string, align: CanvasTextAlign = "left"): void {
    this.pen.fillStyle = colour;
    this.pen.textAlign = align;
    this.pen.fillText(text, this.snap(x), this.snap(y));
  }

  /** Text on a patch of background, to be read over anything. */
  tag(text: string, x: number, y: number, colour: string): void {
    this.box(x, x + this.measure(text) + 8, y - 7, 14, this.theme.bg, 0.88);
    this.text(text, x + 4, y, colour);
  }

  measure(text: string): number {
    return this.pen.measureText(text).width;
  }

  /** As much of a text as fits, or nothing if that is too little to read. */
  fit(text: string, width: number): string {
    let kept = Math.min(text.length, Math.floor(width / 3));
    while (kept >= Math.min(3, text.length) && kept > 0) {
      const shown = kept < text.length ? `${text.slice(0, kept)}…` : text;
      const needed = this.measure(shown);
      if (needed <= width) return shown;
      kept = Math.min(kept - 1, Math.ceil((kept * width) / needed));
    }
    return "";
  }
}
