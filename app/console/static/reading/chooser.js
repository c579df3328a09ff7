// A choice of a stored dataset or a file, and below it whatever is done with that table.

import { el, fill } from "../dom.js";
import { datasetFacts } from "../parts/datasets.js";
import { slot } from "../parts/feedback.js";
import { field, menu, options } from "../parts/forms.js";
import { rereading } from "./files.js";
import { readingOf } from "./reading.js";

const entryOf = (dataset) => [dataset.id, `${dataset.name} (${datasetFacts(dataset).join(", ")})`];

/**
 * `run(task)` shows in `outcome` what the task makes of the source, and does so again whenever the
 * file is read in another way. A source has a `name`, a `reading`, and a `dataset` or a `file`.
 */
export function tableChooser({ datasets, offered, onchoice }) {
  const stored = menu([["", "Choose a dataset"], ...datasets.map(entryOf)]);
  const picker = el("input", { type: "file" });
  const panel = el("div");
  const outcome = slot();
  const known = [...datasets];
  let source, task;

  async function run(asked) {
    task = asked;
    await outcome.show(attempt(source), task && source && `Reading ${source.name}…`);
    outcome.element.firstElementChild?.scrollIntoView({ block: "nearest" });
  }

  async function attempt(chosen) {
    if (!task) return [];
    if (!chosen) throw new Error("Choose a dataset or a file first.");
    return task(chosen).catch(chosen.reading.refused);
  }

  function ofDataset(dataset) {
    const reading = rereading(dataset, (fresh) => {
      known.push(fresh);
      stored.append(...options([entryOf(fresh)]));
      if (source?.dataset !== dataset) return; // Another was chosen meanwhile.
      stored.value = fresh.id;
      adopt(ofDataset(fresh));
      return run(task);
    });
    return { name: dataset.name, dataset, reading };
  }

  function ofFile(file) {
    const { name } = file;
    return { name, file, reading: readingOf({ name, offered }, () => run(task)) };
  }

  function adopt(chosen) {
    source = chosen;
    fill(panel, source?.reading.panel);
  }

  function choose(chosen) {
    adopt(chosen);
    run(null);
    if (source) onchoice?.(source);
  }

  stored.onchange = () => {
    const dataset = known.find(({ id }) => id === stored.value);
    picker.value = "";
    choose(dataset && ofDataset(dataset));
  };
  picker.onchange = () => {
    const [file] = picker.files;
    stored.value = "";
    choose(file && ofFile(file));
  };
  const choices = el("div.fields", field("A stored dataset", stored), field("Or a file", picker));
  return { element: el("div.stack", choices, panel), outcome: outcome.element, run };
}

/** The source as the body and the query of a request. */
export const asRequest = ({ dataset, file, reading }, query) =>
  dataset
    ? { body: JSON.stringify({ dataset: dataset.id }), query }
    : { body: file, query: { ...reading.options(), ...query } };
