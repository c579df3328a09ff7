// The model as a file that scores without Lineal.

import { modelPath } from "../addresses.js";
import { send } from "../api.js";
import { el } from "../dom.js";
import { download, fileName } from "../parts/download.js";
import { field, form, linesInput, linesOf, menu } from "../parts/forms.js";
import { card } from "../parts/layout.js";

export async function exportTab(model) {
  const dialect = menu([
    ["sqlite", "SQLite"],
    ["postgres", "PostgreSQL"],
  ]);
  const kept = linesInput();
  const sql = {
    read: () => ({ dialect: dialect.value, keep: linesOf(kept) }),
    fields: [
      field("Database", dialect),
      field("Columns to copy", kept, "Such as an id, one on each line."),
    ],
  };
  return [
    el("p.muted", "Each holds the model with all its preprocessing, and gives the same answers."),
    el(
      "div.tiles",
      exportCard(model, "JSON", "The whole model, to archive or to import into another Lineal."),
      exportCard(model, "ONNX", "For onnxruntime, in any language."),
      exportCard(model, "SQL", "One SELECT over a table called input.", sql),
    ),
  ];
}

function exportCard(model, label, purpose, settings) {
  const format = label.toLowerCase();
  async function save() {
    const query = { format, ...settings?.read() };
    const response = await send("GET", `${modelPath(model)}/export`, { query });
    download(await response.blob(), fileName(model, `.${format}`));
  }
  return card(label, purpose, form(save, settings?.fields, el("button", `Download ${label}`)));
}
