"""How the report writes numbers, and the plain words that it has for checks and metrics."""

from typing import NamedTuple

from markupsafe import Markup, escape

from core.settings import Label

TYPES = {
    "linear": "Linear regression",
    "ridge": "Ridge regression",
    "lasso": "Lasso regression",
    "elastic_net": "Elastic net regression",
    "logistic": "Logistic regression",
    "naive_bayes": "Naive Bayes",
}

METHODS = {
    "cholesky": "Cholesky factorisation",
    "qr": "QR factorisation",
    "newton": "Newton's",
    "batch": "batch gradient descent",
    "stochastic": "stochastic gradient descent",
    "mini_batch": "mini-batch gradient descent",
}


class Topic(NamedTuple):
    question: str
    defect: str
    statistic: str


# In the order in which they matter.
CHECKS = {
    "leakage": Topic("Is the answer kept out of the inputs?", "a likely leak", "share explained"),
    "linearity": Topic("Does the model have the right shape?", "a missed pattern", "F"),
    "calibration": Topic("Do the probabilities come true?", "misleading probabilities", "χ²"),
    "influence": Topic("Is it free of rows that steer it?", "outlying rows", "Cook's distance"),
    "independence": Topic("Is evidence counted once?", "evidence counted twice", "Durbin-Watson"),
    "multicollinearity": Topic("Does each column say something new?", "overlapping columns", "VIF"),
    "homoscedasticity": Topic("Are the errors equally large throughout?", "uneven errors", "LM"),
    "residual_normality": Topic("Are the errors bell-shaped?", "some large misses", "Jarque-Bera"),
    "feature_normality": Topic("Are numbers free of long tails?", "extreme values", "Jarque-Bera"),
    "scale": Topic("Are the columns' units harmless?", "mismatched units", "ratio"),
}

METRICS = {
    "r2": ("R²", "share of the variation explained; 1 is perfect"),
    "rmse": ("RMSE", "typical error, large misses counting more"),
    "mae": ("MAE", "average error"),
    "accuracy": ("Accuracy", "share of rows given the right class"),
    "roc_auc": ("ROC AUC", "how well it ranks; 0.5 is chance, 1 is perfect"),
    "precision": ("Precision", "of the rows given a class, the share that have it"),
    "recall": ("Recall", "of the rows that have a class, the share found"),
    "f1": ("F1", "precision and recall in one figure"),
    "balanced_accuracy": ("Balanced accuracy", "accuracy with every class counting equally"),
    "log_loss": ("Log loss", "how wrong the probabilities are; lower is better"),
    "brier": ("Brier score", "squared error of the probabilities; lower is better"),
}


def label(value: Label) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def number(value: float | None, digits: int = 4) -> str:
    if value is None:
        return "–"
    whole = 10 ** (digits - 1) <= abs(value) < 1e12
    return (f"{value:,.0f}" if whole else f"{value:z,.{digits}g}").replace("-", "−")


def percent(share: float | None) -> str:
    return "–" if share is None else f"{share:.1%}"


def chance(p_value: float | None) -> str:
    return "< 0.001" if p_value is not None and p_value < 0.001 else number(p_value, 2)


def prose(text: str) -> Markup:
    """Escapes the text, and sets what stands between backticks as code."""
    pieces = enumerate(text.split("`"))
    return Markup().join(
        Markup("<code>{}</code>").format(piece) if place % 2 else escape(piece)
        for place, piece in pieces
    )
