"""Among the classes of a target, NA is how a program wrote that the outcome is not known."""

from collections.abc import Collection

from core.base import Notice
from core.tables.cells.spelling import quoted
from core.tables.cells.words import MISSING_MARKS, level_key
from core.tables.columns import TEXT_TYPES, Column
from core.tables.table import Table

_REGIONS = {"EMEA", "APAC", "LATAM"}  # Beside which NA is North America.
_SHORT_WORDS = {"no", "ok", "up", "on", "in", "go"}  # Two letters, but no sign of codes.


def as_classes(column: Column, table: Table) -> Column:
    """The column, with the marks for a missing value that stand among its classes."""
    if column.type != "category" or (column.stored_as or column.type) not in TEXT_TYPES:
        return column
    frames = table.frames([column.name])
    texts = {text for frame in frames for text in frame.to_series().drop_nulls().unique()}
    missing = set(map(level_key, column.gap_words))
    texts = {text for text in texts if level_key(text) not in missing}
    marks = {text for text in texts if level_key(text) in MISSING_MARKS}
    others = texts - marks
    if len(set(map(level_key, others))) < 2:
        return column
    classes = {level_key(mark) for mark in marks if _is_like(mark, others)}
    found = sorted(mark for mark in marks if level_key(mark) not in classes)
    return column.model_copy(update={"gap_words": (*column.gap_words, *found)})


def mark_notices(stored: Column, read: Column) -> list[Notice]:
    """`read` is what `as_classes` made of `stored`."""
    if not (marks := read.gap_words[len(stored.gap_words) :]):
        return []
    message = (
        f"In the target, '{read.name}', {', '.join(map(quoted, marks))} was taken for a missing "
        """value. If it is a class, give the column "missing": [] in 'columns'."""
    )
    return [Notice(code="missing_mark", column=read.name, message=message)]


def _is_like(mark: str, classes: Collection[str]) -> bool:
    """NA beside DE is Namibia, Na beside Cl is sodium, and - beside + is a sign."""
    if len(mark) == 2 and mark.isalpha():
        return not _REGIONS.isdisjoint(classes) or _are_codes_like(mark, classes)
    return _is_sign(mark) and any(map(_is_sign, classes))


def _are_codes_like(mark: str, classes: Collection[str]) -> bool:
    """The blood groups A, B, AB and O are not: too few of them have two letters."""
    codes = [name for name in classes if len(name) == 2]
    return 2 * len(codes) >= len(classes) and any(
        _shape(code) == _shape(mark) and code.lower() not in _SHORT_WORDS for code in codes
    )


def _is_sign(text: str) -> bool:
    return not any(map(str.isalnum, text))


def _shape(text: str) -> list[tuple[bool, bool]]:
    return [(letter.isupper(), letter.islower()) for letter in text]
