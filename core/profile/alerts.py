"""What deserves attention before training, each with what to do about it."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from core.base import Notice
from core.profile.disguises import looks_like_codes, sentinel
from core.profile.leaks import leak_reason
from core.profile.shapes import ColumnProfile, Correlation
from core.profile.variables import Categories, Quantities, Variable
from core.tables.values import to_json

_MOSTLY_MISSING = 0.5
_OFTEN_MISSING = 0.05
_SKEWED = 2
_NEAR_DUPLICATE = 0.98
_IMBALANCE = 0.25
_ENOUGH_ROWS = 20


def column_alerts(column: ColumnProfile, sample: Variable) -> Iterator[Notice]:
    name, missing = column.name, column.missing / (column.count + column.missing)
    left_out = "Training leaves it out unless you list it in `features`."
    if column.type == "id":
        yield _alert("id", name, f"labels the rows, so it says nothing about new ones. {left_out}")
    elif not column.count:
        yield _alert("constant", name, f"is empty. {left_out}")
    elif column.distinct == 1 and not column.missing:
        yield _alert("constant", name, f"has the same value in every row. {left_out}")
    if column.count and missing >= _OFTEN_MISSING:
        yield _alert(
            "mostly_missing" if missing >= _MOSTLY_MISSING else "often_missing",
            name,
            f"is missing in {missing:.0%} of rows. Training keeps those rows and learns from the "
            "absence itself. If new rows will not lack it in the same way, add it to `exclude`.",
        )
    if column.type == "number" and isinstance(sample, Quantities):
        yield from _number_alerts(column, sample)


def _number_alerts(column: ColumnProfile, sample: Quantities) -> Iterator[Notice]:
    name = column.name
    if found := sentinel(sample):
        value, share = to_json(found[0]), found[1] / sample.known.sum()
        yield _alert(
            "sentinel",
            name,
            f"is {value} in {share:.1%} of its values, far from the rest. If that stands for a "
            f"missing value, upload with `missing={value}`, "
            f"or train with {_setting(name, missing=[value])}.",
        )
    elif looks_like_codes(name, sample):
        yield _alert(
            "numeric_codes",
            name,
            f"holds {column.distinct:,} whole numbers that look like codes, not amounts. "
            f"If so, train with {_setting(name, **{'as': 'category'})}.",
        )
    elif abs(skew := column.skewness or 0) >= _SKEWED and column.distinct >= _ENOUGH_ROWS:
        lowest = float(column.min or 0)
        if skew > 0 and lowest >= 0:
            setting = _setting(name, transform="log" if lowest > 0 else "log1p")
        else:
            setting = _setting(name, knots=4)
        problem = f"is skewed ({skew:.1f}), so a few rows will steer a straight line."
        yield _alert("skewed", name, f"{problem} Try {setting}.")


def duplicate_alerts(
    duplicate_rows: int, pairs: Sequence[Correlation], columns: Mapping[str, ColumnProfile]
) -> Iterator[Notice]:
    """`columns` holds those that could be features, in the table's order."""
    if duplicate_rows:
        yield Notice(
            code="duplicate_rows",
            message=f"Rows that repeat an earlier row: {duplicate_rows:,}. Each counts as "
            "evidence, so remove any that were copied by accident.",
        )
    copies: dict[str, list[Correlation]] = defaultdict(list)
    for pair in pairs:
        if set(pair.columns) <= columns.keys() and _are_copies(pair, columns):
            copies[pair.columns[1]].append(pair)
    for name in filter(copies.__contains__, columns):
        closest = copies[name][0]
        yield _alert(
            "near_duplicate",
            name,
            f"says nearly the same as '{closest.columns[0]}' ({closest.value:.3f}), so their "
            "coefficients will be unstable. Add one to `exclude`, or use `ridge`.",
        )


def _are_copies(pair: Correlation, columns: Mapping[str, ColumnProfile]) -> bool:
    first, second = (columns[name] for name in pair.columns)
    fewer, more = sorted((first.distinct, second.distinct))
    # A city gives its country, but is no copy of it.
    is_mutual = pair.measure == "pearson" or fewer >= 0.9 * more
    enough = min(first.count, second.count) >= _ENOUGH_ROWS
    return abs(pair.value) >= _NEAR_DUPLICATE and is_mutual and enough


def target_alerts(name: str, target: Variable, others: Mapping[str, Variable]) -> Iterator[Notice]:
    for other, cells in others.items():
        if reason := leak_reason(cells, target):
            yield _alert(
                "leak",
                other,
                f"{reason}, so it is likely a leak of '{name}'. Unless it is known before the "
                "target is, add it to `exclude`.",
            )
    if isinstance(target, Categories) and target.counts[-1] < _IMBALANCE * target.counts[0]:
        remedy = (
            'To find more of those rows, train with `"threshold": {"beta": 1}`, or a lower cut.'
            if len(target.labels) == 2
            else "To find more of those rows, put a threshold of your own on their probability."
        )
        yield _alert(
            "imbalance",
            name,
            f"is '{target.labels[-1]}' in only {target.counts[-1] / target.counts.sum():.1%} of "
            f"rows, so accuracy will mislead. Judge by recall and precision. {remedy}",
        )


def _alert(code: str, name: str, predicate: str) -> Notice:
    return Notice(code=code, column=name, message=f"'{name}' {predicate}")


def _setting(name: str, **settings: object) -> str:
    return f'`"columns": {json.dumps({name: settings}, ensure_ascii=False)}`'
