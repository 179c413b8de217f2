// The SQL tab. A query from the address is only shown, since anyone may have written it.

import { ask, hasServer } from "../api";
import { button, el, fill } from "../dom";
import { duration } from "../units";
import type { Grid, Schema } from "./answers";
import type { MountTab } from "./context";
import { gridTable, limitChoice, rowCount } from "./grid";
import { Loader, remark } from "./loading";

const example = `SELECT name, gpu, start_ns, duration_ns
FROM dispatches
ORDER BY duration_ns DESC
LIMIT 20`;

export const mountSQL: MountTab = (panel, context) => {
  if (!hasServer()) {
    fill(panel, el("div", { class: "page" }, remark("An exported page cannot run SQL: `roclens view` can.")));
    return () => {};
  }
  const box = el("textarea", { id: "sql-query", rows: 6, spellcheck: "false", autocapitalize: "off", "aria-label": "Query" });
  const limit = limitChoice("sql-limit");
  const start = button({ id: "sql-run", class: "primary", title: "Ctrl+Enter" }, run, "Run");
  const cancel = button({ id: "sql-cancel", disabled: true }, () => result.cancel("Cancelled."), "Cancel");
  const result = new Loader("sql-result", {
    onEnd() {
      if (document.activeElement === cancel) start.focus();
      cancel.disabled = true;
      context.refreshNotices();
    },
  });

  function run(): void {
    const sql = box.value;
    const started = performance.now();
    context.navigation.go({ query: sql });
    cancel.disabled = false;
    void result.load("Running", async (signal) => {
      const grid = await ask<Grid>("sql", { sql, limit: Number(limit.value) }, signal);
      const took = duration(Math.round(performance.now() - started) * 1e6);
      return [
        gridTable(grid, context, { details: true }),
        el("p", { class: "muted", "data-rows": grid.rows.length }, `${rowCount(grid)}. It took ${took}.`, grid.more && " A heading sorts only these; ORDER BY sorts all."),
        ...grid.notes.map(remark),
      ];
    });
  }

  box.addEventListener("input", () => context.navigation.note({ query: box.value }));
  box.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) run();
    if (event.key === "Escape" && !cancel.disabled) result.cancel("Cancelled.");
  });
  const schema = new Loader("sql-schema", { retry: true, onEnd() {} });
  void schema.load("Reading", async () => (await ask<Schema>("schema")).map(({ name, columns }) =>
    el("details", { open: name === "dispatches" }, el("summary", {}, name), el("p", {}, el("code", {}, columns)))));
  fill(panel,
    el("div", { class: "work" },
      box,
      el("div", { class: "toolbar" }, start, cancel, limit, remark("One SELECT, in SQLite's dialect. Times are in nanoseconds, and `at(2.5)` is 2.5 s after the start.")),
      result.element),
    el("aside", { class: "side schema", "aria-label": "Schema" }, el("h3", {}, "Tables and columns"), schema.element));
  return ({ query = example }) => {
    if (box.value === query) return;
    box.value = query;
    if (result.element.dataset.state) result.cancel(""); // it answers another query
  };
};
