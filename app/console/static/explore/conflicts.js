// Tables that were read in ways that do not go together. One of them must be read again.

import { path } from "../addresses.js";
import { get } from "../api.js";
import { el } from "../dom.js";
import { adviceIn } from "../reading/advice.js";
import { hasFile, rereading } from "../reading/files.js";
import { TEXT_TYPES } from "../words.js";

/** By the option that is advised: whether a column is the one that needs it. */
const NEEDS = {
  text: ({ type }) => !TEXT_TYPES.includes(type),
  decimal: ({ guessed, decimal }) => guessed && decimal === ".",
};

/** `replace` gets the dataset that was read again, and the new one. */
export async function remedyFor(recipe, notice, replace) {
  const [advice] = adviceIn(notice, Object.keys(NEEDS));
  if (!advice) return null;
  const ids = Object.values(recipe.tables);
  const datasets = await Promise.all(ids.map((id) => get(path`datasets/${id}`)));
  const isAtFault = (column) => column.name === notice.column && NEEDS[advice.option](column);
  const culprit = datasets.find((each) => hasFile(each) && each.columns.some(isAtFault));
  if (!culprit) return null;
  const { remedy } = rereading(culprit, (fresh) => replace(culprit, fresh)).advised(notice);
  return [el("p", `That is ${culprit.name}.`), remedy];
}
