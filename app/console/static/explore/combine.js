// The steps that bring in another table: beside the rows, or under them.

import { el } from "../dom.js";
import { counted } from "../format.js";
import { notices } from "../parts/feedback.js";
import { field, form, submitButton } from "../parts/forms.js";
import { tableChooser } from "../reading/chooser.js";
import { upload } from "../reading/files.js";
import { uploadLike } from "../reading/like.js";
import { chosenIn, fields, offer } from "./controls.js";
import { Recipe } from "./recipe.js";
import { asText, name, namesOf, unused } from "./sql.js";

export function joinForm(context) {
  const { recipe, columns, add } = context;
  return withOtherTable(context, upload, (other) => {
    const ours = offer(el("select"), namesOf(columns));
    const theirs = offer(el("select"), namesOf(other.columns));
    const [shared] = namesOf(other.columns).filter((each) => namesOf(columns).includes(each));
    if (shared) ours.value = theirs.value = shared;
    const keys = () => [chosenIn(ours, columns), chosenIn(theirs, other.columns)];
    return form(
      async () => add(await joining(recipe, columns, other, ...keys())),
      fields(field("Column here", ours), field("Column there", theirs)),
      submitButton("Join"),
    );
  });
}

async function joining(recipe, columns, other, ours, theirs) {
  const lookup = unused("lookup", Object.keys(recipe.tables));
  const tables = { [lookup]: other.id };
  const key = (table, column) => {
    const cell = `${table}.${name(column.name)}`;
    if (ours.type === theirs.type) return cell;
    if (![ours.type, theirs.type].every((type) => ["number", "text"].includes(type))) {
      return asText(cell, column.type);
    }
    // By value, since a spreadsheet makes 2134 of 02134. But the code 12E1 is not 120.
    const digits = `regexp_extract(${cell}, '^-?[0-9.]+$')`;
    return column.type === "text" ? `TRY_CAST(${digits} AS DOUBLE)` : cell;
  };
  const [here, there] = [key("main", ours), key(lookup, theirs)];
  const counting = recipe.with({ tables, before: "FROM ", after: "" });
  const { repeats, unmatched } = await counting.figures(
    `SELECT (SELECT count(${there}) - count(DISTINCT ${there}) FROM ${lookup}) AS repeats, ` +
      "count(*) AS unmatched FROM ",
    ` AS main ANTI JOIN ${lookup} ON ${here} = ${there}`,
  );
  if (repeats > 0) {
    const harm = "so rows here would be copied. Choose a column that names each row once.";
    throw new Error(`Values of ${theirs.name} repeat in ${other.name}, ${harm}`);
  }
  const names = namesOf(columns);
  const added = namesOf(other.columns.filter((column) => column !== theirs)).map((each) => {
    names.push(unused(each, names));
    return `, ${lookup}.${name(each)}${names.at(-1) === each ? "" : ` AS ${name(names.at(-1))}`}`;
  });
  const place = unused("place", names);
  return {
    label: `Join ${other.name} on ${ours.name}`,
    note: unmatched > 0 && `${counted(unmatched, "row")} found no match, and stayed.`,
    tables,
    before:
      `SELECT main.* EXCLUDE (${place})${added.join("")}\n` +
      `FROM (SELECT *, row_number() OVER () AS ${place} FROM `,
    after: `) AS main\nLEFT JOIN ${lookup} ON ${here} = ${there}\nORDER BY main.${place}`,
  };
}

export function appendForm(context) {
  const { recipe, dataset, add } = context;
  const store = (file, options) => uploadLike(dataset, file, options);
  return withOtherTable(context, store, (other) => {
    const more = unused("more_rows", Object.keys(recipe.tables));
    const [ours, theirs] = [dataset, other.dataset].map(({ columns }) => namesOf(columns));
    const lacking = (names, others) => names.filter((each) => unused(each, others) === each);
    const odd = [...lacking(ours, theirs), ...lacking(theirs, ours)];
    const step = {
      label: `Append ${other.name}`,
      note: odd.length > 0 && `In one table only, and missing in the other: ${odd.join(", ")}.`,
      appends: true,
      tables: { [more]: other.id },
      before: "SELECT * FROM ",
      after: ` UNION ALL BY NAME SELECT * FROM ${more}`,
    };
    const size = `${counted(other.dataset.rows, "row")}. The other steps will apply to them too.`;
    return form(() => add(step), el("p.muted", size), submitButton("Append"));
  });
}

/** A choice of a stored dataset or a new file, and below it what `rest` makes of that. */
function withOtherTable({ datasets }, store, rest) {
  const chooser = tableChooser({ datasets, onchoice: () => chooser.run(opened) });
  async function opened({ dataset: stored, file, reading }) {
    const dataset = stored ?? (await store(file, reading.options()));
    const alone = new Recipe(dataset.id, []);
    const { columns } = await alone.run(alone.sql, 1);
    const other = { id: dataset.id, name: dataset.name, dataset, columns };
    return [notices(dataset.warnings.map(reading.advised)), rest(other)];
  }
  return el("div.stack", chooser.element, chooser.outcome);
}
