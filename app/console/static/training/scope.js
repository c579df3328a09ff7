// Which settings apply. Those that stop applying are set aside, and come back when they apply again.

import { CURVE_TYPES, LINEAR_TYPES, RATE_TYPES } from "../words.js";
import { isTaken, placesIn, valueAt, withValue } from "./request.js";
import scope from "./scope.json" with { type: "json" };

const ABOUT_THE_TARGET = ["task", "positive", "threshold", "class_weight", "family", "exposure"];

export function applies(request, [name, column, setting]) {
  const { type, solver, family, lambda = "auto" } = request;
  if (name === "columns") return appliesToColumn(request, column, setting);
  if (Object.hasOwn(scope.solvers, name)) {
    return scope.types.solver.includes(type) && scope.solvers[name].includes(solver);
  }
  if (name === "lambda_rule" && lambda !== "auto") return false;
  if (name === "power" && type === "additive") return family === "tweedie";
  if (name === "exposure" && type === "additive") return family !== "gaussian";
  return !Object.hasOwn(scope.types, name) || scope.types[name].includes(type);
}

function appliesToColumn(request, column, setting) {
  const { type, target, family, exclude } = request;
  if (["monotone", "order"].includes(setting)) {
    return CURVE_TYPES.includes(type) && !isTaken(request, column) && !exclude?.includes(column);
  }
  if (column !== target) return true;
  if (!["transform", "clip"].includes(setting)) return !["degree", "knots"].includes(setting);
  if (!CURVE_TYPES.includes(type)) return LINEAR_TYPES.includes(type);
  return type === "auto" || !RATE_TYPES.includes(family);
}

/**
 * The draft after a change to its request. Each setting in `aside` has a `place` and a `value`,
 * and a `target` if it is meant only for that one.
 */
export function settled(draft, changed) {
  const { target: before } = draft.request;
  const isAboutTarget = ([name, column]) => ABOUT_THE_TARGET.includes(name) || column === before;
  let [request, aside] = [changed, draft.aside];

  function setAside(places, target) {
    for (const place of places) {
      aside = [...aside, { place, value: valueAt(request, place), target }];
      request = withValue(request, place);
    }
  }

  const given = () => placesIn(request).filter((place) => valueAt(request, place) !== undefined);
  if (before && before !== request.target) setAside(given().filter(isAboutTarget), before);
  const returning = aside.filter(({ target = request.target }) => target === request.target);
  aside = aside.filter((each) => !returning.includes(each));
  for (const { place, value } of returning) {
    request = withValue(request, place, valueAt(request, place) ?? value);
  }
  const idle = given().filter((place) => !applies(request, place));
  const isForThisTarget = ([name, column, setting]) =>
    ABOUT_THE_TARGET.includes(name) || (column === request.target && setting === "transform");
  setAside(idle.filter(isForThisTarget), request.target);
  setAside(idle.filter((place) => !isForThisTarget(place)));
  return { ...draft, request, aside };
}
