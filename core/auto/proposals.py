"""Every change that a search may make to a request."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

import numpy as np

from core.auto.sample import SearchSample
from core.fitting.frame import ModelFrame
from core.profile.disguises import looks_like_codes, sentinel
from core.profile.variables import Quantities
from core.settings import ColumnSettings, Settings
from core.tables.columns import Column
from core.tables.values import to_json

# The caller did not ask for a logarithm, so it must refuse no new row.
_LOG1P: dict[str, Any] = {"transform": "log1p", "clip": True}
_SKEWED = 0.75
_FEWEST_FOR_LOG = 10  # Distinct values.
_KNOTS = (1, 3, 8, 20)
_ROWS_PER_KNOT = 25
_ROWS_PER_CODE = 5
_MOST_INTERACTIONS = 8
_MOST_TERMS_UNPENALISED = 100
_MANY_TERMS = 50


@dataclass(frozen=True)
class Change:
    description: str
    columns: dict[str, ColumnSettings] = field(default_factory=dict)
    pair: tuple[str, str] | None = None
    left_out: str | None = None
    model: dict[str, Any] = field(default_factory=dict)

    @property
    def names(self) -> set[str]:
        return {*self.columns, *(self.pair or ())}

    @property
    def knots(self) -> int:
        return sum(column.knots or 0 for column in self.columns.values())

    def applied_to(self, settings: Settings) -> Settings:
        columns = settings.columns | self.columns
        if self.left_out is not None:
            columns.pop(self.left_out, None)
        pairs = [*(settings.interactions or ()), *([[*self.pair]] if self.pair else ())]
        changed = {
            "columns": {name: one for name, one in columns.items() if one != ColumnSettings()},
            "interactions": [pair for pair in pairs if self.left_out not in pair] or None,
            "exclude": settings.exclude + ([] if self.left_out is None else [self.left_out]),
        }
        return settings.model_copy(update=changed | self.model)


def logarithms(sample: SearchSample) -> Iterator[list[Change]]:
    """Of all skewed columns at once, and then of the target too."""
    asked = sample.request
    logged = {
        column.name: asked.of(column.name).model_copy(update=_LOG1P)
        for column in sample.plain.features
        if _is_open(sample, column) and _wants_log(sample, column)
    }
    if logged:
        columns = Change(f"log1p of {_listed([*logged])}", logged)
        yield [columns]
        yield from ([columns, *target] for target in target_scales(sample, asked))


def target_scales(sample: SearchSample, current: Settings) -> Iterator[list[Change]]:
    """The target's logarithm, or back to its own scale."""
    name, asked = current.target, sample.request.of(current.target)
    if current.classifies or asked.transform or sample.lowest[name] < 0:
        return
    if current.of(name).transform:
        yield [Change("the target as it is", {name: asked})]
    elif _skewness(Quantities(sample.y)) > 0:
        transform = "log" if sample.lowest[name] > 0 else "log1p"
        logged = asked.model_copy(update={"transform": transform})
        yield [Change(f"{transform} of the target", {name: logged})]


def shapes(sample: SearchSample, column: Column) -> Iterator[Change]:
    """The ways in which a number can enter: straight, logged, bent, or as a category."""
    if not _is_open(sample, column):
        return
    name, numbers = column.name, sample.numbers(column)
    asked, distinct = sample.request.of(name), numbers.tally[0]
    if len(distinct) < 3:
        return

    def change(words: str, **settings: Any) -> Change:
        return Change(f"'{name}' {words}", {name: asked.model_copy(update=settings)})

    lines: dict[str, dict[str, Any]] = {"as a number": {}}
    if _wants_log(sample, column):
        lines["as log1p"] = _LOG1P
    may_be_reread = column.type == "number" and name != sample.request.validation.time
    if may_be_reread and (found := sentinel(numbers)):
        code = to_json(found[0])
        lines[f"with {code} as missing"] = {"missing": [*(asked.missing or ()), code]}
    yield from (change(words, **line) for words, line in lines.items())
    words, line = [*lines.items()][-1]
    for knots in _KNOTS:
        if knots < len(distinct) and knots * _ROWS_PER_KNOT <= sample.rows:
            yield change(f"{words}, with {knots} knot{'s' * (knots > 1)}", **line, knots=knots)
    if may_be_reread and _may_be_codes(name, numbers):
        yield change("as a category", as_type="category")


