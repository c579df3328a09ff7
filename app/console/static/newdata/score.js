// Scores every row of a table, and saves the answer as a file.

import { modelPath, withQuery } from "../addresses.js";
import { send } from "../api.js";
import { el } from "../dom.js";
import { counted } from "../format.js";
import { download, downloadButton, fileName } from "../parts/download.js";
import { notices } from "../parts/feedback.js";
import {
  checkbox,
  field,
  form,
  linesInput,
  linesOf,
  menu,
  submitButton,
  ticked,
} from "../parts/forms.js";
import { card } from "../parts/layout.js";
import { asRequest } from "../reading/chooser.js";

const LONGEST_QUERY = 6000; // The names to copy go in the address, and proxies take 8 KiB.
const FORMATS = {
  csv: ["CSV", "text/csv"],
  xlsx: ["Excel", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"],
  parquet: ["Parquet", "application/vnd.apache.parquet"],
};

export function scoreForm({ model, trainedOn, run }) {
  const format = menu(Object.entries(FORMATS).map(([ending, [label]]) => [ending, label]));
  const kept = linesInput();
  const [inputs, explain, interval] = [checkbox({ checked: true }), checkbox(), checkbox()];
  const inputNames = model.inputs.map(({ name }) => name);
  const canCopy = withQuery("", { keep: inputNames }).length <= LONGEST_QUERY;
  const leftOut = model.warnings.filter(({ code }) => code === "id_column").map((it) => it.column);

  /** A file's columns are not known here, so it is tried with the ids of the training data. */
  async function score(source) {
    const ids = new Set([...idsOf(source.dataset), ...idsOf(trainedOn), ...leftOut]);
    for (;;) {
      try {
        return await scoreWith(ids, source);
      } catch (error) {
        if (error.code !== "unknown_column" || !ids.delete(error.column)) throw error;
      }
    }
  }

  async function scoreWith(ids, source) {
    const copied = canCopy && inputs.checked ? inputNames : [];
    const query = {
      keep: [...new Set([...ids, ...linesOf(kept), ...copied])],
      explain: explain.checked,
      interval: interval.checked ? 0.95 : null,
      errors: "rows",
    };
    const name = fileName(model, `-predictions.${format.value}`);
    const request = { ...asRequest(source, query), accept: FORMATS[format.value][1] };
    const response = await send("POST", `${modelPath(model)}/predict`, request);
    const blob = await response.blob();
    download(blob, name);
    return receipt(response.headers, source, downloadButton(`Download ${name}`, blob, name));
  }

  return form(
    () => run(score),
    el("p.muted", "A prediction for every row, in the same order."),
    el(
      "div.fields",
      field("Answer as", format),
      field("Other columns to copy", kept, "One on each line. Known ids are copied anyway."),
    ),
    canCopy && ticked(inputs, "Copy the model's inputs"),
    ticked(explain, "Add what each column contributes"),
    model.highest_interval >= 0.95 && ticked(interval, "Add 95% prediction intervals"),
    submitButton("Score and download"),
  );
}

const idsOf = (dataset) =>
  (dataset?.columns ?? []).filter(({ type }) => type === "id").map(({ name }) => name);

function receipt(headers, { name, reading }, button) {
  const [rows, failed] = ["Rows", "Failed-Rows"].map((it) => Number(headers.get(`Lineal-${it}`)));
  const message = `${counted(failed, "row")} could not be scored. The column \`error\` says why.`;
  return card(
    `Scored ${counted(rows, "row")}`,
    `Of ${name}`,
    failed > 0 && notices([{ message }], "bad"),
    notices(JSON.parse(headers.get("Lineal-Warnings")).map(reading.advised)),
    button,
  );
}
