// One of a model's key figures.

import { el } from "../dom.js";
import { dotted } from "./layout.js";

/** `others` holds, by name, the figures to set beside it. Any may be null. */
export function metricTile({ key, label, meaning, format }, figures, where, others, interval) {
  const beside = Object.entries(others).map(([name, it]) => it && `${name} ${format(it[key])}`);
  return el(
    "article.card",
    el("h3", label, " ", el("small.muted", `(${meaning})`)),
    el("p", el("span.large", format(figures[key])), " ", el("small.muted.unbroken", where)),
    interval && el("p", el("small", `95% interval ${interval}`)),
    el("small.muted", dotted(beside)),
  );
}
