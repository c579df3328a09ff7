// Plain words for the API's names.

import { number, percent, score } from "./format.js";

export const METHODS = {
  auto: "Automatic",
  linear: "Linear regression",
  ridge: "Ridge regression",
  lasso: "Lasso regression",
  elastic_net: "Elastic net",
  logistic: "Logistic regression",
  naive_bayes: "Naive Bayes",
};

export const FITS = {
  good: { tone: "good", label: "Good fit", headline: "It holds up on rows it has not seen" },
  overfit: { tone: "bad", label: "Overfit", headline: "It does worse on rows it has not seen" },
  underfit: { tone: "warn", label: "Underfit", headline: "It explains too little" },
  unknown: { tone: "neutral", label: "Not judged", headline: "There is no telling how good it is" },
};

export const CHECKS = {
  linearity: "Straight-line fit",
  homoscedasticity: "Even errors",
  multicollinearity: "Overlapping columns",
  residual_normality: "Bell-shaped errors",
  feature_normality: "Bell-shaped columns",
  scale: "Scale of the columns",
  independence: "Independent rows",
  influence: "Rows with too much pull",
  leakage: "Columns that give the answer away",
  calibration: "Honest probabilities",
};

export const FIGURES = {
  regression: [
    { key: "r2", label: "R²", meaning: "1 is perfect", format: score },
    { key: "mae", label: "Average error", meaning: "MAE", format: number },
    { key: "rmse", label: "RMSE", meaning: "large errors count more", format: number },
  ],
  classification: [
    { key: "accuracy", label: "Accuracy", meaning: "rows it got right", format: percent },
    { key: "roc_auc", label: "AUC", meaning: "1 ranks perfectly", format: score },
    { key: "f1", label: "F1", meaning: "precision and recall", format: score },
  ],
};
