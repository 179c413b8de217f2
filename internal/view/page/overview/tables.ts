// The Tables tab.

import { ask, hasServer } from "../api";
import { el, fill } from "../dom";
import type { Address } from "./address";
import type { Grid } from "./answers";
import type { MountTab } from "./context";
import { gridTable, limitChoice, rowCount } from "./grid";
import { Loader, remark } from "./loading";

const firstTable = "kernels";

export const mountTables: MountTab = (panel, context) => {
  const { navigation } = context;
  const list = el("nav", { id: "table-list", class: "side", "aria-label": "Tables" });
  const title = el("h2");
  const details = el("input", { id: "table-details", type: "checkbox" });
  const limit = limitChoice("table-limit");
  const loader = new Loader("table", { retry: true, onEnd: context.refreshNotices });
  let shown = "";
  let last: { request: string; grid: Grid } | undefined;

  function markCurrent(): void {
    for (const link of list.querySelectorAll("a")) link.ariaCurrent = link.dataset.table === title.textContent ? "true" : null;
  }

  async function show({ table: name = firstTable, sort, descending }: Address): Promise<void> {
    const wanted = { name, sort, descending, limit: Number(limit.value) };
    const request = JSON.stringify(wanted);
    if (shown === request + details.checked) return;
    shown = request + details.checked;
    const sameTable = title.textContent === name;
    const scrolled = sameTable ? (loader.element.querySelector(".scroller")?.scrollLeft ?? 0) : 0;
    const sorting = loader.element.contains(document.activeElement);
    title.textContent = name;
    markCurrent();
    await loader.load(sort ? "Sorting all rows" : "Reading", async (signal) => {
      const grid = last?.request === request ? last.grid : await ask<Grid>(hasServer() ? "table" : `table/${name}`, wanted, signal);
      last = { request, grid };
      const onSort = (sort: string, descending: boolean) => navigation.go({ table: name, sort, descending });
      return [
        grid.rows.length > 0 && gridTable(grid, context, { details: details.checked, ...(hasServer() && { sort, descending, onSort }) }),
        el("p", { class: "muted", "data-rows": grid.rows.length }, `${rowCount(grid)}.`, grid.more && !hasServer() && " Only these are in an exported page."),
        ...grid.notes.map(remark),
      ];
    });
    loader.element.querySelector(".scroller")?.scrollTo({ left: scrolled });
    if (sorting && document.activeElement === document.body) loader.element.querySelector<HTMLElement>("[aria-sort] button")?.focus();
  }

  for (const control of [details, limit]) control.addEventListener("change", () => show(navigation.address));
  limit.hidden = !hasServer();
  context.run.then(({ tables }) => {
    for (const [heading, totals] of [["Totals", true], ["Every event", false]] as const) {
      const names = tables.filter((table) => table.totals === totals).map((table) => table.name);
      if (names.length > 0) list.append(el("h3", {}, heading), ...names.map((table) => navigation.link({ "data-table": table }, { tab: "tables", table, sort: undefined }, table)));
    }
    markCurrent();
  }, () => {}); // the shell tells of it
  fill(panel, list, el("div", { class: "work" }, el("div", { class: "toolbar" }, title, el("label", {}, details, " All columns"), limit), loader.element));
  return show;
};
