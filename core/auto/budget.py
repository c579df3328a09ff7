"""Counted work, which bounds a search where a clock would make it end differently each time.

The unit is about a microsecond of one core.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from core.design.matrix import Chunk
from core.execution.passes import Chunks
from core.fitting.frame import ModelFrame
from core.solvers.objective import FromMoments
from core.solvers.problem import Problem

T = TypeVar("T")

_LARGEST_WORKING_SET = 300


class OutOfWorkError(Exception):
    """The candidate in hand is dropped."""


@dataclass
class Budget:
    total: float
    spent: float = 0.0
    limit: float = math.inf
    """Where work is cut off. There is none until there is a first candidate to fall back on."""

    @property
    def used(self) -> float:
        return self.spent / self.total

    def spend(self, work: float) -> None:
        self.spent += work
        if self.spent > self.limit:
            raise OutOfWorkError


@dataclass(frozen=True)
class Metered:
    """Machines that charge for each pass, since a solver cannot say how many it will need."""

    budget: Budget
    price: float

    def run(self, work: Callable[[Any], T], items: Sequence[Any]) -> Iterator[T]:
        self.budget.spend(self.price)
        return map(work, items)

    def keep(self, chunks: Chunks[T]) -> Chunks[T]:
        return Chunks([*chunks], machines=self)


def work_to_encode(frame: ModelFrame) -> float:
    plan = frame.plan
    cells = frame.rows * (len(plan.terms) + plan.dense_width)
    return 5_000 + 100 * len(frame.data.parts) + 8 * plan.width + 0.1 * cells


def work_to_pass(frame: ModelFrame, chunk: Chunk) -> float:
    design, classes = chunk.design, len(frame.data.target.classes)
    products = 0.002 * design.sparse.nnz + 0.0007 * design.dense.size + 0.007 * frame.plan.width
    losses = (0.025 if classes else 0.003) * design.rows
    return float(60 + (products + losses) * frame.data.target.family.outputs)


def work_to_solve(problem: Problem) -> float:
    """For one λ on one fold, beside its passes: the Hessian, and what is done with it."""
    shape = problem.shape
    if shape.is_wide and not problem.l1_ratio:
        return 500
    unknowns = min(shape.terms * shape.outputs, _LARGEST_WORKING_SET if shape.is_wide else math.inf)
    forming = 0 if isinstance(problem.fit, FromMoments) else 1e-4 * shape.rows
    return (
        400
        + 100 * shape.outputs**2
        + unknowns**2 * (forming + (0.06 if problem.l1_ratio else 0.02))
    )
