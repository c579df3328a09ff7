// A training request, and the changes that the form makes to it. Each gives a new request.

import { CURVE_TYPES, EXPOSURE_TYPES } from "./words.js";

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
  const exposure = EXPOSURE_TYPES.includes(type) ? request.exposure : undefined;
  const changed = { type, ...Object.fromEntries(kept), exposure };
  if (CURVE_TYPES.includes(type)) return changed;
  return Object.keys(changed.columns ?? {}).reduce((all, name) => withDirection(all, name), changed);
}

/** With no direction, the column may go both ways. */
export function withDirection(request, name, direction) {
  const { [name]: _, ...others } = request.columns ?? {};
  const { monotone, order, ...rest } = settingsOf(request, name);
  const own = direction ? { ...rest, order, monotone: direction } : rest;
  const columns = Object.keys(own).length ? { ...others, [name]: own } : others;
  return { ...request, columns: Object.keys(columns).length ? columns : undefined };
}

export const settingsOf = ({ columns }, name) =>
  (Object.hasOwn(columns ?? {}, name) && columns[name]) || {};

export function withExposure(request, name) {
  const features = request.features && without(request.features, name);
  return withDirection({ ...request, exposure: name || undefined, features }, name);
}

/** Whether the column has a part other than a feature's. */
export const isTaken = (request, name) => name === request.target || name === request.exposure;

export function withTarget(request, target) {
  const { positive, features, ...rest } = request;
  return withDirection({ ...rest, target, features: features && without(features, target) }, target);
}

export function uses(request, { name, type }) {
  if (isTaken(request, name) || request.exclude?.includes(name)) return false;
  if (request.features) return request.features.includes(name);
  return type !== "id" && APART.every((role) => request[role] !== name);
}

export function withColumn(request, name, used) {
  const exclude = without(request.exclude ?? [], name);
  if (!used) return withDirection({ ...request, exclude: [...exclude, name] }, name);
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
