// Deleting, after saying what goes and what stays. Each gives true if it was done.

import { modelPath, path } from "../addresses.js";
import { all, find, remove } from "../api.js";
import { el } from "../dom.js";
import { counted, listed } from "../format.js";
import { datasetFacts } from "./datasets.js";
import { ask } from "./dialog.js";
import { isUnfinished } from "./jobs.js";

const LOG = "Its prediction log, with every logged prediction and outcome";
const INLINE_ROWS = "Any rows sent with a training request, unless something else uses them";

function confirmed(title, address, { goes, stays }) {
  const part = (heading, lines) => {
    const items = lines.filter(Boolean).map((line) => el("li", line));
    return el("section", { ariaLabel: heading }, el("h3", heading), el("ul.points", items));
  };
  return ask(
    { title, verb: "Delete", isDestructive: true, action: () => remove(address) },
    part("What goes", goes),
    part("What stays", stays),
    el("p.muted", "This cannot be undone."),
  );
}

export async function deleteDataset(dataset) {
  const { id, name } = dataset;
  const [models, datasets, jobs] = await Promise.all(
    ["models", "datasets", "jobs"].map((list) => all(list)),
  );
  const ownJobs = jobs.filter(({ dataset }) => dataset === id);
  const failed = ownJobs.filter(({ status }) => status === "failed");
  const trained = await versionsTrainedOn(id, models, ownJobs);
  const copies = datasets.filter(({ lineage }) =>
    Object.values(lineage?.tables ?? {}).includes(id),
  );
  return confirmed(`Delete the dataset “${name}”?`, path`datasets/${id}`, {
    goes: [
      `Its table: ${datasetFacts(dataset).join(", ")}`,
      failed.length > 0 && `The reason given for ${counted(failed.length, "failed job")} on it`,
    ],
    stays: [
      trained.length > 0
        ? `The versions that were trained on it, which keep serving: ${listed(trained)}`
        : "Every model",
      copies.length > 0 && `The datasets that were made from it: ${namesOf(copies)}`,
    ],
  });
}

async function versionsTrainedOn(id, models, jobs) {
  const suspects = models.filter(
    ({ name, dataset }) => dataset === id || jobs.some(({ model }) => model === name),
  );
  const versions = await Promise.all(
    suspects.map(({ name }) => all(path`models/${name}/versions`)),
  );
  return versions
    .flat()
    .filter(({ dataset }) => dataset === id)
    .map(({ name, version }) => `${name}@${version}`);
}

export async function deleteModel({ name }) {
  const [versions, jobs, datasets, logging] = await Promise.all([
    all(path`models/${name}/versions`),
    all("jobs", { model: name }),
    all("datasets"),
    find(path`models/${name}/logging`),
  ]);
  const numbers = listed(versions.map(({ version }) => String(version)));
  const aliases = versions.flatMap(({ aliases }) => aliases);
  const data = trainingData([...versions, ...jobs], datasets);
  return confirmed(`Delete the model “${name}”?`, path`models/${name}`, {
    goes: [
      `${counted(versions.length, "version")}: ${numbers}. Calls to “${name}” will fail`,
      `Its aliases, with their history: ${listed(aliases)}`,
      logging && LOG,
      data.goes,
    ],
    stays: [
      data.stays,
      "The records of its jobs",
      jobs.some(isUnfinished) && "Its unfinished jobs, which will make it anew unless cancelled",
    ],
  });
}

export async function deleteVersion(model) {
  const { name, version } = model;
  const data = trainingData([model], await all("datasets"));
  return confirmed(`Delete version ${version} of “${name}”?`, modelPath(model), {
    goes: [`Version ${version}. Calls to “${name}@${version}” will fail`, data.goes],
    stays: ["The other versions, the aliases, and the prediction log if there is one", data.stays],
  });
}

/** Of versions or of jobs. */
function trainingData(users, datasets) {
  const used = datasets.filter(({ id }) => users.some(({ dataset }) => dataset === id));
  const uploaded = used.filter(({ inline }) => !inline);
  return {
    goes: uploaded.length < used.length && INLINE_ROWS,
    stays: uploaded.length > 0 && `The datasets that it used: ${namesOf(uploaded)}`,
  };
}

export const deleteLog = ({ name }) =>
  confirmed(`Stop logging “${name}”, and delete its log?`, path`models/${name}/logging`, {
    goes: [LOG],
    stays: ["The model, which keeps serving", "Any dataset that was saved from the log"],
  });

export const deleteJob = ({ id, model }) =>
  confirmed(`Delete this job of “${model}”?`, path`jobs/${id}`, {
    goes: ["Its record and its settings", INLINE_ROWS],
    stays: ["Every model, and every dataset that was uploaded"],
  });

const namesOf = (datasets) => listed(datasets.map(({ name }) => name));
