"""One pass over the training rows that counts all that a plan needs to know."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self, TypeAlias

import numpy as np

from core.base import Bools, Floats
from core.families.links import transformed
from core.settings import ColumnSettings
from core.terms.parts import Bags, Cased, Cells, Keys, Part, key_of

Census: TypeAlias = dict[Part, Any]


@dataclass(frozen=True)
class Numbers:
    """`mean` and `sample` are of the transformed numbers, `low` and `high` of the plain ones."""

    weight: float
    missing: int
    mean: float
    low: float
    high: float
    sample: Floats
    """Rows of (number, weight), where knots are wanted."""

    @classmethod
    def of(cls, numbers: Floats, weight: Floats, asked: ColumnSettings, sampled: Bools) -> Self:
        missing, low = 0, numbers.min(initial=np.inf)
        if np.isnan(low):
            known = ~np.isnan(numbers)
            numbers, weight, sampled = numbers[known], weight[known], sampled[known]
            missing, low = len(known) - len(numbers), numbers.min(initial=np.inf)
        if not len(numbers):
            return cls(0.0, missing, 0.0, np.inf, -np.inf, np.empty((0, 2)))
        x, total = transformed(numbers, asked.transform), weight.sum()
        sample = np.column_stack([x[sampled], weight[sampled]]) if asked.knots else np.empty((0, 2))
        mean = x[0] + np.dot(weight, x - x[0]) / total
        return cls(total, missing, mean, low, numbers.max(), sample)

    def __add__(self, other: "Numbers") -> "Numbers":
        weight = self.weight + other.weight
        return Numbers(
            weight,
            self.missing + other.missing,
            self.mean + (other.mean - self.mean) * (other.weight / weight if weight else 0),
            min(self.low, other.low),
            max(self.high, other.high),
            np.concatenate([self.sample, other.sample]),
        )


def count(
    cells: Cells, weight: Floats, asked: Mapping[Part, ColumnSettings], sampled: Bools
) -> Census:
    """Numbers are summarised. Labels and tokens are counted, by weight."""
    whole = weight.sum(keepdims=True)

    def summary(part: Part) -> Numbers | Counter[str]:
        match cells.parts[part]:
            case Keys(_, [label]):
                return _weigh([label], whole)
            case Keys(codes, labels):
                return _weigh(labels, np.bincount(codes, weight, len(labels)))
            case Bags(rows, codes, labels):
                return _weigh(labels, np.bincount(codes, weight[rows], len(labels)))
            case numbers:
                return Numbers.of(numbers, weight, asked[part], sampled)

    return {part: summary(part) for part in asked}


def merge(total: Census, more: Census) -> Census:
    for part, summary in more.items():
        if isinstance(summary, Counter):
            total[part].update(summary)
        else:
            total[part] += summary
    return total


def by_level(spellings: Counter[str], cased: Cased) -> dict[str, float]:
    """The weight of each level, under its commonest spelling."""
    names: dict[str, str] = {}
    levels: dict[str, float] = {}
    for spelling in sorted(spellings, key=lambda spelling: (-spellings[spelling], spelling)):
        name = names.setdefault(key_of(spelling, cased), spelling)
        levels[name] = levels.get(name, 0.0) + spellings[spelling]
    return levels


def _weigh(labels: list[str], weights: Any) -> Counter[str]:
    counts: Counter[str] = Counter()
    for label, weight in zip(labels, weights.tolist(), strict=True):
        if weight:
            counts[label] = counts.get(label, 0) + weight
    return counts
