// Plain words for the API's names.

import { counted, number, percent, score } from "./format.js";

export const METHODS = {
  auto: "Automatic",
  linear: "Linear regression",
  ridge: "Ridge regression",
  lasso: "Lasso regression",
  elastic_net: "Elastic net",
  logistic: "Logistic regression",
  naive_bayes: "Naive Bayes",
};

const FITS = {
  good: { tone: "good", label: "Good fit" },
  overfit: { tone: "bad", label: "Overfit" },
  underfit: { tone: "warn", label: "Underfit" },
  unknown: { tone: "neutral", label: "Fit not judged" },
};

/** The fit and the checks together. A leak gives a fine fit, so the fit alone would mislead. */
export function standing(fit, checks) {
  const { tone, label } = FITS[fit.verdict];
  const tally = (grade) => checks.filter(({ verdict }) => verdict === grade).length;
  const [failures, cautions] = [tally("fail"), tally("warn")];
  if (failures)
    return { tone: "bad", label: `${label}, with ${counted(failures, "failed check")}` };
  if (!cautions) return { tone, label };
  return {
    tone: tone === "bad" ? tone : "warn",
    label: `${label}, with ${counted(cautions, "caution")}`,
  };
}

// As the report asks them, and in its order.
export const CHECKS = {
  leakage: "Is the answer kept out of the inputs?",
  linearity: "Does the model have the right shape?",
  calibration: "Do the probabilities come true?",
  influence: "Is it free of rows that steer it?",
  independence: "Is evidence counted once?",
  multicollinearity: "Does each column say something new?",
  homoscedasticity: "Are the errors equally large throughout?",
  residual_normality: "Are the errors bell-shaped?",
  feature_normality: "Are numbers free of long tails?",
  scale: "Are the columns' units harmless?",
};

export const FIGURES = {
  regression: [
    { key: "r2", label: "R²", meaning: "share of the variation explained", format: score },
    { key: "mae", label: "Average error", meaning: "in the target's units", format: number },
    { key: "rmse", label: "RMSE", meaning: "large errors count more", format: number },
  ],
  classification: [
    { key: "accuracy", label: "Accuracy", meaning: "rows it got right", format: percent },
    { key: "roc_auc", label: "AUC", meaning: "how well it ranks; 1 is perfect", format: score },
    { key: "f1", label: "F1", meaning: "precision and recall in one", format: score },
  ],
};
