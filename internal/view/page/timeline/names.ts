import { button, el } from "../dom";
import type { Line } from "./lines";
import type { Scene } from "./scene";

/** The column of headings and track names. Only those on the screen are elements. */
export class Names {
  readonly element = el("div", { class: "tl-names" });
  private shown = new Map<string, HTMLElement>();

  constructor(
    private readonly scene: Scene,
    private readonly toggle: (key: string) => void,
  ) {}

  /** Keeps the elements that stay, and so the focus. */
  show(visible: Line[]): void {
    const { lines, pictures, selected } = this.scene;
    const wanted = new Map(visible.map((line) => [line.key, this.shown.get(line.key) ?? this.make(line)]));
    for (const [key, element] of this.shown) if (!wanted.has(key)) element.remove();
    this.shown = wanted;
    visible.forEach((line, i) => {
      const element = wanted.get(line.key)!;
      if (this.element.children[i] !== element) this.element.insertBefore(element, this.element.children[i] ?? null);
      element.style.top = `${line.top}px`;
      element.style.height = `${line.height}px`;
      element.classList.toggle("selected", line.shows.some((id) => id === selected?.track));
      if (!line.track) element.setAttribute("aria-expanded", String(!lines.isCollapsed(line.key)));
      const scale = pictures.get(line.key)?.counter?.maxText;
      if (scale) element.dataset["scale"] = scale;
    });
  }

  private make(line: Line): HTMLElement {
    const name = el("span", {}, line.name);
    const element = line.track
      ? el("div", { class: "tl-track", title: line.name, "data-track": line.key, "data-kind": line.track.kind }, name)
      : button({ class: "tl-group", title: line.name, "data-depth": line.within.length }, () => this.toggle(line.key), name);
    element.style.paddingLeft = `${8 + line.within.length * 12}px`;
    return element;
  }
}
