// Columns for the overview's tables.

import { el } from "../dom";
import type { Amount } from "./answers";
import type { Column } from "./table";

export function amountColumn<Row>(title: string, of: (row: Row) => Amount, hint?: string): Column<Row> {
  return { title, hint, numeric: true, cell: (row) => of(row).text, key: (row) => of(row).value };
}

/** A percentage, with a bar. */
export function shareColumn<Row>(of: (row: Row) => Amount, hint: string, colour: (row: Row) => string): Column<Row> {
  const cell = (row: Row) => {
    const bar = el("i");
    bar.style.width = `${of(row).value}%`;
    bar.style.background = colour(row);
    return el("span", { class: "share" }, el("span", { class: "meter" }, bar), of(row).text);
  };
  return { ...amountColumn("share", of, hint), cell };
}
