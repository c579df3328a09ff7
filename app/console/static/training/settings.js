// The controls for the common settings. Each is shown only where it applies.

import { el } from "../dom.js";
import { folded } from "../parts/layout.js";
import { CURVE_TYPES, METHODS, RATE_TYPES } from "../words.js";
import { amount, choice, promotion, threshold, words } from "./inputs.js";
import { uses, valueAt, withRole, withValue } from "./request.js";
import { applies } from "./scope.js";

const QUANTITIES = ["number", "duration"];

const TRANSFORMS = [
  [undefined, "As it is"],
  ["log", "Its logarithm"],
  ["log1p", "The logarithm of 1 plus it"],
];
const SOLVERS = [
  [undefined, "Exact"],
  ["batch", "Batch gradient descent"],
  ["mini_batch", "Mini-batch gradient descent"],
  ["stochastic", "Stochastic gradient descent"],
];
const FAMILIES = [
  [undefined, "Chosen for you"],
  ["gaussian", "Least squares"],
  ...RATE_TYPES.map((type) => [type, METHODS[type]]),
];
const CLASS_WEIGHTS = [
  [undefined, "As they come"],
  ["balanced", "Balanced"],
];
const DIRECTIONS = [
  [undefined, "Either way"],
  ["increasing", "Only up"],
  ["decreasing", "Only down"],
];

function columnChoice(dataset, label, types, hint) {
  const columns = dataset.columns.filter(({ type }) => !types || types.includes(type));
  return choice(label, [[undefined, "None"], ...columns.map(({ name }) => [name, name])], hint);
}

/** `place` is a setting's name, or finds its place in a request. It cannot go with its `rival`. */
const setting = (place, control, more) => ({
  placeIn: typeof place === "string" ? () => place.split(".") : place,
  control,
  ...more,
});

export function fitSettings(form) {
  const { dataset, mayClassify } = form;
  const isQuantity = ({ target }) =>
    dataset.columns.some(({ name, type }) => name === target && QUANTITIES.includes(type));
  const ofNumbers = { isWanted: isQuantity };
  const ofClasses = { isWanted: (it) => !CURVE_TYPES.includes(it.type) || mayClassify(it.target) };
  return group(form, "div.fields", [
    setting(
      ({ target }) => ["columns", target, "transform"],
      choice("Scale of the target", TRANSFORMS, "Predictions come back in its own units."),
      ofNumbers,
    ),
    setting("family", choice("Family", FAMILIES), ofNumbers),
    setting(
      "exposure",
      columnChoice(dataset, "Exposure", QUANTITIES, "What the target grows in step with."),
      {
        isWanted: (it) => it.type !== "auto" && isQuantity(it),
        write: (request, name) => withRole(request, "exposure", name),
      },
    ),
    setting("power", amount("Power", "1.5", "Between 1 and 2.")),
    setting("pairs", amount("Most pairs of columns", "24", "0 for none.")),
    setting("lambda", amount("Penalty (lambda)", "By cross-validation", "0 for none.")),
    setting("l1_ratio", amount("Share of L1", "The method's own", "From 0, ridge, to 1, lasso.")),
    setting("solver", choice("Solver", SOLVERS)),
    setting("learning_rate", amount("Learning rate", "Chosen for you")),
    setting("max_epochs", amount("Most epochs", "Chosen for you")),
    setting("batch_size", amount("Batch size", "Chosen for you")),
    setting("smoothing", amount("Smoothing", "1", "What is added to every count.")),
    setting("positive", words("Positive class", "Chosen for you", "With two classes."), ofClasses),
    setting("threshold", threshold(), ofClasses),
    setting("class_weight", choice("Class weights", CLASS_WEIGHTS), ofClasses),
  ]);
}

export function rowSettings(form) {
  const column = (...parts) => columnChoice(form.dataset, ...parts);
  const later = column("Hold out the latest by", ["date", "number"], "To judge it as a forecast.");
  const together = column("Keep rows together by", null, "Such as one customer's rows.");
  return foldedGroup("Validation and weights", form, "div.fields", [
    setting("validation.folds", amount("Folds", "5, or a holdout"), { rival: "holdout" }),
    setting("validation.holdout", amount("Share to hold out", "0.2, or folds"), { rival: "folds" }),
    setting("validation.time", later, { rival: "group" }),
    setting("validation.group", together, { rival: "time" }),
    setting("weights", column("Weights", ["number"], "How much each row matters.")),
    setting("counts", column("Counts", ["number"], "How many times each row occurred.")),
    setting("cluster", column("Cluster", null, "For cluster-robust standard errors.")),
    setting("seed", amount("Seed", "0")),
  ]);
}

export function directionSettings(form) {
  const quantities = form.dataset.columns.filter(({ type }) => QUANTITIES.includes(type));
  const direction = (column) =>
    setting(
      () => ["columns", column.name, "monotone"],
      choice(`As ${column.name} rises`, DIRECTIONS),
      { isWanted: (request) => uses(request, column) },
    );
  const title = "Hold a column to one direction";
  return foldedGroup(title, form, "div.fields.compact", quantities.map(direction));
}

export const promotionSetting = (form) =>
  group(form, "div.fields", [setting("promote", promotion())]);

/** Gives the `element`, and `show`, which fills it in and says whether anything in it is set. */
function group({ change }, selector, settings) {
  for (const each of settings) {
    const oninput = () => change((request) => written(request, each));
    for (const field of each.control.fields) field.oninput = oninput;
  }
  const fields = settings.flatMap(({ control }) => control.fields);
  const element = el(selector, fields);
  function show(request) {
    const values = settings.map((each) => shown(request, each));
    element.hidden = fields.every(({ hidden }) => hidden);
    return values.some(Boolean);
  }
  return { element, show };
}

function foldedGroup(title, ...parts) {
  const inner = group(...parts);
  const element = folded(title, inner.element);
  let wasSet = false;
  function show(request) {
    const isSet = inner.show(request);
    element.open ||= isSet && !wasSet;
    wasSet = isSet;
    element.hidden = inner.element.hidden;
  }
  return { element, show };
}

function written(request, { placeIn, control, rival, write }) {
  const [place, value] = [placeIn(request), control.read()];
  if (write) return write(request, value);
  const cleared = rival && value !== undefined ? withValue(request, [place[0], rival]) : request;
  return withValue(cleared, place, value);
}

function shown(request, { placeIn, control, isWanted = () => true }) {
  const place = placeIn(request);
  const value = valueAt(request, place);
  const isHidden = value === undefined && !(applies(request, place) && isWanted(request));
  control.show(value);
  for (const field of control.fields) field.hidden = isHidden;
  return value;
}
