// A new version, by the same request on other rows.

import { addressOf, modelPath } from "../addresses.js";
import { post } from "../api.js";
import { el, fill } from "../dom.js";
import { failure, notices } from "../parts/feedback.js";
import { actionButton, form, submitButton } from "../parts/forms.js";
import { upload } from "../reading/files.js";
import { readingOf } from "../reading/reading.js";
import { promotion } from "../training/inputs.js";

export function retrainForm({ model, run, signal }) {
  const promote = promotion();

  async function retrain({ id }) {
    const body = JSON.stringify({ dataset: id, promote: promote.read() });
    const job = await post(`${modelPath(model)}/retrain`, body);
    if (!signal.aborted) location.hash = addressOf.job(job.id);
  }

  /** A file becomes a dataset first, and for that it takes every reading option. */
  async function store({ name, file, reading: layout }) {
    const place = el("div.stack");
    const reading = readingOf({ name, given: layout.options() }, read);
    async function read(options) {
      const dataset = await upload(file, options).catch(reading.refused);
      if (dataset.warnings.length === 0) return retrain(dataset);
      const proceed = actionButton("Retrain on it as it was read", () => retrain(dataset));
      fill(place, notices(dataset.warnings.map(reading.advised)), proceed);
    }
    await read(reading.options()).catch((error) => fill(place, failure(error)));
    return [place, reading.panel];
  }

  return form(
    () => run((source) => (source.dataset ? retrain(source.dataset) : store(source))),
    el("p.muted", "Adds a version by the same request. What that left open is chosen again."),
    el("div.fields", promote.fields),
    submitButton("Retrain on it"),
  );
}
