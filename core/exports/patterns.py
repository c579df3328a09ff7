"""Regular expressions that match what folds to a given text.

ONNX has no operator that trims text, and the one that lowers it needs a locale on the machine.
"""

from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

from core.exports.casefold import LONGEST_PIECE, sources
from core.tables.cells.words import SPACES

LONGEST = 20_000
"""Characters in one pattern, well within what a runtime's RE2 agrees to compile."""


def with_outer_spaces(pattern: str) -> str:
    spaces = _one_of(SPACES)
    return f"{spaces}*(?:{pattern}){spaces}*"


def exact_pattern(text: str) -> str:
    return _bounded("".join(map(_one_of, text)))


def pattern_of(folded: str) -> str:
    """Raises OverflowError if it would be too long."""
    crossed = {cut for start, end in _pieces(folded) for cut in range(start + 1, end)}
    cuts = [cut for cut in range(len(folded) + 1) if cut not in crossed]
    return _bounded("".join(_knot(folded[a:b]) for a, b in pairwise(cuts)))


@lru_cache(maxsize=4096)
def _knot(folded: str) -> str:
    """For a text that single characters can span, as ß does in "ss": cut in half, or not."""
    if len(folded) == 1:
        return _one_of(folded + sources().get(folded, ""))
    middle = len(folded) // 2
    ways = [pattern_of(folded[:middle]) + pattern_of(folded[middle:])]
    ways += [
        pattern_of(folded[:start])
        + _one_of(sources()[folded[start:end]])
        + pattern_of(folded[end:])
        for start, end in _pieces(folded)
        if start < middle < end
    ]
    return _bounded(f"(?:{'|'.join(ways)})")


def _pieces(folded: str) -> Iterator[tuple[int, int]]:
    """Where several characters may have come from one."""
    known = sources()
    for start in range(len(folded) - 1):
        for end in range(start + 2, min(start + LONGEST_PIECE, len(folded)) + 1):
            if folded[start:end] in known:
                yield start, end


def _one_of(characters: str) -> str:
    escaped = "".join(c if c.isalnum() else f"\\x{{{ord(c):x}}}" for c in characters)
    return escaped if len(characters) == 1 else f"[{escaped}]"


def _bounded(pattern: str) -> str:
    if len(pattern) > LONGEST:
        raise OverflowError
    return pattern
