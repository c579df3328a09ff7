// What the training form starts from. A draft is a model's `name`, a `request`, the settings that
// are set `aside`, and the editor's `text` while that is no request.

import { path } from "../addresses.js";
import { get } from "../api.js";
import { listed } from "../format.js";
import { forget, recall, remember } from "../memory.js";
import { freeName } from "./naming.js";
import { fittedTo, requestOf, withRole } from "./request.js";
import { settled } from "./scope.js";

const keyOf = ({ id }, query) =>
  ["draft", id, ...["from", "advice", "job"].map((name) => query.get(name))].join(" ");

export const keepDraft = (dataset, query, draft) => remember(keyOf(dataset, query), draft);
export const dropDraft = (dataset, query) => forget(keyOf(dataset, query));

/** Should the job fail, its page leads back to the form as it stood. */
export const keepForJob = ({ id }, draft) => remember(`job ${id}`, draft);

/** Also gives whether the draft `wasKept` from an earlier visit, and `warnings` about it. */
export async function openDraft(dataset, query, taken) {
  const kept = recall(keyOf(dataset, query));
  const { warning, ...start } = kept ?? (await firstDraft(dataset, query, taken));
  const { request, absent } = fittedTo(dataset, start.request);
  let draft = { aside: [], ...start, request };
  const target = query.get("target");
  if (target !== request.target && dataset.columns.some(({ name }) => name === target)) {
    draft = settled({ ...draft, text: undefined }, withRole(request, "target", target));
    // The kept name may by now be that of a model for the other target.
    const isOthers = taken.has(draft.name) && taken.get(draft.name)?.target !== target;
    if (isOthers && !query.has("from")) draft.name = freeName(dataset.name, taken);
  }
  const lost = `This dataset lacks ${listed(absent)}, so the settings for that are dropped.`;
  const warnings = [warning, absent.length > 0 && lost].filter(Boolean);
  return { draft, wasKept: kept != null, warnings: warnings.map((message) => ({ message })) };
}

async function firstDraft(dataset, query, taken) {
  if (query.has("job")) return ofJob(query.get("job"));
  if (query.has("from")) return ofVersion(query.get("from"), query.get("advice"));
  return { name: freeName(dataset.name, taken), request: { type: "auto" } };
}

async function ofJob(id) {
  const warning = "That job was not started from this form, so its settings are not here.";
  const kept = recall(`job ${id}`);
  return kept ?? { name: (await get(path`jobs/${id}`)).model, request: { type: "auto" }, warning };
}

async function ofVersion(ref, check) {
  const model = await get(path`models/${ref}`);
  const checks = check ? (await get(path`models/${ref}/diagnostics`)).checks : [];
  const advice = checks.find(({ name }) => name === check)?.settings;
  return { name: model.name, request: requestOf(model, advice) };
}
