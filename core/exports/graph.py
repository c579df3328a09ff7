"""A predictor as an ONNX graph, in double precision and standard operators only."""

import json
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import count
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from core.exports import patterns
from core.exports.datetimes import Fits, microseconds
from core.exports.expressions import Call, Cell, Match, Step, Switch, as_regex, not_exportable
from core.exports.scores import cells_of, missing_words, predicted, scores_of
from core.scoring.predictor import Predictor

# The oldest that have regular expressions and look up doubles.
_IR_VERSION, _OPSETS = 9, {"": 20, "ai.onnx.ml": 4}


def to_onnx(predictor: Predictor) -> bytes:
    cells, classes = cells_of(predictor, "ONNX"), predictor.target.classes
    graph, total = _Graph([*cells]), scores_of(predictor, cells)
    # An infinite score becomes NaN, as in the other rows that have no answer.
    scores = total + total * np.zeros((1, 1))
    means = graph.write(predicted(predictor.target, scores))
    if classes:
        outputs = _classified(graph, means, predictor)
    else:
        value = graph.add("Squeeze", means, graph.constant([1]))
        outputs = [graph.output("value", value, TensorProto.DOUBLE, ["rows"])]
    inputs = [
        helper.make_tensor_value_info(
            name, TensorProto.DOUBLE if cell.type == "number" else TensorProto.STRING, ["rows"]
        )
        for name, cell in cells.items()
    ]
    model = helper.make_model(
        helper.make_graph(graph.nodes, "lineal", inputs, outputs, graph.constants),
        ir_version=_IR_VERSION,
        opset_imports=[helper.make_opsetid(*opset) for opset in _OPSETS.items()],
        producer_name="lineal",
    )
    about = {"target": predictor.target.column.name, "classes": json.dumps(classes)}
    helper.set_model_props(model, about)
    return bytes(model.SerializeToString())


def _classified(graph: "_Graph", probabilities: str, predictor: Predictor) -> list[Any]:
    classes = predictor.target.classes
    if len(classes) == 2:
        positive = graph.add("Gather", probabilities, graph.constant(1), axis=1)
        is_positive = graph.add("GreaterOrEqual", positive, graph.constant(predictor.threshold))
        chosen = graph.add("Cast", is_positive, to=TensorProto.INT64)
    else:
        chosen = graph.add("ArgMax", probabilities, axis=1, keepdims=0)
    labels = np.array(classes, dtype=object if isinstance(classes[0], str) else None)
    value = graph.add("Gather", graph.constant(labels), chosen)
    return [
        graph.output("value", value, helper.np_dtype_to_tensor_dtype(labels.dtype), ["rows"]),
        graph.output("probabilities", probabilities, TensorProto.DOUBLE, ["rows", len(classes)]),
    ]


