"""What a check concludes, and how its advice is put into words and settings."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeVar

from core.artifact.diagnostics import Verdict
from core.settings import Settings

Graded = TypeVar("Graded", bound=Verdict)

SIGNIFICANT = 0.01
_MOST_NAMED = 5
_SEVERITY: tuple[Verdict, ...] = ("not_applicable", "pass", "warn", "fail")


class NotApplicableError(Exception):
    """The check has nothing to say about this model. The message says why."""


class Limits(NamedTuple):
    """The sizes of an effect from which a check warns, and fails."""

    warn: float
    fail: float = math.inf

    def grade(self, effect: float, p_value: float = 0.0) -> Verdict:
        """An effect counts only if it is both large and unlikely to be chance."""
        if not (p_value < SIGNIFICANT and effect >= self.warn):
            return "pass"
        return "fail" if effect >= self.fail else "warn"


def worst(*verdicts: Graded) -> Graded:
    return max(verdicts, key=_SEVERITY.index)


@dataclass(frozen=True)
class Advice:
    text: str = "Nothing to change."
    settings: dict[str, Any] = field(default_factory=dict)
    otherwise: str = ""
    """What is left to do if the settings turn out not to help."""

    def given(self, condition: str) -> "Advice":
        return replace(self, text=f"{condition}, {self.text[0].lower()}{self.text[1:]}")

    def __add__(self, other: "Advice") -> "Advice":
        text, settings = f"{self.text} {other.text}", self.settings | other.settings
        return Advice(text, settings, self.otherwise or other.otherwise)


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    text: str
    statistic: float = math.nan
    p_value: float = math.nan
    columns: Sequence[str] = ()
    advice: Advice = field(default_factory=Advice)
    rows: Sequence[int] = ()
    gain: float = math.nan


def listed(names: Sequence[object]) -> str:
    """Such as: 'a', 'b' and 'c'. Numbers get no quotes."""
    words = [f"'{name}'" if isinstance(name, str) else str(name) for name in names[:_MOST_NAMED]]
    if len(names) > _MOST_NAMED:
        words.append(f"{len(names) - _MOST_NAMED:,} more")
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def as_json(name: str, value: object) -> str:
    return f'`"{name}": {json.dumps(value, ensure_ascii=False)}`'


def setting(name: str, value: object, purpose: str = "") -> Advice:
    return Advice(f"Train with {as_json(name, value)}{purpose}.", {name: value})


def column_settings(settings: Settings, changes: Mapping[str, Mapping[str, object]]) -> Advice:
    columns = {
        name: asked.model_dump(exclude_none=True) for name, asked in settings.columns.items()
    }
    for name, change in changes.items():
        replaced = ("degree", "knots") if change.keys() & {"degree", "knots"} else ()
        kept = {key: value for key, value in columns.get(name, {}).items() if key not in replaced}
        columns[name] = kept | dict(change)
    text = as_json("columns", {name: columns[name] for name in changes})
    return Advice(f"Train with {text}.", {"columns": columns})


def logistic_instead(purpose: str) -> Advice:
    """For naive Bayes, whose `smoothing` would be refused."""
    return Advice(
        setting("type", "logistic", purpose).text, {"type": "logistic", "smoothing": None}
    )


def exclusion(settings: Settings, names: Sequence[str]) -> Advice:
    advice = setting("exclude", [*settings.exclude, *names])
    pairs = [pair for pair in settings.interactions or () if set(pair).isdisjoint(names)]
    if len(pairs) < len(settings.interactions or ()):
        advice += Advice("Take the same out of `interactions`.", {"interactions": pairs})
    return advice