def interactions(current: Settings, names: list[str]) -> Iterator[Change]:
    present = [set(pair) for pair in current.interactions or ()]
    for left, right in combinations(names, 2) if len(present) < _MOST_INTERACTIONS else ():
        if {left, right} not in present:
            yield Change(f"'{left}' times '{right}'", pair=(left, right))


def omissions(sample: SearchSample, frame: ModelFrame) -> Iterator[Change]:
    """Columns of very many terms, widest first. If they are noise, they force λ up for all."""
    asked, terms = sample.request, dict[str, int]()
    for term in frame.plan.terms:
        for name in term.columns:
            terms[name] = terms.get(name, 0) + term.width
    for name in sorted(terms, key=lambda name: -terms[name]):
        is_wanted = asked.features is not None or name in asked.columns or len(terms) == 1
        if terms[name] >= _MANY_TERMS and not is_wanted:
            yield Change(f"without '{name}'", left_out=name)


def penalties(current: Settings) -> list[list[Change]]:
    if current.classifies:
        ratios = {"an L2 penalty": None, "an L1 penalty": 1.0}
        changes = [Change(words, model={"l1_ratio": ratio}) for words, ratio in ratios.items()]
    else:
        types = {
            "an L2 penalty": "ridge",
            "an L1 penalty": "lasso",
            "both penalties": "elastic_net",
        }
        changes = [Change(words, model={"type": name}) for words, name in types.items()]
    return [[change] for change in changes if change.applied_to(current) != current]


def unpenalised(sample: SearchSample, frame: ModelFrame) -> Iterator[list[Change]]:
    """Least squares where there are few terms. Naive Bayes, which has no curves or interactions."""
    current, asked = frame.data.settings, sample.request
    if not current.classifies:
        if frame.plan.width <= min(_MOST_TERMS_UNPENALISED, sample.rows - 2):
            yield [Change("no penalty", model={"type": "linear"})]
    elif not any(one.knots or one.degree for one in asked.columns.values()):
        straight = {n: one.model_copy(update={"knots": None}) for n, one in current.columns.items()}
        for smoothing in (1.0, 0.3, 0.1):
            model = {"type": "naive_bayes", "smoothing": smoothing}
            model |= {"l1_ratio": None, "interactions": None}
            yield [Change(f"naive Bayes with smoothing {smoothing:g}", straight, model=model)]


def _is_open(sample: SearchSample, column: Column) -> bool:
    """Whether it is measured, and the caller left its shape to us."""
    asked = sample.request.of(column.name)
    is_shaped = asked.as_type or asked.transform or asked.degree or asked.knots
    return column.name in sample.lowest and column.name != sample.request.weights and not is_shaped


def _wants_log(sample: SearchSample, column: Column) -> bool:
    """Always log1p for a feature, since log cannot tell a new row's 0 from its least number."""
    if column.type not in ("number", "duration") or sample.lowest[column.name] < 0:
        return False
    numbers = sample.numbers(column)
    return len(numbers.tally[0]) >= _FEWEST_FOR_LOG and _skewness(numbers) > _SKEWED


def _may_be_codes(name: str, numbers: Quantities) -> bool:
    """Whole numbers that recur, of which a new row will seldom bring a new one."""
    distinct, counts = numbers.tally
    recur = np.median(counts) >= _ROWS_PER_CODE and np.sum(counts == 1) <= counts.sum() / 200
    return looks_like_codes(name, numbers) or bool(recur and not (distinct % 1).any())


def _skewness(numbers: Quantities) -> float:
    x = numbers.scaled[numbers.known]
    variance = np.mean(x * x)
    return float(np.mean(x * x * x) / variance**1.5) if variance else 0.0


def _listed(names: list[str]) -> str:
    shown = ", ".join(f"'{name}'" for name in names[:5])
    return shown if len(names) <= 5 else f"{shown} and {len(names) - 5} more"
