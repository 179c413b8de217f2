// A table that sorts by a click on a heading.

import { type Child, button, el, fill } from "../dom";

export interface Column<Row> {
  title: string;
  /** Aligned right, and sorted with the largest first. */
  numeric?: boolean;
  /** Shown when the pointer rests on the heading. */
  hint?: string;
  cell(row: Row): Child;
  /** What it sorts by; null comes last. Without it, and without `onSort`, the column does not sort. */
  key?(row: Row): number | string | null;
}

export interface Order {
  column: number;
  descending: boolean;
}

export interface TableOptions {
  /** The order that the rows are given in. */
  order?: Order | undefined;
  /** For rows that are a part of a larger table: the caller sorts, and makes a new table. */
  onSort?: ((order: Order) => void) | undefined;
}

const longText = 40;

export function sortableTable<Row>(columns: Column<Row>[], rows: readonly Row[], options: TableOptions = {}): HTMLTableElement {
  let order = options.order;
  const body = el("tbody");
  const headings = columns.map((column, index) =>
    el("th", { scope: "col", class: column.numeric && "number", title: column.hint },
      column.key || options.onSort ? button({ "data-column": index }, () => sortBy(index), column.title) : column.title));

  function sortBy(index: number): void {
    const column = columns[index];
    order = { column: index, descending: order?.column === index ? !order.descending : Boolean(column?.numeric) };
    if (options.onSort) options.onSort(order);
    else if (column?.key) draw(sorted(rows, column.key, order.descending));
  }

  function draw(shown: readonly Row[]): void {
    headings.forEach((heading, index) => {
      if (index === order?.column) heading.setAttribute("aria-sort", order.descending ? "descending" : "ascending");
      else heading.removeAttribute("aria-sort");
    });
    fill(body, ...shown.map((row) => el("tr", {}, ...columns.map((column) => cellOf(column, row)))));
  }

  draw(rows);
  return el("table", { class: "data" }, el("thead", {}, el("tr", {}, ...headings)), body);
}

function cellOf<Row>(column: Column<Row>, row: Row): HTMLElement {
  const content = column.cell(row);
  return el("td", { class: column.numeric && "number", title: typeof content === "string" && content.length > longText && content }, content);
}

function sorted<Row>(rows: readonly Row[], key: (row: Row) => number | string | null, descending: boolean): Row[] {
  return [...rows].sort((first, second) => {
    const a = key(first);
    const b = key(second);
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    const ascending = a < b ? -1 : Number(a > b);
    return descending ? -ascending : ascending;
  });
}
