"""Telling apart the columns that are stored as written: ids, lists, free text and categories."""

import re
from collections import defaultdict
from statistics import fmean

from core.tables.cells.words import ANSWERS, level_key, list_items
from core.tables.columns import ColumnType
from core.tables.inference.headings import names_an_id
from core.tables.inference.sample import DistinctSample

_ARRAY = re.compile(r"""\[(\]$|['"])""")
_LETTER = re.compile(r"[^\W\d]")
_SEPARATORS = (",", ";", "|", "→", "->", ">", "/", "+")
_ENOUGH_ROWS = 20  # Among fewer, that no value repeats says little.
_EXAMINED = 500
_MOST_STOCK_PHRASES = 30  # So few sentences, each used again and again, are levels.
_NO_ANSWER = {"na", "n/a", "#n/a", "<na>", "nan", "null"}


def text_type(header: str, sample: DistinctSample) -> tuple[ColumnType, str | None]:
    """The type of a column of words, and the separator if it is a list."""
    texts = sample.texts[:: 1 + len(sample.counts) // _EXAMINED]
    if len(texts) < 2:
        return "category", None
    if sample.is_unique and names_an_id(header):
        return "id", None
    if all(map(_ARRAY.match, texts)):
        return "list", ","
    if separator := next((mark for mark in _SEPARATORS if _is_list(texts, mark)), None):
        return "list", separator
    if _is_free_text(texts, sample):
        return "text", None
    if sample.is_unique and sample.rows >= _ENOUGH_ROWS:
        return "id", None
    return "category", None


def missing_among_answers(sample: DistinctSample) -> tuple[str, ...]:
    """Beside nothing but Yes and No, NA is how a program wrote a missing value."""
    levels = set(map(level_key, sample.texts))
    if {ANSWERS.get(level) for level in levels - _NO_ANSWER} != {True, False}:
        return ()
    return tuple(sorted(text for text in sample.texts if level_key(text) in _NO_ANSWER))


def _is_list(texts: list[str], separator: str) -> bool:
    """Short items that recur, and in no fixed place: "Smith, Ann" is a name, not a list."""
    if sum(separator in text for text in texts) < max(2, len(texts) / 4):
        return False
    places: dict[str, list[int]] = defaultdict(list)
    for text in texts:
        for place, item in enumerate(list_items(text, separator)):
            places[level_key(item)].append(place)
    if not places or fmean(len(item.split()) for item in places) > 3:
        return False
    recurs = sum(map(len, places.values())) >= 1.5 * len(places)
    moves = sum(len(set(where)) > 1 for where in places.values()) >= len(places) / 4
    return recurs and moves


def _is_free_text(texts: list[str], sample: DistinctSample) -> bool:
    cells = [text.split() for text in texts]
    words = fmean(map(len, cells))
    if fmean(not _LETTER.search(word) for cell in cells for word in cell) > 0.6:
        return False  # Groups of digits, as in a phone or an account number.
    # Names are capitalised throughout, and sentences are not.
    later_words = [word for cell in cells for word in cell[1:] if word[0].isalpha()]
    is_prose = sum(not word[0].isupper() for word in later_words) > len(later_words) / 2
    if sample.distinct > sample.rows / 2:
        phrases = is_prose and words >= 1.8 and not _are_counts(cells)
        return phrases or words >= (2.2 if sample.rows >= _ENOUGH_ROWS else 4)
    return is_prose and words >= 3 and sample.distinct > _MOST_STOCK_PHRASES


def _are_counts(cells: list[list[str]]) -> bool:
    return 2 * sum(cell[0][0].isdigit() for cell in cells) > len(cells)
