// Plain words for the API's names. The report reads words.json too.

import { number, percent, score } from "./format.js";
import words from "./words.json" with { type: "json" };

const FORMATS = { number, percent, score };

export const { types: METHODS, checks: CHECKS, metrics: METRICS } = words;

/** How a check's verdict looks, or a model's. */
export const GRADES = {
  fail: { tone: "bad", label: "Fails" },
  warn: { tone: "warn", label: "Caution" },
  pass: { tone: "good", label: "Passes" },
};

/** A word or two for an alert, where its code would not do. */
export const ALERTS = {
  leak: "likely leak",
  id: "labels the rows",
  sentinel: "may hide missing values",
  numeric_codes: "looks like codes",
  imbalance: "rare class",
};

/** The types of column whose cells are stored as they were written. */
export const TEXT_TYPES = ["category", "id", "text", "list"];

/** The types that predict a rate. */
export const RATE_TYPES = ["poisson", "gamma", "tweedie"];

/** The types that fit a number by least squares. */
export const LINEAR_TYPES = ["linear", "ridge", "lasso", "elastic_net"];

/** The types that learn curves, which can be made to go one way only. */
export const CURVE_TYPES = ["auto", "additive"];

/** The metrics that stand beside a verdict. Only a model of rates has a D². */
export const keyMetrics = ({ task }, { train }) =>
  words.key_metrics["d2" in train ? "rates" : task].map((key) => {
    const { label, meaning, format } = METRICS[key];
    return { key, label, meaning, format: FORMATS[format] };
  });

/** The 95% interval of a key metric, if it is the model's headline figure and has one. */
export const intervalOf = ({ key, format }, headline) =>
  headline?.metric === key && headline.interval?.map(format).join(" to ");
