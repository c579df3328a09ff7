"""Counting the kinds of cell in a column, part by part."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from core.tables.cells.numbers import LARGEST_EXACT, split_unit
from core.tables.cells.words import SPACES
from core.tables.inference.headings import FIRST_DAY_COUNT
from core.tables.inference.kinds import DATES, PATTERNS, Kind, kind_of
from core.tables.inference.sample import DistinctSample
from core.tables.inference.stopwatch import Clocks

_NATIVE_KINDS = {
    pa.bool_(): Kind.BOOLEAN,
    pa.timestamp("us"): Kind.DATE,
    pa.time64("us"): Kind.TIME,
    pa.duration("us"): Kind.DURATION,
}
_OFFSET = r"(?i)\d([:.]\d\d| ?[ap]\.?m)[^-+]*[-+](0[1-9]|1\d|00:?[1-5]\d)(:?\d\d)?$"
_PADDED = r"^-?\d*\.\d*[1-9]0+$"
_CELLS_FOR_PADDING = 2_000  # Of each block. Codes recur, so these show them.
_LONGEST_CODE = 8  # Characters, on average. Longer numbers are measurements.
_FEW = 200  # Up to this many spellings, looking at each is quicker than matching patterns.
_HOPELESS = 500  # After this many spellings of mere words, a column is not looked at closely.


class Census:
    def __init__(self, missing_words: Sequence[str], *, sample_numbers: bool) -> None:
        self.kinds: Counter[Kind] = Counter()
        self.examples: dict[Kind, str] = {}
        self.measures: dict[str, Counter[Kind]] = {}
        """The kinds of number that stand before each unit, as in "12 kg"."""
        self.sample = DistinctSample()
        """Parts that hold nothing but numbers are sampled only if `sample_numbers`."""
        self.extremes: tuple[float, ...] = ()
        """The least and the greatest plain number, unless the first were too small for dates."""
        self.is_text = False
        self.has_three_decimals = False
        """Whether a cell such as 1.234 is among the plain numbers, which count as one kind."""
        self.is_padded = False
        """Whether a cell such as 1.10 is."""
        self.has_offsets = False
        self.has_full_years = False
        self.clocks = Clocks()
        self._missing_words = {word.strip().lower() for word in missing_words}
        self._sample_numbers = sample_numbers
        self._word_spellings = 0

    @property
    def filled(self) -> int:
        return self.kinds.total()

    def count(self, *kinds: Kind) -> int:
        return sum(self.kinds[kind] for kind in kinds)

    def add(self, cells: pa.ChunkedArray, numbers: pa.ChunkedArray | None) -> None:
        """`numbers` holds the cells as doubles, where they are all plain numbers."""
        self.is_text = cells.type == pa.string()
        filled = len(cells) - cells.null_count
        if numbers is not None and self._add_numbers(cells, numbers):
            if self.is_text and self.kinds[Kind.POINT] and not self.has_three_decimals:
                self.has_three_decimals = _has(cells, PATTERNS[Kind.EITHER_WITH_POINT], b".", 4)
            self._note_padding(cells)
            self._note_extremes(numbers)
            return
        if cells.type in _NATIVE_KINDS:
            self.kinds[_NATIVE_KINDS[cells.type]] += filled
        elif pa.types.is_nested(cells.type):
            self.kinds[Kind.LIST] += filled
        elif pa.types.is_floating(cells.type) and not self._sample_numbers:
            self.kinds[Kind.POINT] += filled
        else:
            self._add_text(cells.cast(pa.string()))
            self._note_padding(cells)

    def _note_extremes(self, numbers: pa.ChunkedArray) -> None:
        is_open = not self.extremes or max(map(abs, self.extremes)) >= FIRST_DAY_COUNT
        if is_open and numbers.null_count < len(numbers):
            ends = [*self.extremes, *pc.min_max(numbers).as_py().values()]
            self.extremes = min(ends), max(ends)

    def _note_padding(self, cells: pa.ChunkedArray) -> None:
        if self.is_text and not self.is_padded and self.count(Kind.POINT, Kind.EITHER_WITH_POINT):
            is_short = cells.nbytes <= (4 + _LONGEST_CODE) * len(cells)  # With their offsets.
            self.is_padded = is_short and _has(cells[:_CELLS_FOR_PADDING], _PADDED, b"0", 1)

    def _add_numbers(self, cells: pa.ChunkedArray, numbers: pa.ChunkedArray) -> bool:
        """Count plain numbers without reading them one by one, unless some may be codes."""
        if self.kinds[Kind.POINT] and not self._sample_numbers:
            self.kinds[Kind.POINT] += len(numbers) - numbers.null_count
            return True
        values = (numbers.drop_null() if numbers.null_count else numbers).to_numpy()
        if not len(values):
            return True
        if (values == np.rint(values)).all():
            is_exact = np.abs(values).max() < LARGEST_EXACT
            if not is_exact or (self.is_text and not _is_bare_digits(cells, values)):
                return False
            self.kinds[Kind.WHOLE] += len(values)
            if self._sample_numbers:
                self._sample(pc.value_counts(pa.array(values.astype(np.int64)).cast(pa.string())))
            return True
        if self._sample_numbers:
            return False
        if self.is_text and not _shows_decimal_point(cells):
            return self._add_three_decimals(cells, len(values))
        self.kinds[Kind.POINT] += len(values)
        return True

    def _add_three_decimals(self, cells: pa.ChunkedArray, filled: int) -> bool:
        kind = Kind.EITHER_WITH_POINT
        matches = cells.filter(pc.match_substring_regex(cells, PATTERNS[kind]))
        if len(matches) < filled:
            return False
        self.kinds[kind] += filled
        self.examples.setdefault(kind, matches[0].as_py())
        return True

    def _add_text(self, cells: pa.ChunkedArray) -> None:
        cells = pc.utf8_trim(cells, SPACES)
        filled = pc.not_equal(cells, "")
        if self._missing_words:
            missing_words = pa.array(self._missing_words)
            filled = pc.and_not(filled, pc.is_in(pc.utf8_lower(cells), missing_words))
        texts, counts = self._sample(pc.value_counts(cells.filter(filled)))
        self._add_kinds(texts, counts)
        if self.count(*DATES, Kind.WORDS) and not self.has_offsets:
            self.has_offsets = _has(pa.chunked_array([texts]), _OFFSET, b"+-", 3, 5, 6)
        if self.count(*DATES) and not self.has_full_years:
            self.has_full_years = bool(pc.match_substring_regex(texts, r"\d{4}").true_count)
        if self.count(Kind.TIME, Kind.DURATION):
            self.clocks.add(texts)

    def _add_kinds(self, texts: pa.Array, counts: pa.Array) -> None:
        if not self._is_hopeless():
            texts, counts = self._add_by_pattern(texts, counts)
        for start in range(0, len(texts), _HOPELESS):
            if self._is_hopeless():
                self.kinds[Kind.WORDS] += pc.sum(counts[start:]).as_py()
                return
            some = slice(start, start + _HOPELESS)
            for text, count in zip(texts[some].to_pylist(), counts[some].to_pylist(), strict=True):
                self._add_spelling(text, count)

    def _sample(self, value_counts: pa.StructArray) -> tuple[pa.Array, pa.Array]:
        texts, counts = value_counts.flatten()
        self.sample.add(texts, counts)
        return texts, counts

    def _add_by_pattern(self, texts: pa.Array, counts: pa.Array) -> tuple[pa.Array, pa.Array]:
        for kind, pattern in PATTERNS.items():
            if len(texts) <= _FEW:
                break
            matches = pc.match_substring_regex(texts, pattern)
            if matches.true_count:
                self.kinds[kind] += pc.sum(counts.filter(matches)).as_py()
                self.examples.setdefault(kind, texts.filter(matches)[0].as_py())
                texts, counts = texts.filter(pc.invert(matches)), counts.filter(pc.invert(matches))
        return texts, counts

    def _add_spelling(self, text: str, count: int) -> None:
        kind = kind_of(text)
        self.kinds[kind] += count
        self.examples.setdefault(kind, text)
        measure = split_unit(text) if kind in (Kind.WORDS, Kind.BARE_UNIT) else None
        if measure and (measure[1] in self.measures or len(self.measures) < 5):
            number_kind = kind_of(measure[0])
            self.measures.setdefault(measure[1], Counter())[number_kind] += count
            self.examples.setdefault(number_kind, text)
        elif kind is Kind.WORDS:
            self._word_spellings += 1

    def _is_hopeless(self) -> bool:
        return self._word_spellings >= _HOPELESS and 2 * self.kinds[Kind.WORDS] > self.filled


def _is_bare_digits(cells: pa.ChunkedArray, values: np.ndarray) -> bool:
    """Whether whole numbers are written at their shortest: not 007, 1.000 or 1E2."""
    if pc.any(pc.match_substring(cells, "E")).as_py():
        return False
    digits = np.searchsorted(10.0 ** np.arange(1, 17), np.abs(values), side="right") + 1
    return bool(pc.sum(pc.binary_length(cells)).as_py() == digits.sum() + (values < 0).sum())


def _has(cells: pa.ChunkedArray, pattern: str, marks: bytes, *from_end: int) -> bool:
    """Whether a cell fits the pattern, which calls for one of the marks so far from the end."""
    for chunk in filter(len, cells.chunks):
        _, offsets, text = chunk.buffers()
        ends = np.frombuffer(offsets, np.int32)[chunk.offset + 1 :][: len(chunk)]
        if not ends[-1]:
            continue
        # A look at those few bytes of each cell is far quicker than the pattern.
        found = [np.frombuffer(text, np.uint8).take(ends - back, mode="clip") for back in from_end]
        likely = np.logical_or.reduce([byte == mark for byte in found for mark in marks])
        if likely.any() and pc.match_substring_regex(chunk.filter(likely), pattern).true_count:
            return True
    return False


def _shows_decimal_point(cells: pa.ChunkedArray) -> bool:
    return any(kind_of(text) is Kind.POINT for text in cells[:50].to_pylist() if text)
