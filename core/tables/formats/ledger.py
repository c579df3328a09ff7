"""A table as figures and labels, and those of its rows that could be totals."""

import re
from collections.abc import Iterable
from statistics import mode
from typing import NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from core.base import Bools, Floats
from core.tables.cells.clocks import parse_duration
from core.tables.cells.numbers import number_readings, split_unit
from core.tables.cells.series import read_series
from core.tables.columns import Column
from core.tables.formats.rows import is_value, shown
from core.tables.formats.sums import USUAL, Suspect, moments, totals_among
from core.tables.inference.plain import plain_numbers

# These only lower the odds that are asked for, which matters in a table of a few rows.
_USUAL_WORDS = (
    r"(totaa?l[es]?|summ[ae]|gesamt|\bsum|\bsom+[ae]|razem|toplam)\b"
    r"|итого|всего|[合小总總][计計]|[합소]계"
)
_BLANK = ""  # The word of a total that only leaves labels out.
_WORD = re.compile(r"[^\W\d_]+")
_ROWS_AT_ONCE, _SAMPLE = 10_000, 20
_LABEL_COLUMNS, _FIGURE_COLUMNS = 4, 12
_LONGEST_LABEL, _MOST_WORDS = 80, 6  # More is a sentence.


class _Page(NamedTuple):
    """Some rows. `above` holds the labels of the row above each."""

    cells: pa.Table
    figures: Floats
    labels: list[pa.Array]
    above: list[pa.Array]

    def rows_with(self, word: str) -> Bools:
        if word != _BLANK:
            pattern = _USUAL_WORDS if word == USUAL else word
            return np.asarray(np.any([_has(own, pattern) for own in self.labels], axis=0))
        blank = np.array([pc.equal(own, "") for own in self.labels])
        same = np.array(list(map(pc.equal, self.labels, self.above)))
        return np.asarray((blank | same).all(axis=0) & blank.any(axis=0))


