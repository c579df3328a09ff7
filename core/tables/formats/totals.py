"""Totals and subtotals. They are known by their arithmetic, so their language does not matter."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
import pyarrow as pa

from core.base import Notice
from core.tables.formats.ledger import Ledger
from core.tables.formats.notes import left_out
from core.tables.formats.raw import marking_last
from core.tables.formats.sums import USUAL, Suspect, totals_among

_NAMED = 5


def without_totals(
    batches: Iterable[pa.Table], read_again: Callable[[], Iterable[pa.Table]], notices: list[Notice]
) -> Iterator[pa.Table]:
    """The whole table is added up only if its first rows or its last give cause."""
    ledger, totals, first_row = None, None, 0
    for batch, is_last in marking_last(batches):
        ledger = ledger or Ledger(batch)
        if totals is None and (ledger.starts_with_totals or (is_last and ledger.may_end(batch))):
            suspects, whole = ledger.suspects(read_again())
            totals = [total for total in totals_among(suspects, whole) if total.row >= first_row]
            notices += _notices(totals, suspects if ledger.heeds_usual_words else [])
        rows = np.arange(first_row, first_row := first_row + len(batch))
        if totals:
            # What follows a closing total has no figures.
            is_note = (rows > totals[-1].row) & (totals[-1].edge == "last")
            notices += left_out(list(row.values()) for row in batch.filter(is_note).to_pylist())
            batch = batch.filter(~(is_note | np.isin(rows, [total.row for total in totals])))
        if len(batch):
            yield batch


def _notices(totals: list[Suspect], suspects: list[Suspect]) -> Iterator[Notice]:
    if totals:
        message = (
            f"Rows that add up others were left out: {_listed(totals)}. "
            "To read them as data, set `keep_totals`."
        )
        yield Notice(code="skipped_rows", message=message)
    rows = {total.row for total in totals}
    kept = [suspect for suspect in suspects if suspect.word == USUAL and suspect.row not in rows]
    # Where many rows have the word, it is a name or a level.
    if kept and len(kept) <= max(len(totals), kept[0].edge == "last"):
        message = f"Rows that are called totals but do not add up were kept: {_listed(kept)}."
        yield Notice(code="kept_total", message=message)


def _listed(rows: list[Suspect]) -> str:
    more = f" and {len(rows) - _NAMED:,} more" if len(rows) > _NAMED else ""
    return ", ".join(row.text for row in rows[:_NAMED]) + more
