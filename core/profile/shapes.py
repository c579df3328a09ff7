"""The parts of a profile. A figure that does not apply, or is undefined, is null."""

from typing import Literal, TypeAlias

from pydantic import Field

from core.base import FrozenModel, Notice
from core.tables.columns import ColumnType

# A number, or a date, time or duration in ISO 8601.
Point: TypeAlias = int | float | str


class Level(FrozenModel):
    value: str
    rows: int


class Bin(FrozenModel):
    low: Point
    high: Point
    rows: int


class ColumnProfile(FrozenModel):
    name: str
    type: ColumnType
    count: int
    missing: int
    distinct: int
    mean: float | None = None
    std: float | None = None
    """The sample standard deviation."""
    skewness: float | None = None
    kurtosis: float | None = None
    """In excess of a normal distribution's."""
    min: Point | None = None
    max: Point | None = None
    quantiles: dict[str, Point] | None = None
    histogram: list[Bin] | None = None
    outliers: int | None = None
    """Values more than 1.5 interquartile ranges beyond the quartiles."""
    top: list[Level] | None = None
    """The commonest levels, or the commonest items of a list."""
    sampled: list[str] = Field(default_factory=list)
    """The fields that come from a sample."""


class Correlation(FrozenModel):
    columns: tuple[str, str]
    measure: Literal["pearson", "cramers_v"]
    value: float


class Group(FrozenModel):
    value: str | None
    """A level, an item or a range of the column, or null for its missing values."""
    rows: int
    mean: float
    """The target's mean, or the share of the class `share_of`."""


class Others(FrozenModel):
    """The levels or items that are too rare to be listed, taken together."""

    groups: int
    rows: int
    mean: float


class Relation(FrozenModel):
    column: str
    explained: float
    """The share of the target's variation that this column alone explains on unseen rows."""
    correlation: float | None
    groups: list[Group]
    """A row of a list is in the group of each of its items."""
    others: Others | None


class TargetProfile(FrozenModel):
    name: str
    share_of: str | None
    """For a target of classes, the one whose share the groups give."""
    relations: list[Relation]
    """Strongest first."""


class Sample(FrozenModel):
    rows: int
    fields: list[str]
    """What comes from the sample, besides each column's `sampled`."""


class Profile(FrozenModel):
    rows: int
    duplicate_rows: int
    columns: list[ColumnProfile]
    correlations: list[Correlation]
    """The strongest pairs, strongest first."""
    target: TargetProfile | None = None
    alerts: list[Notice]
    sample: Sample | None = None
    """Null where every figure comes from all rows."""
