// A new version with another threshold, made without training.

import { addressOf, modelPath } from "../addresses.js";
import { post } from "../api.js";
import { el } from "../dom.js";
import { percent } from "../format.js";
import { threshold } from "../training/inputs.js";
import { form } from "./forms.js";
import { card } from "./layout.js";

export function thresholdCard(model, signal) {
  const cut = threshold();
  async function revise() {
    if (cut.read() === undefined) throw new Error("Give a threshold.");
    const body = JSON.stringify({ threshold: cut.read() });
    const { version } = await post(`${modelPath(model)}/revise`, body);
    if (!signal.aborted) location.hash = addressOf.model({ name: model.name, version });
  }
  const { positive, threshold: now } = model.settings;
  return card(
    "Another threshold",
    `Version ${model.version} answers “${positive}” at a chance of ${percent(now)} or more.`,
    form(revise, el("div.fields.compact", cut.fields), el("button", "Add a version with this cut")),
  );
}
