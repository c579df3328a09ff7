"""How long some work will take, in microseconds of one core, judged before any of it is done.

The figures may be out by a few times. They only choose where the work runs.
"""

from pathlib import Path

import numpy as np

from core.scoring.scorer import Scorer

MOST_ON_THE_LOOP = 5_000
MOST_IN_A_THREAD = 200_000
MOST_THAT_IS_SMALL = 1_000_000


def of_json(body: bytes) -> float:
    return len(body) / 10


def of_file(path: Path) -> float:
    """Ten times that of JSON, since it may be packed."""
    return path.stat().st_size


def of_table(rows: int, columns: int) -> float:
    return 2 * rows * columns


def of_scoring(
    scorer: Scorer, rows: int, explain: bool = False, interval: float | None = None
) -> float:
    """As if row by row, which a single odd row can make necessary."""
    effects, classes = len(scorer.formula.effects), len(scorer.predictor.target.classes)
    each = 2 + effects * (2 if scorer.has_many_outputs else 0.5) + classes / 2
    if explain:
        is_bayes = scorer.predictor.parameters.kind == "bayes"  # Which adds figures for each class.
        each += 20 + effects + 2 * classes * is_bayes
    if interval:
        each += 30
        if uncertainty := scorer.predictor.uncertainty:
            each += 3 * effects + (effects + 10) * len(uncertainty.root) / 500
    return rows * each


def of_scoring_json(
    scorer: Scorer,
    body: bytes,
    explain: bool = False,
    interval: float | None = None,
    binary: int = 0,
) -> float:
    """In any layout, each cell of a row needs a comma of its own, or one of the `binary` bytes."""
    reading = of_json(body)
    if reading > MOST_THAT_IS_SMALL:
        return reading
    rows = (1 + _commas(body) + binary) // (len(scorer.inputs.fields) or 1)
    # One row is never worth compiling the model again in a child.
    return reading + of_scoring(scorer, rows, explain, interval) if rows > 1 else reading


def _commas(body: bytes) -> int:
    """The event loop waits for this, and on a long body NumPy is several times as quick."""
    if len(body) < 10_000:
        return body.count(b",")
    return int(np.count_nonzero(np.frombuffer(body, np.uint8) == ord(",")))
