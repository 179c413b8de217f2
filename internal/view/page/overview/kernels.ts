// The kernels with the largest totals.

import { type Child, el } from "../dom";
import { colourOf } from "../timeline/colours";
import { counted, duration } from "../units";
import { amountColumn, shareColumn } from "./amounts";
import type { Kernel, Kernels } from "./answers";
import type { Context } from "./context";
import { remark } from "./loading";
import { eventLink } from "./places";
import { type Column, sortableTable } from "./table";

export function kernelsSection({ kernels, more }: Kernels, context: Context): Child[] {
  if (kernels.length === 0) return [remark("There are no kernels.")];
  const slowest = (kernel: Kernel) =>
    kernel.slowest ? eventLink(context, { "data-go": "kernel", title: "Show its slowest run on the timeline" }, kernel.max.text, kernel.slowest) : kernel.max.text;
  const columns: Column<Kernel>[] = [
    { title: "kernel", key: (kernel) => kernel.label, cell: (kernel) => el("span", { title: kernel.name, "data-kernel": true }, kernel.label) },
    shareColumn((kernel) => kernel.share, "Of all kernels' time", (kernel) => colourOf(kernel.name)),
    amountColumn("total", (kernel) => kernel.total),
    amountColumn("runs", (kernel) => kernel.count),
    amountColumn("mean", (kernel) => kernel.mean),
    amountColumn("fastest", (kernel) => kernel.min),
    { title: "durations", hint: "Runs by duration, on a logarithmic scale from the fastest to the slowest", cell: histogram },
    { ...amountColumn<Kernel>("slowest", (kernel) => kernel.max), cell: slowest },
  ];
  return [
    el("div", { class: "scroller" }, sortableTable(columns, kernels, { order: { column: 2, descending: true } })),
    el("p", { class: "muted" }, more > 0 && `${counted(more, "smaller kernel is", "smaller kernels are")} left out. `,
      context.navigation.link({}, { tab: "tables", table: "kernels", sort: undefined }, "The whole table")),
  ];
}

function histogram({ name, bins, edges }: Kernel): HTMLElement {
  const tallest = Math.max(1, ...bins);
  const words = (runs: number, from: number, to: number) =>
    `${counted(runs, "run", "runs")} of ${duration(from) === duration(to) ? duration(from) : `${duration(from)} to ${duration(to)}`}`;
  const label = bins.length > 0 && `The most common: ${words(tallest, edges[bins.indexOf(tallest)], edges[bins.indexOf(tallest) + 1] - 1)}`;
  return el("span", { class: "histogram", role: "img", "aria-label": label }, ...bins.map((runs, i) => {
    const bar = el("i");
    // One run among millions stays in sight.
    bar.style.height = runs === 0 ? "0" : `max(3px, ${(100 * runs) / tallest}%)`;
    bar.style.background = colourOf(name);
    return el("span", { title: words(runs, edges[i], edges[i + 1] - 1) }, bar);
  }));
}
