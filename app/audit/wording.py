"""How the report writes numbers, and the plain words that it has for checks and metrics."""

from importlib.resources import files
from typing import Literal

from markupsafe import Markup, escape
from pydantic import BaseModel

from core.base import written
from core.settings import Label, Task


class CheckWords(BaseModel):
    question: str
    defect: str
    statistic: str


class MetricWords(BaseModel):
    label: str
    meaning: str
    format: Literal["number", "percent", "score"]


class Words(BaseModel):
    """The shape of words.json, which the console reads too."""

    types: dict[str, str]
    checks: dict[str, CheckWords]
    """In the order in which they matter."""
    metrics: dict[str, MetricWords]
    key_metrics: dict[Literal[Task, "rates"], list[str]]
    """Those that stand beside the verdict."""


WORDS = Words.model_validate_json((files("app.console") / "static/words.json").read_bytes())

METHODS = {
    "cholesky": "Cholesky factorisation",
    "qr": "QR factorisation",
    "newton": "Newton's",
    "reml": "penalised regression, with each curve's smoothness chosen by REML",
    "batch": "batch gradient descent",
    "stochastic": "stochastic gradient descent",
    "mini_batch": "mini-batch gradient descent",
}
LIKELIHOODS = {
    "number": "Each number's mean ± standard deviation in each class.",
    "level": "Each level's probability in each class.",
    "word": "Each word's share of all the words in a class's texts.",
    "item": "Each item's share of all the items in a class's lists.",
}


def label(value: Label) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def number(value: float | None, digits: int = 4) -> str:
    return "–" if value is None else written(value, digits).replace("-", "−")


def percent(share: float | None) -> str:
    if share is None:
        return "–"
    return "< 0.1%" if 1e-9 < share < 0.0005 else f"{share:.1%}"


def chance(p_value: float | None) -> str:
    return "< 0.001" if p_value is not None and p_value < 0.001 else number(p_value, 2)


def prose(text: str) -> Markup:
    """Escapes the text, and sets what stands between backticks as code."""
    pieces = enumerate(text.split("`"))
    return Markup().join(
        Markup("<code>{}</code>").format(piece) if place % 2 else escape(piece)
        for place, piece in pieces
    )
