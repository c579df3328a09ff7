// A query's answer, as a table and as a chart.

import { el, fill } from "../dom.js";
import { cell, count, counted, number } from "../format.js";
import { bars } from "../parts/charts.js";
import { notices } from "../parts/feedback.js";
import { table } from "../parts/layout.js";

const GROUPS_AT_ONCE = 500;
const MOST_COLUMNS = 100;

/** A number keeps all its digits, since it may be a code. */
function exact(value, type) {
  if (value == null) return "";
  if (type === "list") return value.join(", ");
  if (type === "object") return JSON.stringify(value);
  return type === "number" ? String(value) : cell(value, type);
}

const header = ({ name, type }) => (type === "number" ? { figure: name } : name);

export function rowsView({ columns, items, warnings }) {
  const shown = columns.slice(0, MOST_COLUMNS);
  const rows = items.map((item) => shown.map(({ name, type }) => exact(item[name], type)));
  return [notices(warnings), table("First rows", shown.map(header), rows)];
}

/** The figures start at the count of rows, or else are the last column. That one is charted. */
export function groupsView({ columns, items, truncated, warnings }) {
  const last = columns.at(-1);
  const counts = columns.findLastIndex(({ name }) => /^rows(_\d+)?$/.test(name));
  const keys = columns.slice(0, counts > 0 ? counts : -1);
  const label = (item, { name, type }) =>
    item[name] == null ? "(missing)" : exact(item[name], type);
  const figure = (item, { name, type }) => (type === "number" ? number : exact)(item[name], type);
  const texts = (item) => columns.map((one, at) => (at < keys.length ? label : figure)(item, one));

  function chart(some) {
    const series = new Map();
    const bar = (item) => {
      const labels = keys.map((key) => label(item, key));
      if (!series.has(labels[1])) series.set(labels[1], series.size);
      return {
        label: labels.join(" · "),
        value: item[last.name] ?? 0,
        text: figure(item, last),
        series: keys.length > 1 ? series.get(labels[1]) : null,
      };
    };
    return el("div.stack", el("h3", last.name), bars(some.map(bar)));
  }

  const halves = el("div.halves.groups");
  const more = el("button.more", { type: "button", onclick: extend });
  let shown = 0;
  function extend() {
    const some = items.slice(0, (shown = Math.max(2 * shown, GROUPS_AT_ONCE)));
    const isCharted = last.type === "number" && keys.length > 0;
    fill(halves, isCharted && chart(some), table("Groups", columns.map(header), some.map(texts)));
    more.textContent = `Show more (${count(items.length - some.length)} left)`;
    more.hidden = some.length === items.length;
  }
  extend();
  const size = counted(items.length, "group");
  return [
    notices(warnings),
    truncated ? el("p.note.warn", `Only the first ${size} came.`) : el("p.muted", size),
    halves,
    more,
  ];
}
