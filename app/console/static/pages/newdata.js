// What can be done with a version and a table that it has not seen.

import { all } from "../api.js";
import { compareForm } from "../newdata/compare.js";
import { driftForm } from "../newdata/drift.js";
import { evaluateForm } from "../newdata/evaluate.js";
import { retrainForm } from "../newdata/retrain.js";
import { scoreForm } from "../newdata/score.js";
import { card, switcher } from "../parts/layout.js";
import { tableChooser } from "../reading/chooser.js";
import { LAYOUT_OPTIONS } from "../reading/options.js";

export async function newDataTab(model, { versions, live, signal }) {
  const datasets = await all("datasets");
  const { element, outcome, run } = tableChooser({ datasets, offered: LAYOUT_OPTIONS });
  const trainedOn = datasets.find(({ id }) => id === model.dataset);
  const context = { model, trainedOn, versions, live, run, signal };
  const opening = (build) => () => {
    run(null);
    return build(context);
  };
  const tasks = switcher("What to do with it", {
    Score: opening(scoreForm),
    Evaluate: opening(evaluateForm),
    Drift: opening(driftForm),
    Compare: opening(compareForm),
    Retrain: opening(retrainForm),
  });
  return [
    card("New data", "A file becomes a dataset only if you retrain on it.", element, tasks),
    outcome,
  ];
}
