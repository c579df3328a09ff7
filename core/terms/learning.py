"""Which terms each type of column gets, learned from a census of the training rows."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from core.base import Notice
from core.errors import TrainingError
from core.families.links import transformed
from core.settings import ColumnSettings, Settings
from core.tables.columns import Column, ColumnType
from core.tables.values import leading_quantity
from core.terms.census import Census, Numbers, by_level
from core.terms.levels import RARE, Levels, Slopes
from core.terms.numeric import Numeric, Product, quantile_knots
from core.terms.parts import MISSING, PAIR, Part, View, key_of
from core.terms.plan import AnyTerm, Exposure, Input, Plan
from core.terms.tokens import Tokens

# The first part stands for the column in interactions, and takes its settings.
_VIEWS: dict[ColumnType, tuple[View, ...]] = {
    "number": ("number", "gap"),
    "date": ("number", "gap", "month", "weekday", "hour", "level"),
    "time": ("number", "gap", "hour", "level"),
    "duration": ("number", "gap", "level"),
    "boolean": ("level",),
    "category": ("level", "quantity"),
    "id": ("level",),
    "list": ("items", "gap", "count", "level"),
    "text": ("words", "gap"),
}
# Without a penalty, every term costs a row and a column of a dense matrix.
_MOST_LEVELS = {True: 500_000, False: 2_000}
_MOST_TOKENS = {True: 500_000, False: 300}
_ROWS_PER_CALENDAR_LEVEL = 3
_FEWEST_NAMES = 5
_LARGEST = 1e150


def parts_of(column: Column) -> list[Part]:
    return [
        Part(column=column.name, view=view, separator=column.separator)
        for view in _VIEWS[column.type]
    ]


def wanted_parts(columns: Sequence[Column], settings: Settings) -> dict[Part, ColumnSettings]:
    """Every part that a plan for these settings may use, with what the caller asked of it."""
    wanted: dict[Part, ColumnSettings] = {}
    plain, types = ColumnSettings(), {column.name: column.type for column in columns}
    for column in columns:
        first, *others = parts_of(column)
        wanted |= {first: settings.columns.get(column.name, plain)} | dict.fromkeys(others, plain)
    if settings.exposure is not None:
        wanted[Part(column=settings.exposure, view="number")] = ColumnSettings(transform="log")
    for left, right in settings.interactions or ():
        views = _VIEWS[types[left]], _VIEWS[types[right]]
        if all("level" in own for own in views) and any(own[0] == "level" for own in views):
            wanted[Part(column=left, view="level", paired_with=right)] = plain
    return wanted


def learn_plan(
    columns: Sequence[Column],
    exposure: Column | None,
    census: Census,
    settings: Settings,
    one_row: float,
) -> tuple[Plan, list[Notice]]:
    """`one_row` is the weight that counts as a single row."""
    planner = _Planner(census, settings, one_row)
    inputs, terms = [], []
    for column in columns:
        parts = parts_of(column)
        if len(columns) > 1 and planner.only_names_rows(parts[0]):
            advice = "and was left out. To learn from it anyway, list it in 'features'"
            planner.notice("id_column", column.name, f"differs in every row, {advice}")
            continue
        found = list(planner.terms(column, parts))
        if found:
            inputs.append(_input(column, parts, census))
            terms += found
        else:
            planner.notice("constant_column", column.name, "never varies, and was left out")
    for left, right in settings.interactions or ():
        terms += planner.interaction(left, right)
    if not terms:
        predicted = "priors" if settings.classifies else "mean"
        message = f"No column is usable as a feature, so the model predicts the {predicted}."
        planner.notices.append(Notice(code="no_features", message=message))
    terms.sort(key=lambda term: not term.is_dense)
    offset = None
    if exposure:
        inputs.append(_input(exposure, parts := parts_of(exposure), census))
        offset = Exposure(column=exposure.name, mean_log=census[parts[0]].mean)
    return Plan(inputs=tuple(inputs), terms=tuple(terms), exposure=offset), planner.notices


def _input(column: Column, parts: list[Part], census: Census) -> Input:
    first = census[parts[0]]
    if isinstance(first, Numbers):
        extent = (first.low, first.high) if first.weight else None
        return Input(column=column, had_missing=first.missing > 0, extent=extent)
    keys = first if parts[0].view == "level" else census[parts[1]]
    return Input(column=column, had_missing=MISSING in keys)


@dataclass
class _Planner:
    census: Census
    settings: Settings
    one_row: float
    notices: list[Notice] = field(default_factory=list)
    main: dict[str, Numeric | Levels] = field(default_factory=dict)

    @property
    def bayes(self) -> bool:
        return self.settings.type == "naive_bayes"

    @property
    def keeps_every_level(self) -> bool:
        return self.bayes or self.settings.penalised

    def notice(self, code: str, column: str, predicate: str) -> None:
        self.notices.append(Notice(code=code, column=column, message=f"'{column}' {predicate}."))

    def terms(self, column: Column, parts: list[Part]) -> Iterator[AnyTerm]:
        first, *others = parts
        asked = self.settings.of(column.name)
        main: AnyTerm | None
        if first.view == "number":
            main = self.numeric(first, asked, named=self.settings.features is not None)
        elif first.view == "level":
            main = self.category(first, asked, boolean=column.type == "boolean")
        else:
            main = self.tokens(first, asked)
        if isinstance(main, Numeric | Levels):
            self.main[column.name] = main
        yield from filter(None, [main, *(self.addition(part, asked) for part in others)])

    def addition(self, part: Part, asked: ColumnSettings) -> AnyTerm | None:
        """A part that we add to a column of our own accord, where it can help."""
        if part.view == "count":
            return None if self.bayes else self.numeric(part, ColumnSettings())
        if part.view == "quantity":
            fits = self.settings.penalised and asked.as_type is None and self.counts_things(part)
            return self.numeric(part, ColumnSettings()) if fits else None
        weights = by_level(self.census[part])
        if len(weights) < 2:
            return None
        if part.view == "gap":
            return self.levels(part, weights, [] if self.bayes else ["present"])
        if part.view == "level":
            return self.recurring(part)
        dated = {label: weight for label, weight in weights.items() if label != MISSING}
        rows = sum(dated.values()) / self.one_row
        if len(dated) < 2 or rows < _ROWS_PER_CALENDAR_LEVEL * len(dated):
            return None
        references = [] if self.keeps_every_level else [_commonest(dated)]
        return self.levels(part, weights, [*references, *weights.keys() & {MISSING}])

    def recurring(self, part: Part) -> Levels | None:
        """Exact values that recur, such as a flight's time, often say more than their parts."""
        weights = by_level(self.census[part])
        labels = [label for label in weights if self.recurs(weights[label]) and label != MISSING]
        if not self.settings.penalised or len(labels) < 2:
            return None
        total = sum(weights.values())
        shares = tuple(weights[label] / total for label in labels)
        return Levels(
            part=part, labels=tuple(labels), shares=shares, otherwise="nothing", only_recurring=True
        )

    def only_names_rows(self, part: Part) -> bool:
        """Levels of one row each fit those rows perfectly, and say nothing of any other."""
        is_asked_for = self.settings.features is not None or part.column in self.settings.columns
        if part.view != "level" or is_asked_for or len(self.census[part]) < _FEWEST_NAMES:
            return False
        return not any(map(self.recurs, self.census[part].values()))

    def recurs(self, weight: float) -> bool:
        return weight > 1.999 * self.one_row

    def beyond(self, most: int, weights: dict[str, float]) -> set[str]:
        """All but the commonest labels. Once any must go, so do those of a single row."""
        if len(weights) <= most:
            return set()
        commonest = sorted(weights, key=lambda label: (-weights[label], label))[:most]
        return weights.keys() - {label for label in commonest if self.recurs(weights[label])}

    def counts_things(self, part: Part) -> bool:
        """Whether a category's levels are counts or bands, such as "2 stops", and not codes."""
        spellings = self.census[Part(column=part.column, view="level")]
        labels = [label for label in spellings if label != MISSING]
        numbers = self.census[part]
        return (
            numbers.weight >= 0.98 * sum(spellings[label] for label in labels)
            and not all(label.isdigit() for label in labels)
            and len({*map(leading_quantity, labels)} - {None}) >= 3
        )

    def numeric(self, part: Part, asked: ColumnSettings, named: bool = False) -> Numeric | None:
        numbers: Numbers = self.census[part]
        if not numbers.weight or (numbers.low == numbers.high and not named):
            return None
        if not max(-numbers.low, numbers.high, numbers.weight) < _LARGEST:
            detail = f"'{part.column}' or the weights have numbers too large to square."
            raise TrainingError(
                "overflow", f"{detail} Rescale them, or list them as 'missing'.", part.column
            )
        low, high = transformed(np.array([numbers.low, numbers.high]), asked.transform)
        return Numeric(
            part=part,
            transform=asked.transform,
            fill=numbers.mean,
            origin=_round_origin(numbers.mean, high - low) if self.settings.centred else 0.0,
            degree=asked.degree or 1,
            knots=_knots(numbers, asked.knots, low, high) if asked.knots else (),
        )

    def category(self, part: Part, asked: ColumnSettings, boolean: bool) -> Levels | None:
        weights = by_level(self.census[part])
        if len(weights) < 2 and self.settings.features is None:
            return None
        most = asked.max_levels or _MOST_LEVELS[self.keeps_every_level]
        rare = self.beyond(most, weights)
        if rare:
            pooled = f"has {len(weights):,} levels; the {len(rare):,} rarest share one term"
            self.notice("rare_levels", part.column, f"{pooled}. Raise 'max_levels' to keep more")
        common = {label: weight for label, weight in weights.items() if label not in rare}
        first_category = not any(isinstance(main, Levels) for main in self.main.values())
        stands_for_intercept = self.settings.intercept is False and first_category
        if self.bayes or stands_for_intercept or not common:
            references = []
        elif boolean and "false" in common:
            references = ["false"]
        else:
            references = [] if self.keeps_every_level else [_commonest(common)]
        return self.levels(part, weights, references, rare)

    def levels(
        self,
        part: Part,
        weights: dict[str, float],
        references: list[str],
        rare: set[str] | None = None,
    ) -> Levels:
        total, pooled = sum(weights.values()), sorted(rare or ())
        labels = sorted(weights.keys() - {*references, *pooled}, key=key_of)
        shares = [weights[label] / total for label in labels]
        if pooled:
            labels.append(RARE)
            shares.append(sum(weights[label] for label in pooled) / total)
        return Levels(
            part=part,
            labels=tuple(labels),
            shares=tuple(shares),
            references=tuple(references),
            pooled=tuple(pooled),
            otherwise="nothing" if self.bayes else "average",
        )

    def tokens(self, part: Part, asked: ColumnSettings) -> Tokens | None:
        weights = self.census[part]
        rare = self.beyond(asked.max_levels or _MOST_TOKENS[self.keeps_every_level], weights)
        if rare:
            left_out = f"has {len(weights):,} {part.view}; the {len(rare):,} rarest were left out"
            self.notice("rare_levels", part.column, f"{left_out}. Raise 'max_levels' to keep more")
        vocabulary = tuple(sorted(weights.keys() - rare))
        return Tokens(part=part, vocabulary=vocabulary) if vocabulary else None

    def interaction(self, first: str, second: str) -> list[AnyTerm]:
        match self.main.get(first), self.main.get(second):
            case Numeric() as left, Numeric() as right:
                return [Product(left=left.straight, right=right.straight)]
            case (Numeric() as number, Levels() as levels) | (
                Levels() as levels,
                Numeric() as number,
            ):
                exact = Part(column=first, view="level", paired_with=second)
                pairs = self.recurring(exact) if exact in self.census else None
                return [Slopes(number=number.straight, levels=levels), *filter(None, [pairs])]
            case Levels() as left, Levels() as right:
                return [self.pairs(left, right)]
        return []  # One of the two never varies, which has been noticed.

    def pairs(self, left: Levels, right: Levels) -> Levels:
        part = Part(column=left.part.column, view="level", paired_with=right.part.column)
        weights = by_level(self.census[part])

        def has_reference(pair: str) -> bool:
            one, other = pair.split(PAIR, 1)
            return left.slots.of(one) == left.width or right.slots.of(other) == right.width

        pairs = self.levels(part, weights, [*filter(has_reference, weights)])
        # A penalty pulls the effect of a pair with no rows to zero.
        return pairs.model_copy(update={"otherwise": "nothing"} if self.settings.penalised else {})


def _commonest(weights: dict[str, float]) -> str:
    return min(weights, key=lambda label: (-weights[label], label == MISSING, key_of(label)))


def _round_origin(mean: float, span: float) -> float:
    """A number near the mean with few bits, so that subtracting it rounds little or nothing."""
    if not 0 < span < math.inf:
        return mean
    step = 2.0 ** (math.floor(math.log2(span)) - 5)
    return round(mean / step) * step


def _knots(numbers: Numbers, wanted: int, low: float, high: float) -> tuple[float, ...]:
    if not len(numbers.sample):
        return ()
    x, weight = numbers.sample.T
    knots = quantile_knots(x, wanted, weight)
    return tuple(knots[(low < knots) & (knots < high)].tolist())
