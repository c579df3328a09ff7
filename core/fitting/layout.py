"""How a linear model's rows are laid out for its solver."""

import numpy as np

from core.design.matrix import Chunk
from core.execution.passes import Chunks
from core.fitting.frame import ModelFrame
from core.fitting.splits import Split
from core.solvers.shape import Shape
from core.terms.tokens import Tokens

_MOST_IN_A_GRAM = 2_000_000  # Non-zeros.
_TERMS_PER_OUTPUT = 20  # A row's loss costs about as much as so many of its terms.
_WORK_TO_SHARE_OUT = 2_000_000


def shape_of(frame: ModelFrame) -> Shape:
    plan, data = frame.plan, frame.data
    outputs, penalised = data.target.family.outputs, data.settings.penalised
    return Shape(
        frame.rows, plan.width, plan.dense_width, outputs, penalised, _has_small_gram(frame)
    )


def chunks_for(frame: ModelFrame, split: Split | None) -> Chunks[Chunk]:
    """Kept, unless the solver reads them only once."""
    settings, shape = frame.data.settings, shape_of(frame)
    chunks = frame.chunks(split.fold_of_row if split else None)
    if settings.penalised and settings.is_least_squares and not settings.descends:
        if not shape.is_wide:
            return chunks
        if shape.has_small_gram:
            return chunks.keep()
    if split and _is_large(frame):
        return frame.chunks_by_fold(split.fold_of_row).keep()
    return chunks.keep()


def _is_large(frame: ModelFrame) -> bool:
    """A small table's folds are copied out whole, since each chunk of a pass has a fixed cost."""
    batches, outputs = frame.data.batches, frame.data.target.family.outputs
    if len(batches) > 1:
        return True
    cells = max(
        batches.reduce(lambda batch: batch.cells.nbytes) // 8, frame.rows * frame.plan.dense_width
    )
    return cells + frame.rows * _TERMS_PER_OUTPUT * outputs >= _WORK_TO_SHARE_OUT


def _has_small_gram(frame: ModelFrame) -> bool:
    plan = frame.plan
    if any(isinstance(term, Tokens) for term in plan.terms):
        return False
    widths = np.array([term.width for term in plan.terms if not term.is_dense])
    meetings = np.minimum(np.triu(np.outer(widths, widths), 1), frame.rows).sum()
    entries = 2 * ((2 + plan.dense_width) * plan.width + meetings)
    return bool(entries <= min(frame.rows * (plan.dense_width + len(widths)), _MOST_IN_A_GRAM))
