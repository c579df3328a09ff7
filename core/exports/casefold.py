"""How levels match, restated one character at a time for languages that know no Unicode.

To fold a text is to case-fold and decompose each of its characters. A trimmed text has a level's
key exactly when it folds to one of that key's `foldings`.
"""

import math
import sys
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from itertools import groupby, permutations, product

from core.exports.expressions import not_exportable
from core.terms.parts import PAIR

LONGEST_PIECE = 4
"""The most characters that one folds to."""

_MOST_FOLDINGS = 5_000


def foldings(key: str, column: str) -> list[str]:
    """More than one where a letter has several accents, since they may come in any order."""
    if PAIR in key:
        raise not_exportable(column, "has a level that holds the control character U+001F")
    if key.isascii():
        return [key]
    decomposed = unicodedata.normalize("NFD", key)
    runs = [(are_marks, "".join(run)) for are_marks, run in groupby(decomposed, _is_mark)]
    if math.prod(math.factorial(len(run)) for are_marks, run in runs if are_marks) > _MOST_FOLDINGS:
        raise not_exportable(column, "has a level with too many accents to match exactly")
    orders = (_orders(run) if are_marks else [run] for are_marks, run in runs)
    return [*map("".join, product(*orders))]


@cache
def sources() -> dict[str, str]:
    """The characters that fold to each piece of text, other than the piece itself."""
    found = defaultdict(str, {" ": "\N{NO-BREAK SPACE}"})
    for character in map(chr, range(sys.maxunicode + 1)):
        piece = unicodedata.normalize("NFD", character.casefold())
        if piece != character:
            found[piece] += character
    return dict(found)


def replacements(texts: Iterable[str]) -> dict[str, str]:
    """What each character beyond ASCII folds to, if that could be a piece of one of these texts."""
    pieces = {
        text[start : start + length]
        for text in texts
        for start in range(len(text))
        for length in range(1, LONGEST_PIECE + 1)
    }
    return {
        character: piece
        for piece in sorted(pieces & sources().keys())
        for character in sources()[piece]
        if not character.isascii()
    }


def _is_mark(character: str) -> bool:
    return unicodedata.combining(character) > 0


def _orders(marks: str) -> list[str]:
    orders = {*map("".join, permutations(marks))}
    return sorted(order for order in orders if unicodedata.normalize("NFD", order) == marks)
