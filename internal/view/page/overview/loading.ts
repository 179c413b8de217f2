// Shows that an answer is awaited, and then the answer or why there is none.

import { type Child, button, el, fill, messageOf } from "../dom";

/** Sets what stands between backquotes as code, as the terminal's sentences mean it. */
export function prose(text: string): Child[] {
  const parts = text.split("`");
  return parts.length % 2 === 0 ? [text] : parts.map((part, i) => (i % 2 ? el("code", {}, part) : part));
}

export const remark = (text: string): Child => text !== "" && el("p", { class: "muted" }, ...prose(text));

/** An element that shows one answer at a time. Its data-state is loading, ready, failed or cancelled. */
export class Loader {
  readonly element: HTMLElement;
  private running: AbortController | undefined;

  constructor(id: string, private readonly options: { retry?: boolean; onEnd(): void }) {
    this.element = el("div", { id, class: "loader" });
  }

  async load(activity: string, content: (signal: AbortSignal) => Promise<Child[]>): Promise<void> {
    this.running?.abort();
    const running = (this.running = new AbortController());
    const started = performance.now();
    const label = el("span", {}, `${activity}…`);
    const clock = setInterval(() => (label.textContent = `${activity}… ${Math.round((performance.now() - started) / 1000)} s`), 1000);
    this.show("loading", el("p", { class: "waiting" }, el("progress", { "aria-label": activity }), label));
    try {
      const children = await content(running.signal);
      if (!running.signal.aborted) this.show("ready", ...children);
    } catch (error) {
      if (running.signal.aborted) return;
      const retry = this.options.retry && button({}, () => this.load(activity, content), "Try again");
      this.show("failed", el("p", { class: "error", role: "alert" }, ...prose(messageOf(error))), retry);
    } finally {
      clearInterval(clock);
    }
    if (!running.signal.aborted) this.options.onEnd();
  }

  cancel(text: string): void {
    this.running?.abort();
    this.show("cancelled", remark(text));
    this.options.onEnd();
  }

  private show(state: string, ...children: Child[]): void {
    this.element.dataset.state = state;
    this.element.ariaBusy = String(state === "loading");
    fill(this.element, ...children);
  }
}
