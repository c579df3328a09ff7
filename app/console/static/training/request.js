// A training request, and the changes that the form makes to it. Each gives a new request.
//
// A setting is named by its place in the request, such as ["columns", "price", "transform"].

const APART = ["weights", "counts", "cluster"]; // No feature, unless `features` names it.
const NAMING_A_COLUMN = [
  ...["target", "exposure", ...APART].map((name) => [name]),
  ["validation", "time"],
  ["validation", "group"],
];
// A model lists these among its settings, though nobody asked for them.
const DEFAULTS = { interactions: [], standardize: true, intercept: true, solver: "auto", seed: 0 };

/** What trained `model`, with a check's advice laid over it. */
export function requestOf(model, advice) {
  const isChosen = ([name, value]) => JSON.stringify(value) !== JSON.stringify(DEFAULTS[name]);
  const settings = Object.entries(model.request ?? model.settings);
  const request = Object.fromEntries(settings.filter(isChosen));
  if (model.path) delete request.lambda; // It was chosen for the old settings.
  return { ...request, ...advice };
}

// Only own keys, since a column may be called "constructor".
export const valueAt = (request, place) =>
  place.reduce((it, key) => (Object.hasOwn(it ?? {}, key) ? it[key] : null), request) ?? undefined;

/** With no value, the setting is left out, and so is whatever that leaves empty. */
export function withValue(request, [key, ...deeper], value) {
  const inner = deeper.length > 0 ? withValue(valueAt(request, [key]) ?? {}, deeper, value) : value;
  const isEmpty = inner === undefined || (deeper.length > 0 && Object.keys(inner).length === 0);
  const { [key]: _, ...others } = request;
  return isEmpty ? others : { ...request, [key]: inner };
}

/** The place of every setting in the request. */
export function placesIn({ columns, ...rest }) {
  const ofColumn = ([name, own]) => Object.keys(own ?? {}).map((key) => ["columns", name, key]);
  return [
    ...Object.keys(rest).map((key) => [key]),
    ...Object.entries(columns ?? {}).flatMap(ofColumn),
  ];
}

/** Gives a column the part of the target or of the exposure, which no feature can have. */
export function withRole(request, role, name) {
  const features = request.features && without(request.features, name);
  return withValue({ ...request, features }, [role], name);
}

/** Whether the column has a part other than a feature's. */
export const isTaken = (request, name) => name === request.target || name === request.exposure;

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

/** The request for a dataset, and the `absent` columns, whose settings it has lost. */
export function fittedTo({ id, columns }, request) {
  const names = new Set(columns.map(({ name }) => name));
  const absent = new Set();
  function isThere(name) {
    if (name && !names.has(name)) absent.add(name);
    return names.has(name);
  }
  const lost = [
    ...NAMING_A_COLUMN.filter((place) => !isThere(valueAt(request, place))),
    ...placesIn(request).filter(([key, name]) => key === "columns" && !isThere(name)),
  ];
  const kept = {
    ...request,
    dataset: id,
    features: request.features?.filter(isThere),
    exclude: request.exclude?.filter((name) => names.has(name)),
    interactions: request.interactions?.filter((pair) => pair.every(isThere)),
  };
  return { request: lost.reduce((all, place) => withValue(all, place), kept), absent: [...absent] };
}

/** The request in this text, or null if the form could not show it. */
export function parsed(text) {
  try {
    const request = JSON.parse(text);
    const { features, exclude, interactions } = request;
    const lists = [features ?? [], exclude ?? [], interactions ?? [], ...(interactions ?? [])];
    return request.constructor === Object && lists.every(Array.isArray) ? request : null;
  } catch {
    return null;
  }
}

const without = (names, name) => names.filter((other) => other !== name);
