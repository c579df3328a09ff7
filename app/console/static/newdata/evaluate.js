// How a version does on rows whose outcome is known.

import { modelPath } from "../addresses.js";
import { get } from "../api.js";
import { el } from "../dom.js";
import { count, counted } from "../format.js";
import { banner } from "../parts/feedback.js";
import { field, form, submitButton, suggesting } from "../parts/forms.js";
import { card, table } from "../parts/layout.js";
import { metricTile } from "../parts/metrics.js";
import { GRADES, keyMetrics } from "../words.js";
import { measure } from "./measuring.js";

const VERDICTS = {
  good: [GRADES.pass, "As good as in validation"],
  worse: [GRADES.fail, "Worse than in validation"],
  unknown: [{ tone: "neutral", label: "Unknown" }, "Cannot tell whether it has decayed"],
};
const FLATTERED = "These are the rows that it was trained on, so the figures flatter it.";

export function evaluateForm({ model, run }) {
  const by = el("input");
  const byField = field(
    "Break down by",
    by,
    "A column, if you want figures for each of its values.",
  );
  const groupings = model.inputs.filter(({ type }) => ["category", "boolean"].includes(type));
  byField.append(
    suggesting(
      by,
      groupings.map(({ name }) => name),
    ),
  );

  async function evaluate(source) {
    const column = by.value;
    const [{ figures, warnings, button }, metrics] = await Promise.all([
      measure(model, "evaluate", source, { by: column }),
      get(`${modelPath(model)}/metrics`),
    ]);
    const keys = keyMetrics(model, metrics);
    const tile = (metric) =>
      metricTile(metric, figures, `on ${counted(figures.rows, "row")}`, {
        "Held out": metrics.validation,
        Training: metrics.train,
      });
    return [
      banner(...VERDICTS[figures.verdict], figures.reason),
      source.dataset?.id === model.dataset && el("p.note.warn", FLATTERED),
      warnings,
      el("div.tiles.thirds", keys.map(tile)),
      figures.confusion && confusion(figures.confusion),
      figures.segments && segments(column, figures.segments, keys),
      button,
    ];
  }

  return form(
    () => run(evaluate),
    el("p.muted", `How well it predicts these rows, which must have the column “${model.target}”.`),
    el("div.fields", byField),
    submitButton("Evaluate the model"),
  );
}

function confusion({ labels, matrix }) {
  const headers = ["Actual", ...labels.map((label) => ({ figure: `Predicted ${label}` }))];
  const rows = matrix.map((row, at) => [String(labels[at]), ...row.map((each) => count(each))]);
  return card("Right and wrong answers", null, table("Confusion matrix", headers, rows));
}

function segments(column, items, keys) {
  const headers = [column, { figure: "Rows" }, ...keys.map(({ label }) => ({ figure: label }))];
  const rows = items.map((item) => [
    String(item.value ?? "(missing)"),
    count(item.rows),
    ...keys.map(({ key, format }) => format(item[key])),
  ]);
  return card(`By ${column}`, null, table("Segments", headers, rows));
}
