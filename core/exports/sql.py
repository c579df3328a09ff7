"""A predictor as one SELECT over the table `input`.

Subqueries read the cells, add up the scores and turn them into answers. None joins or groups, so
there is one row for each row of `input`, in its order.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from core.errors import InputError
from core.exports.dialects import DIALECTS, Dialect
from core.exports.expressions import Call, Cell, Match, Operand, Switch, not_exportable
from core.exports.scores import cells_of, has_one_score, scores_of
from core.exports.sql_cells import read_cell
from core.scoring.predictor import Predictor
from core.settings import Label
from core.terms.target import Target

_FUNCTIONS = {
    "Sub": "({0} - {1})",
    "Mul": "({0} * {1})",
    "Div": "({0} / nullif({1}, 0))",
    "Pow": "power({0}, {1})",
    "Floor": "floor({0})",
    "Log": "ln(CASE WHEN {0} > 0 THEN {0} END)",
    "Relu": "CASE WHEN {0} < 0 THEN 0 ELSE {0} END",
}
_GROUP = 40  # Terms, arguments or cases. SQLite limits the depth of a sum and the length of a call.


def to_sql(predictor: Predictor, dialect_name: str, keep: Sequence[str] = ()) -> str:
    """`keep` names columns of `input` to pass through."""
    dialect, target = DIALECTS[dialect_name], predictor.target
    cells = cells_of(predictor.plan, "SQL")
    answers = ["value", *(f"probability_{name}" for name in target.names)]
    _check_names([*cells], dialect)
    _check_names(answers, dialect, target.column.name)
    _check_names([*answers, *keep], dialect)
    if max(len(cells), len(answers) + 1) + len(keep) > dialect.most_columns:
        detail = f"A query in {dialect.title} has at most {dialect.most_columns:,} columns."
        raise InputError("not_exportable", f"{detail} Export the model as 'json' or 'onnx'.")

    writer, scores = _Writer(dialect, [*cells.values()]), scores_of(predictor, cells)
    outputs = 1 if has_one_score(predictor) else len(target.classes)
    layers = [{f"score_{k}": writer.write(scores, k) for k in range(outputs)}]
    layers.insert(0, writer.readings() or {"unused": "0"})
    *steps, results = _answers(predictor, [*layers[-1]], dialect)
    layers += [*steps, dict(zip(map(dialect.name, answers), results.values(), strict=True))]
    return _nested(layers, keep, dialect)


def _check_names(names: Sequence[str], dialect: Dialect, blamed: str | None = None) -> None:
    seen: dict[bytes, str] = {}
    for name in names:
        if not name or "\0" in name:
            raise not_exportable(blamed or name, "needs a name in SQL that is empty or holds a NUL")
        if (identity := dialect.identity(name)) in seen:
            clash = f"needs the name '{name}', which {dialect.title} takes for '{seen[identity]}'"
            raise not_exportable(blamed or name, clash)
        seen[identity] = name


def _nested(layers: list[dict[str, str]], keep: Sequence[str], dialect: Dialect) -> str:
    """Each layer selects from the one before. Only the first sees the names of `input`."""
    query, kept = "", [f"input.{dialect.name(name)}" for name in keep]
    for depth, layer in enumerate(layers, start=1):
        is_last = depth == len(layers)
        aliases = [dialect.name(name) if is_last else f"kept_{n}" for n, name in enumerate(keep)]
        columns = layer | dict(zip(aliases, kept, strict=True))
        listed = ",\n".join(f"  {sql} AS {alias}" for alias, sql in columns.items())
        source = f"(\n{query}\n{dialect.fence}) AS step_{depth - 1}" if query else "input"
        query, kept = f"SELECT\n{listed}\nFROM {source}", aliases
    return query + "\n"


def _answers(predictor: Predictor, scores: list[str], dialect: Dialect) -> list[dict[str, str]]:
    """The layers from scores to `value` and the probabilities."""
    target = predictor.target
    if not target.classes:
        return [{"value": _untransformed(scores[0], target)}]
    labels = [_label(label, dialect) for label in target.classes]
    scores = ["0", *scores][-len(labels) :]  # Log-odds are the second class's score against 0.
    top = _grouped(scores, lambda group: f"{dialect.greatest}({', '.join(group)})")
    odds = {f"odds_{k}": _exp(f"{score} - top") for k, score in enumerate(scores)}
    shares = {f"share_{k}": f"{one} / total" for k, one in enumerate(odds)}
    if len(labels) == 2:
        cut = dialect.number(predictor.threshold)
        tests = [f"odds_1 / total < {cut}", f"odds_1 / total >= {cut}"]
    else:
        tests = [f"{one} = 1" for one in odds]
    cases = " ".join(f"WHEN {test} THEN {label}" for test, label in zip(tests, labels, strict=True))
    return [
        {score: score for score in scores if score != "0"} | {"top": top},
        odds,
        {one: one for one in odds} | {"total": _grouped([*odds], _added)},
        {"value": f"CASE {cases} END"} | shares,
    ]


def _exp(power: str) -> str:
    """PostgreSQL makes an error of a result too small or too large to hold."""
    return f"CASE WHEN {power} < -700 THEN 0 WHEN {power} < 709.78 THEN exp({power}) END"


def _untransformed(score: str, target: Target) -> str:
    return {None: score, "log": _exp(score), "log1p": f"{_exp(score)} - 1"}[target.transform]


def _label(label: Label, dialect: Dialect) -> str:
    if isinstance(label, str):
        return dialect.text(label)
    return dialect.number(label) if isinstance(label, float) else str(label).upper()


def _grouped(items: list[str], combine: Callable[[list[str]], str]) -> str:
    while len(items) > 1:
        groups = (items[start : start + _GROUP] for start in range(0, len(items), _GROUP))
        items = [combine(group) if len(group) > 1 else group[0] for group in groups]
    return items[0]


def _added(terms: list[str]) -> str:
    return "(" + (" + " if sum(map(len, terms)) < 200 else "\n    + ").join(terms) + ")"


class _Writer:
    """Writes expressions, and notes the texts that each cell is compared with."""

    def __init__(self, dialect: Dialect, cells: list[Cell]) -> None:
        self.dialect = dialect
        self.aliases = {cell: f"x{place}" for place, cell in enumerate(cells, start=1)}
        self.keys: dict[Operand, set[str]] = defaultdict(set)

    def readings(self) -> dict[str, str]:
        aliases = self.aliases.items()
        return {alias: read_cell(cell, self.keys[cell], self.dialect) for cell, alias in aliases}

    def write(self, operand: Any, output: int) -> str:
        match operand:
            case Cell():
                return self.aliases[operand]
            case Call(function, arguments):
                written = [self.write(argument, output) for argument in arguments]
                if function == "Sum":
                    return _grouped(written, _added)
                return _FUNCTIONS[function].format(*written)
            case Switch():
                return self.lookup(operand, output)
            case Match(cell, cases, otherwise):
                x, number = self.aliases[cell], self.dialect.number
                tests = (f"WHEN {self.dialect.matches(x, g)} THEN {number(n)}" for g, n in cases)
                return f"CASE {' '.join(tests)} ELSE {number(otherwise)} END"
        return self.dialect.number(operand[output] if np.ndim(operand) else operand)

    def lookup(self, lookup: Switch, output: int) -> str:
        subject, dialect = self.write(lookup.subject, output), self.dialect
        # A computed subject that has no answer would otherwise pass for an unseen one.
        otherwise = self.write(lookup.otherwise, output)
        if not isinstance(lookup.subject, Cell):
            otherwise = f"{otherwise} + 0 * {subject}"
        keys: list[Any] = sorted(lookup.cases, key=lambda key: (key is None, key or type(key)()))
        results = {key: self.write(lookup.cases[key], output) for key in keys}

        def literal(key: Any) -> str:
            if isinstance(key, str):
                self.keys[lookup.subject].add(key)
                return dialect.text(key)
            return dialect.gap if key is None else dialect.number(key)

        def search(keys: list[Any]) -> str:
            """A tree, so that thousands of levels take dozens of comparisons. Gaps sort last."""
            if len(keys) <= _GROUP or not isinstance(lookup.subject, Cell):
                cases = "".join(f" WHEN {literal(key)} THEN {results[key]}" for key in keys)
                return f"CASE {subject}{cases} ELSE {otherwise} END" if keys else otherwise
            size = max(_GROUP, math.ceil(len(keys) / _GROUP))
            *groups, last = (keys[start : start + size] for start in range(0, len(keys), size))
            cases = "".join(
                f"\n WHEN {subject} <= {literal(g[-1])} THEN {search(g)}" for g in groups
            )
            return f"CASE{cases} ELSE {search(last)} END"

        return search(keys)
