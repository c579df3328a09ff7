"""The geometry of a chart. A template draws it as SVG, so the page needs no script."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from app.audit.wording import number
from core.data import Floats


class Series(NamedTuple):
    """A guide is a dashed line to compare with."""

    kind: Literal["line", "dots", "guide", "marked"]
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
    log: bool = False

    def place(self, values: Floats) -> Floats:
        share = (values - self.low) / (self.high - self.low)
        return (self.start + (self.end - self.start) * share).round(1)

    @property
    def ticks(self) -> list[tuple[float, str]]:
        """Round numbers, about five of them, each with its pixel."""
        rough = (self.high - self.low) / 6
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
        step = max(step, 1) if self.log else step
        values = np.arange(math.ceil(self.low / step), math.floor(self.high / step) + 1) * step
        labels = (_short(10**value if self.log else value) for value in values.tolist())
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
    log_x: bool = False

    @cached_property
    def x(self) -> Axis:
        return Axis(*self._range(0), start=62, end=self.width - 14, log=self.log_x)

    @cached_property
    def y(self) -> Axis:
        return Axis(*self._range(1), start=self.height - 44, end=8)

    def points(self, series: Series) -> list[tuple[float, float]]:
        x, y = self._values(series)
        return list(zip(self.x.place(x).tolist(), self.y.place(y).tolist(), strict=True))

    def _values(self, series: Series) -> Floats:
        values = np.array([np.log10(series.x) if self.log_x else series.x, series.y], float)
        return np.asarray(values[:, (abs(values) < 1e300).all(axis=0)])

    def _range(self, axis: int) -> tuple[float, float]:
        values = np.concatenate([self._values(series)[axis] for series in self.series])
        low, high = (values.min(), values.max()) if len(values) else (0.0, 1.0)
        margin = (
            max(0.03 * (high - low), 1e-9 * abs(high), 1e-290) if high > low else abs(high) or 1
        )
        return low - margin, high + margin


def _short(value: float) -> str:
    for size, letter in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if 10 * size <= abs(value) < 1e12:
            return number(value / size, 6) + letter
    return number(value, 6)
