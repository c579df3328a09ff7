// Chooses the dataset for settings that have none, and leads on to the training form.

import { addressOf, path } from "../addresses.js";
import { all, find } from "../api.js";
import { el } from "../dom.js";
import { counted } from "../format.js";
import { notices } from "../parts/feedback.js";
import { heading } from "../parts/layout.js";
import { tableChooser } from "../reading/chooser.js";
import { marksNote, uploadLike } from "../reading/like.js";

export async function dataPage({ query, isGone }) {
  const from = query.get("from");
  const datasets = await all("datasets");
  const model = from && (await find(path`models/${from}`));
  const earlier = datasets.find(({ id }) => id === model?.dataset);
  const chooser = tableChooser({ datasets, onchoice: () => chooser.run(leadOn) });

  async function leadOn({ dataset: stored, file, reading }) {
    const { id, rows, columns, warnings } =
      stored ?? (await uploadLike(earlier, file, reading.options()));
    const href = addressOf.training(id, Object.fromEntries(query));
    return [
      el("p.muted", `${counted(rows, "row")} · ${counted(columns.length, "column")}`),
      notices(warnings.map(reading.advised)),
      el("a.button.primary", { href }, "Go on to the settings"),
    ];
  }

  const marks = marksNote(earlier);
  return [
    heading("Choose a dataset", from ? `To train on with the settings of ${from}` : "To train on"),
    isGone && el("p.note.warn", "The dataset that was to be used has been deleted."),
    el("div.card.stack", chooser.element, marks && el("p.muted", marks), chooser.outcome),
  ];
}
