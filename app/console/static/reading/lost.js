// The options of a file that was sent from elsewhere. Its dataset does not say which were given.

import { path } from "../addresses.js";
import { post, remove } from "../api.js";
import { TEXT_TYPES } from "../words.js";
import { adviceIn } from "./advice.js";

const USUAL = { delimiter: ",", encoding: "utf-8", header_row: 1, decimal: "." };

function layoutOf({ read_as: { delimiter, encoding, header_row, sheet, decimal, date_order } }) {
  const all = { encoding, header_row, sheet, decimal, date_order };
  const pairs = Object.entries({ ...all, delimiter: delimiter === "\t" ? "tab" : delimiter });
  return pairs.filter(([, value]) => value != null && value !== " ");
}

const warnsOf = ({ warnings }, option) => warnings.some((it) => adviceIn(it, [option]).length > 0);

/** What is unusual, and was not a guess that the dataset warns of. */
export function likelyOptions(dataset) {
  const wasGiven = ([name, value]) => value !== USUAL[name] && !warnsOf(dataset, name);
  const lists = { missing: dataset.read_as.missing, category: dataset.categories ?? [] };
  return { ...Object.fromEntries(layoutOf(dataset).filter(wasGiven)), ...lists };
}

/** The further options that give this dataset, found by reading its file on trial. */
export async function lostOptions(dataset, file, found = {}) {
  const options = { ...likelyOptions(dataset), ...found };
  const more = await onTrial(file, options).then(
    (trial) => (trial.sha256 === dataset.sha256 ? differences(dataset, trial) : {}),
    (error) => settling(dataset, error),
  );
  const text = [...new Set([...(found.text ?? []), ...(more.text ?? [])])];
  const next = { ...found, ...more, ...(text.length > 0 && { text }) };
  return JSON.stringify(next) === JSON.stringify(found) ? found : lostOptions(dataset, file, next);
}

async function onTrial(file, options) {
  const trial = await post("datasets", file, options);
  await remove(path`datasets/${trial.id}`);
  return trial;
}

function differences(dataset, trial) {
  const tried = new Map(layoutOf(trial));
  const layout = layoutOf(dataset).filter(([name, value]) => value !== tried.get(name));
  if (layout.length > 0) return Object.fromEntries(layout);
  if (trial.rows < dataset.rows && warnsOf(trial, "keep_totals")) return { keep_totals: "true" };
  const typed = new Set(namesOf(trial, (type) => !TEXT_TYPES.includes(type)));
  return { text: namesOf(dataset, (it) => TEXT_TYPES.includes(it)).filter((it) => typed.has(it)) };
}

const namesOf = ({ columns }, isWanted) =>
  columns.filter(({ type }) => isWanted(type)).map(({ name }) => name);

/** What the first reading must have been told, not to be refused in this way. */
function settling({ columns }, error) {
  if (error.status !== 422) throw error;
  const { name, type, decimal, date_order } = columns.find((it) => it.name === error.column) ?? {};
  if (TEXT_TYPES.includes(type)) return { text: [name] };
  return { number: { decimal }, date: { date_order } }[type] ?? {};
}
