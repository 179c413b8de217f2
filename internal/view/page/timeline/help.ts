import { button, el } from "../dom";
import { marks } from "./tooltip";

const keys: [string[], string][] = [
  [["W", "S"], "Zoom in and out, at the pointer"],
  [["A", "D"], "Pan"],
  [["Ctrl+wheel", "Pinch"], "Zoom"],
  [["Shift+wheel", "Shift+drag"], "Pan"],
  [["Click"], "Select an event"],
  [["Drag"], "Select a span, for its statistics"],
  [["V"], "Select the span in view"],
  [["←", "→"], "Select the previous or next event"],
  [["↑", "↓"], "Select in the row above or below"],
  [["L"], "Go from a launch to its work, and back"],
  [["Double click"], "Select an event and fit it"],
  [["F"], "Fit the selection, or else the GPU's work"],
  [["0"], "Show the whole run"],
  [["/"], "Search"],
  [["Enter", "Shift+Enter"], "Go to the next or previous match"],
  [["Esc"], "Clear the selection, then the search"],
];

const legend = [
  { kind: "dense", text: "Many small events: the solid part is as high as they are dense" },
  { kind: "gap", text: "An unusually long gap" },
  ...marks,
];

export function helpDialog(): HTMLDialogElement {
  const dialog: HTMLDialogElement = el("dialog", { id: "timeline-help", class: "tl-help", "aria-label": "Keys and marks" },
    el("header", {}, el("h2", {}, "Keys and marks"), button({}, () => dialog.close(), "Close")),
    el("dl", {},
      ...keys.flatMap(([names, text]) => [el("dt", {}, ...names.map((name) => el("kbd", {}, name))), el("dd", {}, text)]),
      ...legend.flatMap(({ kind, text }) => [el("dt", {}, el("span", { class: `tl-mark ${kind}` })), el("dd", {}, text)])));
  return dialog;
}
