// Shows the rows of a table, a query or a comparison.

import { type Child, el } from "../dom";
import { count, counted } from "../units";
import type { Cell, Grid } from "./answers";
import type { Context } from "./context";
import { around, timelineLink } from "./places";
import { type Column, sortableTable } from "./table";

export interface GridOptions {
  /** With the columns that the terminal leaves out. */
  details?: boolean;
  sort?: string;
  descending?: boolean;
  /** Without it, the rows at hand are sorted. */
  onSort?(sort: string, descending: boolean): void;
}

/** For a column of times, the one that says how long that took. */
const lengths: Record<string, string> = { start_ns: "duration_ns", longest_start_ns: "longest_ns", slowest_start_ns: "slowest_ns" };

export function gridTable(grid: Grid, context: Context, { details, sort, descending = false, onSort }: GridOptions = {}): HTMLElement {
  const shown = grid.columns.map((column, index) => ({ ...column, index })).filter((column) => details || !column.detail || column.name === sort);
  const columns = shown.map(({ name, heading, kind, index }): Column<Cell[]> => {
    const length = grid.columns.findIndex((column) => column.name === lengths[name]);
    return {
      title: heading,
      hint: name === heading ? undefined : name,
      numeric: kind !== "text",
      key: (row) => (kind === "text" ? row[index].text : (row[index].value ?? null)),
      cell: (row) => (kind === "time" ? timeCell(row[index], row[length]?.value, context) : textCell(row[index])),
    };
  });
  const column = shown.findIndex(({ name }) => name === sort);
  const table = sortableTable(columns, grid.rows, {
    order: column < 0 ? undefined : { column, descending },
    onSort: onSort && ((order) => onSort(shown[order.column].name, order.descending)),
  });
  return el("div", { class: "scroller", tabindex: 0, role: "region", "aria-label": "Rows" }, table);
}

const textCell = ({ text, label }: Cell): Child => (label ? el("span", { title: text }, label) : text);

function timeCell({ text, value }: Cell, length: number | undefined, context: Context): Child {
  if (value === undefined || value < 0) return text;
  const halfAMillisecond = 500_000;
  const span = { from: value, to: value + (length ?? 0) };
  const state = length ? { ...around(span, 1), span } : { from: Math.max(0, value - halfAMillisecond), to: value + halfAMillisecond };
  return timelineLink(context, { title: "Show on the timeline" }, text, state);
}

export function rowCount({ rows, more, total }: Grid): string {
  if (!more) return counted(rows.length, "row", "rows");
  return total > 0 ? `The first ${count(rows.length)} of ${count(total)} rows` : `The first ${counted(rows.length, "row", "rows")}; there are more`;
}

export function limitChoice(id: string): HTMLSelectElement {
  return el("select", { id, "aria-label": "Most rows" }, ...[200, 1000, 2000].map((rows) => el("option", { value: rows }, `${count(rows)} rows`)));
}
