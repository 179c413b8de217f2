import { button, el } from "../dom";
import { counted } from "../units";

export interface ToolbarActions {
  typed(text: string): void;
  step(backwards: boolean): void;
  /** The search box is left. */
  leave(): void;
  zoom(factor: number): void;
  wholeRun(): void;
  help(): void;
}

export class Toolbar {
  readonly search = el("input", { id: "timeline-search", type: "search", placeholder: "Search names  /", "aria-label": "Search names", autocomplete: "off", spellcheck: "false" });
  readonly status = el("span", { id: "timeline-status", class: "muted", role: "status" });
  readonly range = el("span", { id: "timeline-range", class: "tl-range muted" });
  private readonly matches = el("span", { id: "timeline-matches", class: "muted", role: "status" });
  readonly element: HTMLElement;

  constructor(actions: ToolbarActions) {
    const tool = (id: string, label: string, text: string, onClick: () => void) =>
      button({ id: `timeline-${id}`, title: label, "aria-label": label }, onClick, text);
    this.element = el("div", { class: "tl-toolbar" },
      this.search,
      tool("previous", "Previous match (Shift+Enter)", "‹", () => actions.step(true)),
      tool("next", "Next match (Enter)", "›", () => actions.step(false)),
      this.matches, this.status, this.range,
      tool("out", "Zoom out (S)", "−", () => actions.zoom(2)),
      tool("in", "Zoom in (W)", "+", () => actions.zoom(0.5)),
      tool("whole", "Whole run (0)", "Whole run", actions.wholeRun),
      tool("keys", "Keys and marks (?)", "?", actions.help));
    this.search.addEventListener("input", () => actions.typed(this.search.value));
    this.search.addEventListener("keydown", (event) => {
      if (event.key === "Enter") actions.step(event.shiftKey);
      else if (event.key === "Escape") actions.leave();
      else return;
      event.preventDefault();
    });
  }

  /** Their number, or what stands in its place. */
  showMatches(matches: number | string): void {
    this.matches.textContent = typeof matches === "string" ? matches : matches === 0 ? "No match" : counted(matches, "match", "matches");
  }
}