class _Graph:
    """Methods give the name of a new tensor. That of an expression is (rows, 1 or outputs)."""

    def __init__(self, inputs: list[str]) -> None:
        self.inputs = set(inputs)
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []
        self._names = (name for n in count() if (name := f"t{n}") not in self.inputs)
        self._written: dict[object, str] = {}

    def add(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = next(self._names)
        self.nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name

    def constant(self, value: Any) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(value), next(self._names)))
        return str(self.constants[-1].name)

    def output(self, name: str, tensor: str, kind: int, shape: Sequence[str | int]) -> Any:
        while name in self.inputs:  # No two tensors of a graph share a name.
            name += "_"
        self.nodes.append(helper.make_node("Identity", [tensor], [name]))
        return helper.make_tensor_value_info(name, kind, shape)

    def write(self, operand: Any) -> str:
        if not isinstance(operand, Cell | Call | Step | Switch | Match | Fits):
            return self.constant(np.asarray(operand, dtype=float))
        if operand not in self._written:
            self._written[operand] = self._expression(operand)
        return self._written[operand]

    def _expression(self, expression: Cell | Call | Step | Switch | Match | Fits) -> str:
        match expression:
            case Cell():
                return (
                    self._as_fed(expression)
                    if expression.type == "number"
                    else self._moment(expression)
                )
            case Fits(cell, pattern):
                return self.add("Cast", self._fits(cell, pattern), to=TensorProto.DOUBLE)
            case Call("Sum", terms):  # Added one by one, so that no term waits in memory.
                return reduce(lambda a, b: self.add("Add", a, b), map(self.write, terms))
            case Step(inner):
                return self.write(inner)
            case Call("Min", [x, most]):  # ONNX's own may lose a NaN.
                left, limit = self.write(x), self.write(most)
                return self.add("Where", self.add("Greater", left, limit), limit, left)
            case Call("ReduceMax" | "ReduceSum" as function, [x]):
                return self.add(function, self.write(x), self.constant([1]))
            case Call(function, arguments):
                return self.add(function, *map(self.write, arguments))
            case Match(cell, cases, otherwise):
                result = self.constant(otherwise)
                for globs, number in reversed(cases):
                    fits = self._fits(cell, f"(?is){as_regex(globs)}")
                    result = self.add("Where", fits, self.constant(number), result)
                return result
            case Switch():
                return self._lookup(expression)

    def _as_fed(self, cell: Cell) -> str:
        if (name := cell.column.name) not in self._written:
            self._written[name] = self.add("Unsqueeze", name, self.constant([1]))
        return self._written[name]

    def _moment(self, cell: Cell) -> str:
        """NaN means a missing value in a cell, so one that cannot be read is made infinite."""
        read = self.write(microseconds(cell))
        read = self.add("Where", self.add("IsNaN", read), self.constant(np.inf), read)
        is_missing = self._fits(cell, "|".join(map(patterns.pattern_of, missing_words(cell))))
        return self.add("Where", is_missing, self.constant(np.nan), read)

    def _lookup(self, lookup: Switch) -> str:
        subject, cases, result = lookup.subject, dict(lookup.cases), self.write(lookup.otherwise)
        if None in cases:
            is_missing = self.add("IsNaN", self.write(subject))
            result = self.add("Where", is_missing, self.write(cases.pop(None)), result)
        elif not isinstance(subject, Cell):  # A subject with no answer is not an unseen one.
            result = self.add("Add", result, self.write(subject * 0.0))
        if not cases:
            return result
        keys: list[Any] = [*cases]
        if isinstance(subject, Cell) and subject.is_text:
            place = self._place_of_text(subject, keys)
        else:
            place = self._place_of_number(self.write(subject), keys)
        table = np.array([*map(np.atleast_1d, cases.values())], dtype=float)
        row = self.add("Squeeze", place, self.constant([1]))
        found = self.add("Gather", self.constant(table), row)
        is_absent = self.add("Less", place, self.constant(0))
        return self.add("Where", is_absent, result, found)

    def _place_of_number(self, number: str, keys: list[float]) -> str:
        """Where it stands among the keys, or -1."""
        return self.add(
            "LabelEncoder",
            number,
            domain="ai.onnx.ml",
            keys_tensor=numpy_helper.from_array(np.array(keys)),
            values_tensor=numpy_helper.from_array(np.arange(len(keys))),
            default_tensor=numpy_helper.from_array(np.array([-1])),
        )

    def _place_of_text(self, cell: Cell, keys: list[str]) -> str:
        """Where it stands among the keys, or -1. One match finds each binary digit of that."""
        try:
            spelled = [*map(patterns.exact_pattern if cell.is_exact else patterns.pattern_of, keys)]
        except OverflowError:
            raise not_exportable(cell.column.name, "has a level too long for ONNX") from None
        place = self.constant(-1)
        for start, batch in _batches(spelled):
            numbered = [*enumerate(batch, start=1)]
            amounts = [(start, batch)] if start else []
            amounts += [
                (2**bit, [pattern for number, pattern in numbered if number & 2**bit])
                for bit in range(len(batch).bit_length())
            ]
            for amount, members in amounts:
                fits = self.add("Cast", self._fits(cell, "|".join(members)), to=TensorProto.INT64)
                place = self.add("Add", place, self.add("Mul", fits, self.constant(amount)))
        return place

    def _fits(self, cell: Cell, pattern: str) -> str:
        whole = patterns.with_outer_spaces(pattern)
        return self.add("RegexFullMatch", self._as_fed(cell), pattern=whole)


def _batches(spelled: list[str]) -> Iterator[tuple[int, list[str]]]:
    """Runs of patterns that are short enough to join, each with the place where it starts."""
    start = length = 0
    for end, pattern in enumerate(spelled):
        if length + len(pattern) > patterns.LONGEST:
            yield start, spelled[start:end]
            start, length = end, 0
        length += len(pattern)
    yield start, spelled[start:]
