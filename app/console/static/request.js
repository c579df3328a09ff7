// A training request, and the changes that the form makes to it. Each gives a new request.

import { RATE_TYPES } from "./words.js";

const APART = ["weights", "counts", "cluster"]; // No feature, unless `features` names it.
const FOR_EVERY_TYPE = [
  "dataset",
  "target",
  "features",
  "exclude",
  "columns",
  "weights",
  "counts",
  "cluster",
  "validation",
  "seed",
  "promote",
];

/** What trained `model`, with a check's advice laid over it. */
export function requestOf(model, advice) {
  const request = { ...(model.request ?? model.settings) };
  if (model.path) delete request.lambda; // It was chosen for the old settings.
  return { ...request, ...advice };
}

export function withType(request, type) {
  const kept = Object.entries(request).filter(([name]) => FOR_EVERY_TYPE.includes(name));
  const exposure = RATE_TYPES.includes(type) ? request.exposure : undefined;
  return { type, ...Object.fromEntries(kept), exposure };
}

export function withExposure(request, name) {
  const features = request.features && without(request.features, name);
  return { ...request, exposure: name || undefined, features };
}

/** Whether the column has a part other than a feature's. */
export const isTaken = (request, name) => name === request.target || name === request.exposure;

export function withTarget(request, target) {
  const { positive, features, ...rest } = request;
  return { ...rest, target, features: features && without(features, target) };
}

export function uses(request, { name, type }) {
  if (isTaken(request, name) || request.exclude?.includes(name)) return false;
  if (request.features) return request.features.includes(name);
  return type !== "id" && APART.every((role) => request[role] !== name);
}

export function withColumn(request, name, used) {
  const exclude = without(request.exclude ?? [], name);
  if (!used) return { ...request, exclude: [...exclude, name] };
  const features = request.features && [...without(request.features, name), name];
  return { ...request, exclude, features };
}

/** The request in this text, or null if the form could not show it. */
export function parsed(text) {
  try {
    const request = JSON.parse(text);
    const lists = [request.features ?? [], request.exclude ?? []];
    return request.constructor === Object && lists.every(Array.isArray) ? request : null;
  } catch {
    return null;
  }
}

const without = (names, name) => names.filter((other) => other !== name);