class Ledger:
    """The first rows show which columns hold figures, and which words mark a subtotal."""

    def __init__(self, start: pa.Table) -> None:
        self._figures, self._labels = dict[int, Column](), [0]
        for at, cells in enumerate(start.slice(0, _SAMPLE).columns):
            if len(self._figures) == _FIGURE_COLUMNS:
                break
            if column := _figure_column(cells.to_pylist()):
                self._figures[at] = column
            elif at and len(self._labels) < _LABEL_COLUMNS:
                self._labels.append(at)
        head = self._page(start.slice(0, _ROWS_AT_ONCE if self._figures else 1), None)
        self._words = [USUAL, *_own_words(head)]
        suspects, whole = self._suspects([head], most=_SAMPLE)
        upheld = {total.word for total in totals_among(suspects, whole)}
        usual = [suspect for suspect in suspects if suspect.word == USUAL]
        self.heeds_usual_words = USUAL in upheld or len(usual) < _SAMPLE  # Else it is a level.
        self._words = [USUAL] * self.heeds_usual_words + [w for w in self._words[1:] if w in upheld]
        self.starts_with_totals = (
            bool(upheld)
            or (self.heeds_usual_words and any(suspect.edge == "first" for suspect in usual))
            or _stands_out(head.figures[::-1])
        )

    def may_end(self, batch: pa.Table) -> bool:
        """Whether these last rows could end in a total."""
        tail = self._page(batch.slice(max(len(batch) - _ROWS_AT_ONCE // 10, 0)), None)
        is_named = tail.rows_with(USUAL)[_has_figures(tail.figures)][-1:].any()
        return bool(is_named) or _stands_out(tail.figures)

    def suspects(self, batches: Iterable[pa.Table]) -> tuple[list[Suspect], Floats]:
        """The marked rows, the first and the last; and the whole table's `moments`."""

        def pages() -> Iterable[_Page]:
            page = None
            for batch in batches:
                for start in range(0, len(batch), _ROWS_AT_ONCE):
                    yield (page := self._page(batch.slice(start, _ROWS_AT_ONCE), page))

        return self._suspects(pages(), most=None)

    def _page(self, cells: pa.Table, previous: _Page | None) -> _Page:
        figures = np.empty((len(cells), len(self._figures)), order="F")
        for place, (at, column) in enumerate(self._figures.items()):
            numbers = plain_numbers(cells[at]) if column.decimal == "." else None
            if numbers is None:
                numbers = read_series(column, pl.Series(cells[at]))[0].to_physical()
            figures[:, place] = numbers.to_numpy()
        labels = [pc.utf8_trim_whitespace(cells[at].combine_chunks()) for at in self._labels]
        tops = [own[-1:] for own in previous.labels] if previous else [pa.array([""])] * len(labels)
        above = [pa.concat_arrays([top, own[:-1]]) for top, own in zip(tops, labels, strict=True)]
        return _Page(cells, figures.clip(-1e100, 1e100), labels, above)  # Squares stay finite.

    def _suspects(self, pages: Iterable[_Page], most: int | None) -> tuple[list[Suspect], Floats]:
        found: dict[int, Suspect] = {}
        whole, first_row, last = np.zeros((3, len(self._figures))), 0, None
        for page in pages:
            own, has_figures = moments(page.figures), _has_figures(page.figures)
            before = whole + own.cumsum(axis=0) - own
            ends = np.flatnonzero(has_figures)[[0, -1] if has_figures.any() else []].tolist()
            marked = [np.flatnonzero(page.rows_with(w) & has_figures)[:most] for w in self._words]
            is_marked = {row for rows in marked for row in rows.tolist()}
            for row in sorted({*is_marked, *ends}):
                suspect = self._suspect(page, row, first_row, before[row].copy())
                if suspect and not suspect.before.any():
                    found[suspect.row] = suspect._replace(edge="first")
                elif suspect and row in is_marked:
                    found[suspect.row] = suspect
                last = suspect if row == ends[-1] else last
            whole, first_row = whole + own.sum(axis=0), first_row + len(page.cells)
        if last and last.before.any():
            found[last.row] = last._replace(edge="last")
        return list(found.values()), whole

    def _suspect(self, page: _Page, row: int, first_row: int, before: Floats) -> Suspect | None:
        if not (mark := _mark(page, row, self._words)):
            return None
        cells = (page.cells[at][row].as_py() for at in sorted({*self._labels, *self._figures}))
        text = shown([cell.strip() for cell in cells])
        return Suspect(first_row + row, *mark, text, page.figures[row].copy(), before)


def _mark(page: _Page, row: int, words: list[str]) -> tuple[str, int] | None:
    """A row's word and its column. Without a usual word, a total has one label of its own."""
    labels, above = ([cells[row].as_py() for cells in side] for side in (page.labels, page.above))
    for column, label in enumerate(labels):
        if re.search(_USUAL_WORDS, label, re.IGNORECASE) and len(label.split()) <= _MOST_WORDS:
            return USUAL, column
    own = {label: at for at, label in enumerate(labels) if label not in ("", above[at])}
    # The first column may hold figures, and so may one that starts empty.
    own = {label: at for label, at in own.items() if not number_readings(label)}
    if not own:
        return None if all(labels) else (_BLANK, 0)
    (label, column), *others = own.items()
    if others or is_value(label):
        return None
    if word := next((word for word in words if word and word in label.lower()), None):
        return word, column
    is_new = pc.equal(page.labels[column], label).true_count == 1
    return (label, column) if is_new else None


def _own_words(head: _Page) -> list[str]:
    """What is new in the label of a row that adds up all those above it."""
    figures, words = np.nan_to_num(head.figures), []
    adds_up = abs(figures.cumsum(axis=0) - 2 * figures) < 0.01 * abs(figures)
    for row in np.flatnonzero(adds_up.any(axis=1))[:_SAMPLE].tolist():
        for labels in head.labels:
            label = labels[row].as_py()[:_LONGEST_LABEL]
            words += [_BLANK] * (not label)
            for above in (others[row].as_py() for others in head.above):
                label = label.replace(above, " ") if len(above) > 1 else label
            new = [w for w in _WORD.findall(label.lower()) if not _has(labels[:row], w).any()]
            words += [max(new, key=lambda word: _has(labels, word).sum())] if new else []
    return list(dict.fromkeys(words))


def _has(labels: pa.Array, pattern: str) -> Bools:
    return np.asarray(pc.match_substring_regex(labels, pattern, ignore_case=True))


def _figure_column(cells: list[str]) -> Column | None:
    """How to read a column that could be added up, from some of its cells."""
    filled = list(filter(None, map(str.strip, cells)))
    measures = [split_unit(cell) or (cell, None) for cell in filled]
    marks = [readings.keys() for digits, _ in measures if (readings := number_readings(digits))]
    if 2 * len(marks) <= len(filled):
        is_length = 2 * sum(parse_duration(cell) is not None for cell in filled) > len(filled)
        return Column(name="", type="duration") if is_length else None
    # Where nothing settles 1.200, it is thousands: decimals would add up alike.
    is_comma = {"."} not in marks and ({","} in marks or "." in "".join(filled))
    unit = mode(unit for _, unit in measures)
    return Column(name="", type="number", decimal="," if is_comma else ".", unit=unit)


def _has_figures(figures: Floats) -> Bools:
    return np.asarray(~np.isnan(figures).all(axis=1))


def _stands_out(figures: Floats) -> bool:
    """Whether the last row is as large, in some column, as the others are together."""
    known = np.nan_to_num(figures[_has_figures(figures)])
    if len(known) < 2:
        return False
    least = np.maximum(abs(known[:-1]).max(axis=0), 0.99 * abs(known[:-1].sum(axis=0)))
    return bool((abs(known[-1]) > least).any())
