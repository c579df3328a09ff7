// Adds a model from the JSON export of another Lineal.

import { addressOf, path } from "../addresses.js";
import { post } from "../api.js";
import { el } from "../dom.js";
import { nameInput } from "../training/naming.js";
import { field, form, submitButton } from "./forms.js";
import { folded } from "./layout.js";

export function importer(signal) {
  const [picker, name] = [el("input", { type: "file", required: true }), nameInput()];
  async function send() {
    const { model, version } = await post(path`models/${name.value}/import`, picker.files[0]);
    if (!signal.aborted) location.hash = addressOf.model({ name: model, version });
  }
  return folded(
    "Import a model",
    form(
      send,
      field("JSON export", picker),
      field("Name to give it", name, "A name that is taken gets a new version, which is not live."),
      submitButton("Import"),
    ),
  );
}
