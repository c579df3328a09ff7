"""The geometry of a chart. A template draws it as SVG, so the page needs no script."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from app.audit.wording import number
from core.base import Floats

Scale: TypeAlias = Literal["plain", "count", "log"]


class Series(NamedTuple):
    """A guide is a dashed line to compare with. A frame is unseen, and only widens the axes."""

    kind: Literal["line", "dots", "marked", "guide", "frame"]
    x: ArrayLike
    y: ArrayLike
    label: str = ""


@dataclass(frozen=True)
class Axis:
    """Places values between two pixels. On a log axis the values are powers of ten."""

    low: float
    high: float
    start: float
    end: float
    scale: Scale = "plain"

    def place(self, values: Floats) -> Floats:
        share = (values - self.low) / (self.high - self.low)
        return (self.start + (self.end - self.start) * share).round(1)

    @property
    def ticks(self) -> list[tuple[float, str]]:
        """Round numbers, about five of them, each with its pixel."""
        rough = (self.high - self.low) / 7
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
        step = step if self.scale == "plain" else max(step, 1)
        first, last = math.ceil(self.low / step), math.floor(self.high / step)
        values = np.array([place * step for place in range(first, last + 1)], np.float64)
        labels = [number(10**v) for v in values] if self.scale == "log" else _labels(values, step)
        return list(zip(self.place(values).tolist(), labels, strict=True))


@dataclass(frozen=True)
class Chart:
    width: ClassVar = 420
    height: ClassVar = 270

    title: str
    caption: str
    x_label: str
    y_label: str
    series: Sequence[Series]
    x_scale: Scale = "plain"

    @cached_property
    def x(self) -> Axis:
        return Axis(*self._range(0), start=62, end=self.width - 14, scale=self.x_scale)

    @cached_property
    def y(self) -> Axis:
        return Axis(*self._range(1), start=self.height - 44, end=8)

    def points(self, series: Series) -> list[tuple[float, float]]:
        x, y = self._values(series)
        return list(zip(self.x.place(x).tolist(), self.y.place(y).tolist(), strict=True))

    def _values(self, series: Series) -> Floats:
        values = np.array(
            [np.log10(series.x) if self.x_scale == "log" else series.x, series.y], float
        )
        return np.asarray(values[:, (abs(values) < 1e300).all(axis=0)])

    def _range(self, axis: int) -> tuple[float, float]:
        values = np.concatenate([self._values(series)[axis] for series in self.series])
        low, high = (values.min(), values.max()) if len(values) else (0.0, 1.0)
        margin = (
            max(0.03 * (high - low), 1e-9 * abs(high), 1e-290) if high > low else abs(high) or 1
        )
        return low - margin, high + margin


def _labels(values: Floats, step: float) -> list[str]:
    """In one unit, with just the digits that tell them apart."""
    largest = abs(values).max(initial=step)
    units = ((1e9, "B"), (1e6, "M"), (1e3, "k")) if 1e4 <= largest < 1e12 else ()
    size, letter = next((unit for unit in units if unit[0] <= largest), (1, ""))
    digits = max(4, 2 + math.ceil(math.log10(largest / step)))
    return [number(value / size, digits) + letter * bool(value) for value in values.tolist()]
