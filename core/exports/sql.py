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
from core.exports.expressions import (
    SYMBOLS,
    Call,
    Cell,
    Match,
    Operand,
    Step,
    Switch,
    not_exportable,
)
from core.exports.scores import cells_of, predicted, scores_of
from core.exports.sql_cells import read_cell
from core.scoring.predictor import Predictor
from core.settings import Label

_FUNCTIONS = {
    "Sub": "({0} - {1})",
    "Mul": "({0} * {1})",
    "Div": "({0} / nullif({1}, 0))",
    "Pow": "power({0}, {1})",
    "Floor": "floor({0})",
    "Log": "ln(CASE WHEN {0} > 0 THEN {0} END)",
    # PostgreSQL makes an error of a result too small or too large to hold.
    "Exp": "CASE WHEN {0} < -700 THEN 0 WHEN {0} < 709.78 THEN exp({0}) END",
    "Min": "CASE WHEN {0} > {1} THEN {1} ELSE {0} END",
    "Relu": "CASE WHEN {0} < 0 THEN 0 ELSE {0} END",
}
_GROUP = 40  # Terms, arguments or cases. SQLite limits the depth of a sum and the length of a call.


def to_sql(predictor: Predictor, dialect_name: str, keep: Sequence[str] = ()) -> str:
    """`keep` names columns of `input` to pass through."""
    dialect, target = DIALECTS[dialect_name], predictor.target
    cells = cells_of(predictor, "SQL")
    answers = ["value", *(f"probability_{name}" for name in target.names)]
    _check_names([*cells], dialect)
    _check_names(answers, dialect, target.column.name)
    _check_names([*answers, *keep], dialect)
    if max(len(cells), 2 * len(answers)) + len(keep) > dialect.most_columns:
        detail = f"A query in {dialect.title} has at most {dialect.most_columns:,} columns."
        raise InputError("not_exportable", f"{detail} Export the model as 'json' or 'onnx'.")

    writer = _Writer(dialect, [*cells.values()], target.family.outputs)
    results = _answers(predictor, Step(scores_of(predictor, cells)), writer)
    last = dict(zip(map(dialect.name, answers), results, strict=True))
    return _nested([*writer.layers(), last], keep, dialect)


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


def _answers(predictor: Predictor, scores: Step, writer: "_Writer") -> list[str]:
    """The value, and then the probabilities."""
    target, dialect = predictor.target, writer.dialect
    means = predicted(target, scores)
    written = [writer.write(means, k) for k in range(max(len(target.classes), 1))]
    if not target.classes:
        return written
    if len(written) == 2:
        cut = dialect.number(predictor.threshold)
        tests = [f"{written[1]} < {cut}", f"{written[1]} >= {cut}"]
    else:
        top = writer.write(SYMBOLS.max(scores), 0)
        tests = [f"{writer.write(scores, k)} = {top}" for k in range(len(written))]
    labels = (_label(label, dialect) for label in target.classes)
    cases = " ".join(f"WHEN {test} THEN {label}" for test, label in zip(tests, labels, strict=True))
    return [f"CASE {cases} END", *written]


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

    def __init__(self, dialect: Dialect, cells: list[Cell], outputs: int) -> None:
        self.dialect, self.outputs = dialect, outputs
        self.aliases = {cell: f"x{place}" for place, cell in enumerate(cells, start=1)}
        self.keys: dict[Operand, set[str]] = defaultdict(set)
        self.steps: dict[int, dict[str, str]] = defaultdict(dict)
        """By depth, the alias of each piece of SQL."""
        self._written: dict[tuple[Step, int], str] = {}

    def layers(self) -> list[dict[str, str]]:
        """The cells, and then the steps. Each layer of those hands on the earlier ones."""
        cells = self.aliases.items()
        layers = [
            {alias: read_cell(cell, self.keys[cell], self.dialect) for cell, alias in cells}
            or {"unused": "0"}
        ]
        earlier: dict[str, str] = {}
        for depth in sorted(self.steps):
            layers.append(earlier | {alias: sql for sql, alias in self.steps[depth].items()})
            earlier = {alias: alias for alias in layers[-1]}
        return layers

    def step(self, step: Step, output: int) -> str:
        if (step, output) not in self._written:
            sql, depth = self.write(step.expression, output), step.depth
            aliases = self.steps[depth]
            self._written[step, output] = aliases.setdefault(sql, f"y{depth}_{len(aliases)}")
        return self._written[step, output]

    def write(self, operand: Any, output: int) -> str:
        match operand:
            case Cell():
                return self.aliases.setdefault(operand, f"x{len(self.aliases) + 1}")
            case Step():
                return self.step(operand, output)
            case Call("ReduceMax" | "ReduceSum" as function, [summed]):
                written = [self.write(summed, k) for k in range(self.outputs)]
                return _grouped(
                    written, _added if function == "ReduceSum" else self.dialect.largest
                )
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
        return self.dialect.number(operand[output % len(operand)] if np.ndim(operand) else operand)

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
            return dialect.missing if key is None else dialect.number(key)

        def search(keys: list[Any]) -> str:
            """A tree, so that thousands of levels take dozens of comparisons. None sorts last."""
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
