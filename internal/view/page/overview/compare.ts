// The Compare tab.

import { ask } from "../api";
import { type Child, el, fill } from "../dom";
import { count } from "../units";
import type { Comparison } from "./answers";
import type { Context, MountTab } from "./context";
import { gridTable } from "./grid";
import { Loader, prose, remark } from "./loading";

export const mountCompare: MountTab = (panel, context) => {
  const loader = new Loader("comparison", { retry: true, onEnd: context.refreshNotices });
  void loader.load("Comparing the runs", async () => {
    const run = await context.run;
    if (!run.compared) return [remark("There is no second run: `roclens view TRACE --compare EARLIER` gives one.")];
    const comparison = await ask<Comparison>("compare");
    const notes = comparison.grid.notes.filter((note) => !run.notices.some((notice) => notice.text === note));
    return comparisonOf({ ...comparison, grid: { ...comparison.grid, notes } }, context);
  });
  fill(panel, el("div", { class: "page" }, loader.element));
  return () => {};
};

function comparisonOf({ a, b, conclusion: [outcome, ...doubts], changed, grid }: Comparison, context: Context): Child[] {
  const table = (rows: Comparison["grid"]["rows"]) => gridTable({ ...grid, rows }, context, { signed: "at stake" });
  const same = grid.rows.slice(changed);
  return [
    el("section", { class: "card" },
      el("h2", {}, outcome.replace(" (!)", "").replace(/\.$/, "")),
      el("p", { class: "facts" }, el("b", {}, "A, before: "), `${a}\n`, el("b", {}, "B, after: "), b),
      ...grid.notes.map((note) => el("p", { class: "warning" }, ...prose(note))),
      changed > 0 && el("div", { id: "changes" }, table(grid.rows.slice(0, changed))),
      ...doubts.map(remark),
      changed > 0 && remark("Each figure goes from A to B. “At stake” is the time that the change adds to a run, and “each” the change in one event's duration. “!” marks a regression.")),
    same.length > 0 && el("section", { class: "card" }, el("h2", {}, "Within noise, or not comparable"), table(same)),
    grid.more && remark(`These are ${count(grid.rows.length)} of ${count(grid.total)} names: \`roclens diff --all\` lists them all.`),
  ];
}
