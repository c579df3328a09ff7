// A dataset's columns: a card with a chart for each, and a choice of one as the target.

import { el } from "../dom.js";
import { cellsBetween, count, counted, percent } from "../format.js";
import { bars, histogram } from "./charts.js";
import { menu } from "./forms.js";
import { badge } from "./layout.js";

const MOST_LEVELS = 5;
const NO_TARGETS = ["date", "time", "id"];

export function targetChooser(dataset, properties) {
  const usable = dataset.columns.filter(({ type }) => !NO_TARGETS.includes(type));
  const names = usable.map(({ name }) => [name, name]);
  return menu([["", "Choose a column"], ...names], properties);
}

export function columnCard(column, rows) {
  const { name, type, missing, distinct, mean, min, max } = column;
  const facts = [
    `${count(distinct)} distinct`,
    missing ? `${percent(missing / rows)} missing` : "none missing",
    type === "number" && mean != null && `mean ${cellsBetween(min, max, type)(mean)}`,
  ];
  return el(
    "article.card.column",
    el("header.row", el("h3", name), badge("neutral", type)),
    chartOf(column, rows),
    el("small.muted", facts.filter(Boolean).join(" · ")),
  );
}

function chartOf(column, rows) {
  if (column.type === "id") return el("p.muted", "It labels the rows, so models leave it out.");
  if (column.histogram?.length) return spread(column);
  const levels = (column.top ?? []).slice(0, MOST_LEVELS);
  return bars(
    levels.map((level) => ({
      label: level.value,
      value: level.rows,
      text: percent(level.rows / rows),
    })),
    rows,
  );
}

function spread({ type, min, max, histogram: bins }) {
  const cell = cellsBetween(min, max, type);
  const columns = bins.map(({ low, high, rows }) => ({
    value: rows,
    text: `${cell(low)} to ${cell(high)}: ${counted(rows, "row")}`,
  }));
  return histogram(columns, cell(min), cell(max));
}
