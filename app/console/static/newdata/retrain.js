// A new version, by the same request on other rows.

import { addressOf, modelPath, path } from "../addresses.js";
import { get, post } from "../api.js";
import { el, fill } from "../dom.js";
import { failure, notices } from "../parts/feedback.js";
import { actionButton, form, submitButton } from "../parts/forms.js";
import { marksNote, uploadLike } from "../reading/like.js";
import { readingOf } from "../reading/reading.js";
import { promotion } from "../training/inputs.js";
import { valueAt } from "../training/request.js";
import { TEXT_TYPES } from "../words.js";

export function retrainForm({ model, trainedOn, run, signal }) {
  const promote = promotion();

  async function retrain({ id }) {
    const body = JSON.stringify({ dataset: id, promote: promote.read() });
    const job = await post(`${modelPath(model)}/retrain`, body);
    if (!signal.aborted) location.hash = addressOf.job(job.id);
  }

  async function unlessInDoubt(dataset, reading, warnings = []) {
    const doubts = [...warnings, ...(await misreadings(model, dataset))];
    if (doubts.length === 0) return retrain(dataset);
    const proceed = actionButton("Retrain on it as it was read", () => retrain(dataset));
    return [notices(doubts.map(reading.advised)), proceed];
  }

  /** A file becomes a dataset first, and for that it takes every reading option. */
  async function store({ name, file, reading: layout }) {
    const place = el("div.stack");
    const reading = readingOf({ name, given: layout.options() }, read);
    async function read(options) {
      const dataset = await uploadLike(trainedOn, file, options).catch(reading.refused);
      fill(place, await unlessInDoubt(dataset, reading, dataset.warnings));
    }
    await read(reading.options()).catch((error) => fill(place, failure(error)));
    return [place, reading.panel];
  }

  const start = (source) =>
    source.dataset ? unlessInDoubt(source.dataset, source.reading) : store(source);
  const purpose = "Adds a version by the same request. What that left open is chosen again. ";
  return form(
    () => run(start),
    el("p.muted", purpose, marksNote(trainedOn)),
    el("div.fields", promote.fields),
    submitButton("Retrain on it"),
  );
}

/** Signs that the model's columns were read otherwise than those that it learned from. */
async function misreadings({ inputs, target, settings }, { id, columns }) {
  const isLeftOpen = (name, setting) => !valueAt(settings, ["columns", name, setting]);
  const { alerts } = await get(path`datasets/${id}/profile`);
  const used = new Map([[target, null], ...inputs.map(({ name, type }) => [name, type])]);
  const hidesGaps = ({ code, column }) =>
    code === "sentinel" && used.has(column) && isLeftOpen(column, "missing");
  const isRetyped = ({ name, type }) =>
    TEXT_TYPES.includes(used.get(name)) && !TEXT_TYPES.includes(type) && isLeftOpen(name, "as");
  const retyped = columns.filter(isRetyped).map(({ name, type }) => ({
    column: name,
    message: `'${name}' was text, and here it is a ${type}. To keep it as written, set \`text\`.`,
  }));
  return [...alerts.filter(hidesGaps), ...retyped];
}
