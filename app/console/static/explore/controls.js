// Controls that the steps and the groups share.

import { el, fill } from "../dom.js";
import { field, form, options } from "../parts/forms.js";
import { name } from "./sql.js";

const MOST_SUGGESTIONS = 200;

export const fields = (...content) => el("div.fields.roomy", content);

/** Replaces a select's options, each its own label, and keeps its choice if it can. */
export function offer(select, values, none) {
  const chosen = select.value;
  fill(select, options([...(none ? [["", none]] : []), ...values.map((each) => [each, each])]));
  if (values.includes(chosen)) select.value = chosen;
  return select;
}

export const chosenIn = (select, columns) => columns.find((each) => each.name === select.value);

/** A column's commonest values, or a list's commonest items. */
export async function commonest(recipe, column) {
  const cell = column.type === "list" ? `unnest(${name(column.name)})` : name(column.name);
  const sql = recipe.sqlFor({
    before: `SELECT level FROM (SELECT ${cell} AS level FROM `,
    after: ") WHERE level IS NOT NULL GROUP BY 1 ORDER BY count(*) DESC, 1",
  });
  return (await recipe.run(sql, MOST_SUGGESTIONS)).items.map(({ level }) => String(level));
}

/** The SQL that ran, which can be changed and run again. `read` gives it as it now stands. */
export function editor(label, sql, run) {
  const rows = Math.min(sql.split("\n").length + 1, 14);
  const area = el("textarea.code", { value: sql, rows, spellcheck: false });
  const untouched = area.value; // Not always `sql`, whose carriage returns it has changed.
  const read = () => (area.value === untouched ? sql : area.value.replace(/[\s;]+$/, ""));
  const element = form(() => run(read()), field(label, area), el("button", `Run the ${label}`));
  return { element, read };
}
