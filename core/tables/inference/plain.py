"""The quick way through a column of numbers that a program wrote."""

import pyarrow as pa
import pyarrow.compute as pc

_MISSING = ("", "NA", "N/A", "NaN", "nan", "NULL", "null", "?")


def plain_numbers(cells: pa.ChunkedArray) -> pa.ChunkedArray | None:
    """The cells as doubles, if each is a finite number such as -1.5e3 or a usual word for none."""
    if pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type):
        return _finite_doubles(cells)
    if cells.type != pa.string():
        return None
    # A cast is slow to fail, so the first cells say which one is worth trying.
    first = [text or "" for text in cells[:20].to_pylist()]
    if all(map(_is_plain, first)) and (numbers := _finite_doubles(cells)) is not None:
        return numbers
    if not all(_is_plain(text.strip()) or text.strip() in _MISSING for text in first):
        return None
    cells = pc.ascii_trim_whitespace(cells)
    numbers = _finite_doubles(pc.if_else(pc.is_in(cells, pa.array(_MISSING)), None, cells))
    return numbers if numbers is not None and numbers.null_count < len(numbers) else None


def _is_plain(text: str) -> bool:
    return bool(text) and not text.strip("0123456789.-+eE")


def _finite_doubles(cells: pa.ChunkedArray) -> pa.ChunkedArray | None:
    try:
        numbers = cells.cast(pa.float64(), safe=False)
    except pa.ArrowInvalid:
        return None
    return numbers if pc.all(pc.is_finite(numbers), min_count=0).as_py() else None
