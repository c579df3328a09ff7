"""How the report writes numbers, and the plain words that it has for checks and metrics."""

from markupsafe import Markup, escape

TYPES = {
    "linear": "Linear regression",
    "ridge": "Ridge regression",
    "lasso": "Lasso regression",
    "elastic_net": "Elastic net regression",
    "logistic": "Logistic regression",
    "naive_bayes": "Naive Bayes",
}

# Each check's question, and the name of its statistic.
CHECKS = {
    "leakage": ("Is the answer kept out of the inputs?", "share explained"),
    "linearity": ("Does the model have the right shape?", "F"),
    "calibration": ("Do the probabilities come true?", "χ²"),
    "influence": ("Is it free of rows that steer it?", "Cook's distance"),
    "independence": ("Is each piece of evidence counted once?", "Durbin-Watson"),
    "multicollinearity": ("Does each column say something new?", "VIF"),
    "homoscedasticity": ("Are the errors equally large throughout?", "LM"),
    "residual_normality": ("Are the errors bell-shaped?", "Jarque-Bera"),
    "feature_normality": ("Are the numbers free of long tails?", "Jarque-Bera"),
    "scale": ("Are the columns' units harmless?", "ratio"),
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


def number(value: object, digits: int = 4) -> str:
    """Labels stay as they are, and an undefined figure is a dash."""
    if value is None:
        return "–"
    if isinstance(value, bool) or not isinstance(value, int | float):
        return str(value).lower() if isinstance(value, bool) else str(value)
    whole = 10 ** (digits - 1) <= abs(value) < 1e12
    return (f"{value:,.0f}" if whole else f"{value + 0:,.{digits}g}").replace("-", "−")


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
