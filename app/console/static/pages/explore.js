// Prepares a table step by step, compares its groups, and saves it as a new dataset.

import { addressOf, path } from "../addresses.js";
import { all, get, post } from "../api.js";
import { el, fill } from "../dom.js";
import { appendForm, joinForm } from "../explore/combine.js";
import { remedyFor } from "../explore/conflicts.js";
import { editor } from "../explore/controls.js";
import { filterForm } from "../explore/filter.js";
import { groupsCard } from "../explore/groups.js";
import { Recipe } from "../explore/recipe.js";
import { rowsView } from "../explore/results.js";
import { retypeForm } from "../explore/retype.js";
import { counted } from "../format.js";
import { field, form, submitButton } from "../parts/forms.js";
import { card, heading, switcher } from "../parts/layout.js";
import { datasetName } from "../reading/files.js";

const FIRST_ROWS = 5;

export async function explorePage({ id, query, signal }) {
  const [dataset, datasets] = await Promise.all([get(path`datasets/${id}`), all("datasets")]);
  const { steps = "[]", ...choices } = Object.fromEntries(query);
  const content = el("div.stack");
  let current;

  const addressFor = ({ steps }) =>
    addressOf.explore(id, { ...choices, steps: steps.length > 0 ? JSON.stringify(steps) : null });
  const remember = () => history.replaceState(null, "", addressFor(current));

  /** Gives a warning or a refusal its remedy, which takes the same steps on the new reading. */
  async function advised(recipe, notice) {
    const remedy = await remedyFor(recipe, notice, (old, fresh) => {
      if (!signal.aborted) location.hash = addressFor(recipe).replaceAll(old.id, fresh.id);
    });
    return Object.assign(notice, { remedy });
  }

  function open(saved) {
    const target = saved.columns.find(({ name }) => name === choices.target)?.name;
    if (!signal.aborted) location.hash = addressOf.profile(saved.id, { target });
  }

  /** A recipe that fails changes nothing on the page. */
  async function adopt(recipe) {
    const [first, { rows }] = await Promise.all([
      recipe.run(recipe.sql, FIRST_ROWS),
      recipe.figures("SELECT count(*) AS rows FROM "),
    ]).catch(async (error) => Promise.reject(await advised(recipe, error)));
    await Promise.all(first.warnings.map((warning) => advised(recipe, warning)));
    if (signal.aborted) return;
    const { columns } = first;
    const add = (step) => adopt(recipe.with(step));
    const size = `${counted(rows, "row")} · ${counted(columns.length, "column")}`;
    const edit = (whole) => add({ label: "Edit the SQL", whole });
    const sql = editor("SQL of the table", recipe.sql, edit);
    const types = recipe.typesFor(columns);
    const request = () => ({ sql: sql.read(), tables: recipe.tables, types });
    const isFirst = !current;
    current = recipe;
    fill(
      content,
      groupsCard({ recipe, columns }, choices, remember),
      card(
        "Prepare the table",
        "The groups above follow each step. The dataset itself is never changed.",
        stepList(recipe, adopt),
        stepChooser({ recipe, columns, dataset, datasets, add }),
      ),
      card("The result", size, rowsView(first), sql.element, saveForm(dataset.name, request, open)),
    );
    remember();
    if (!isFirst) content.querySelector(".tabs button").focus();
  }

  await adopt(new Recipe(id, JSON.parse(steps)));
  const back = el("a.button", { href: addressOf.profile(id) }, "Profile");
  return [heading(dataset.name, "Explore and prepare", back), content];
}

function stepList(recipe, adopt) {
  if (recipe.steps.length === 0) return null;
  const entry = ({ label, note }) => el("li", label, note && el("small.warn", note));
  const undo = el("button", "Undo the last step");
  return form(() => adopt(recipe.undone()), el("ol.steps", recipe.steps.map(entry)), undo);
}

const stepChooser = (context) =>
  switcher("Add a step", {
    "Filter rows": () => filterForm(context),
    "Retype a column": () => retypeForm(context),
    "Join a lookup": () => joinForm(context),
    "Append a file": () => appendForm(context),
  });

function saveForm(source, request, then) {
  const label = el("input", { value: datasetName(`${source}, prepared`), required: true });
  async function save() {
    then(await post("datasets/derive", JSON.stringify({ ...request(), name: label.value })));
  }
  return form(save, el("div.fields", field("Name", label)), submitButton("Save as a dataset"));
}
