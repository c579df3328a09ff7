// The start: a place to drop a file, and what the service already holds.

import { addressOf } from "../addresses.js";
import { all } from "../api.js";
import { el } from "../dom.js";
import { datasetFacts } from "../parts/datasets.js";
import { deleteDataset, deleteModel } from "../parts/deleting.js";
import { actionButton } from "../parts/forms.js";
import { importer } from "../parts/importing.js";
import { recentJobs } from "../parts/jobs.js";
import { entry, heading } from "../parts/layout.js";
import { searchable } from "../parts/search.js";
import { uploader } from "../parts/upload.js";
import { METHODS } from "../words.js";

const MODELS = {
  hint: "name or target",
  textsOf: ({ name, target, type }) => [name, target, METHODS[type]],
  addressOf: addressOf.model,
  factsOf: ({ target, type, version, latest }) => [
    `Predicts ${target}`,
    METHODS[type],
    `version ${version} is live`,
    latest > version && `version ${latest} is the newest`,
  ],
  discard: deleteModel,
};

const DATASETS = {
  hint: "name or column",
  textsOf: ({ name, columns }) => [name, ...columns.map((column) => column.name)],
  addressOf: ({ id }) => addressOf.profile(id),
  factsOf: (dataset) => [
    ...datasetFacts(dataset),
    dataset.inline && "sent with a training request",
    dataset.lineage && "made by a query",
  ],
  discard: deleteDataset,
};

export async function homePage({ signal }) {
  const models = list("Models", MODELS, refresh, importer(signal));
  const datasets = list("Datasets", DATASETS, refresh);
  function refresh() {
    return Promise.all([all("models").then(models.show), all("datasets").then(datasets.show)]);
  }
  // The jobs first, or one that ended in between would be shown without its model.
  const jobs = await recentJobs(signal, refresh);
  await refresh();
  return [
    heading(
      "Start with a table",
      "See what is in it, train a model on it, and learn whether to trust that model.",
    ),
    uploader(signal),
    jobs,
    el("div.halves", models.element, datasets.element),
  ];
}

function list(title, kind, refresh, below) {
  const items = searchable(title, { ...kind, render }, below);
  function render(item) {
    async function discard() {
      if (!(await kind.discard(item))) return;
      await refresh();
      items.focus();
    }
    const button = actionButton("Delete", discard, `Delete: ${item.name}`);
    return entry(kind.addressOf(item), item.name, kind.factsOf(item), button);
  }
  return items;
}
