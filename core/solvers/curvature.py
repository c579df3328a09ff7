"""Products with a loss's Hessian, by passes over the rows, without forming it."""

from collections.abc import Callable

from core.base import Floats
from core.design.matrix import Chunk
from core.design.tabulated import Rows
from core.execution.passes import Chunks
from core.families.family import Family


def hessian_product(
    chunks: Chunks[Chunk] | Chunks[Rows], family: Family, coefficients: Floats
) -> Callable[[Floats], Floats]:
    """At these coefficients. A row's second derivatives are worked out once, for all products."""

    def product(direction: Floats, chunk: Chunk | Rows, seconds: Floats | None = None) -> Floats:
        moves = chunk.design.times(direction)
        moves = moves if seconds is None else family.hessian_times(seconds, moves)
        return chunk.design.transposed_times(moves * chunk.weight[:, None])

    if family.is_quadratic:
        return lambda direction: chunks.reduce(lambda chunk: product(direction, chunk))
    seconds = chunks.map(lambda one: family.second_derivatives(one.scores(coefficients), one.y))
    pairs = chunks.beside(seconds.keep())
    return lambda direction: pairs.reduce(lambda pair: product(direction, *pair))
