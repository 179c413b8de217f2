// Shows the rows of a table, a query or a comparison.

import { type Child, el } from "../dom";
import { count, counted, duration } from "../units";
import type { Cell, Grid } from "./answers";
import type { Context } from "./context";
import { eventLink, timelineLink } from "./places";
import { type Column, sortableTable } from "./table";

export interface GridOptions {
  /** With the columns that the terminal leaves out. */
  details?: boolean;
  /** A column of differences in time, to colour by their sign. */
  signed?: string;
  sort?: string;
  descending?: boolean;
  /** Without it, the rows at hand are sorted. */
  onSort?(sort: string, descending: boolean): void;
}

/** For a column of times, the one that says how long that took. */
const lengths: Record<string, string> = { start_ns: "duration_ns", longest_start_ns: "longest_ns", slowest_start_ns: "slowest_ns" };

export function gridTable(grid: Grid, context: Context, { details, signed, sort, descending = false, onSort }: GridOptions = {}): HTMLElement {
  const shown = grid.columns.map((column, index) => ({ ...column, index })).filter((column) => details || !column.detail || column.name === sort);
  const columns = shown.map(({ name, heading, kind, index }): Column<Cell[]> => ({
    title: heading,
    hint: name === heading ? undefined : name,
    numeric: kind !== "text",
    key: heading === "" ? undefined : (row) => (kind === "text" ? row[index].text : (row[index].value ?? null)),
    cell: (row) => (kind === "time" ? timeCell(grid, row, index, context) : name === signed ? signedCell(row[index]) : textCell(row[index])),
  }));
  const column = shown.findIndex(({ name }) => name === sort);
  const table = sortableTable(columns, grid.rows, {
    order: column < 0 ? undefined : { column, descending },
    onSort: onSort && ((order) => onSort(shown[order.column].name, order.descending)),
  });
  return el("div", { class: "scroller", tabindex: 0, role: "region", "aria-label": "Rows" }, table);
}

const textCell = ({ text, label }: Cell): Child => (label ? el("span", { title: text }, label) : text);

const signedCell = ({ text, value = 0 }: Cell): Child => el("span", { class: value > 0 ? "worse" : value < 0 && "better" }, text);

function timeCell(grid: Grid, row: Cell[], index: number, context: Context): Child {
  const { text, value: from } = row[index];
  if (from === undefined || from < 0) return text;
  const valueOf = (name: string) => row[grid.columns.findIndex((column) => column.name === name)]?.value;
  const [length, rank, gpu] = [lengths[grid.columns[index].name], "rank", "gpu"].map(valueOf);
  const place = { from, to: from + (length ?? 0), owner: rank === undefined ? "" : `rank ${rank} · `, gpu: gpu === undefined ? "" : `GPU ${gpu}`, tid: valueOf("tid") ?? 0 };
  const attributes = { title: `${duration(from)} into the run: show it on the timeline` };
  const room = 500_000;
  return length ? eventLink(context, attributes, text, place) : timelineLink(context, attributes, text, { from: Math.max(0, from - room), to: from + room }, place);
}

export function rowCount({ rows, more, total }: Grid): string {
  if (!more) return counted(rows.length, "row", "rows");
  return total > 0 ? `The first ${count(rows.length)} of ${count(total)} rows` : `The first ${counted(rows.length, "row", "rows")}; there are more`;
}

export function limitChoice(id: string): HTMLSelectElement {
  return el("select", { id, "aria-label": "Most rows" }, ...[200, 1000, 2000].map((rows) => el("option", { value: rows }, `${count(rows)} rows`)));
}
