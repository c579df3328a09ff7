"""The columns of a table, as far as the rows seen so far show them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from core.base import Notice
from core.tables.cells.dates import USUAL_FIRST_YEAR, year_first
from core.tables.cells.numbers import currency_of
from core.tables.cells.reader import readable
from core.tables.cells.spelling import as_text, quoted
from core.tables.cells.words import level_key
from core.tables.columns import Column, DateOrder, DecimalMark
from core.tables.inference.calendars import are_short_years, disputed_month, first_year
from core.tables.inference.census import Census
from core.tables.inference.column_types import Verdict, column_type
from core.tables.inference.conventions import (
    DECIMAL_SIGNS,
    ORDER_SIGNS,
    Doubt,
    agreed,
    decimal_doubt,
    order_doubt,
    shown_by,
    year_doubt,
)
from core.tables.inference.headings import heading
from core.tables.inference.kinds import Kind
from core.tables.inference.suffixes import Mixture, are_percentages
from core.tables.options import ReadAs, ReadOptions


@dataclass
class Schema:
    decimal: DecimalMark | None
    date_order: DateOrder | None
    """These two are the file's as a whole, where its columns agree."""
    columns: dict[int, Column] = field(default_factory=dict)
    """By position in the file. A column with neither name nor cells is left out."""
    doubts: list[Doubt] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)


def infer_schema(
    headers: Sequence[str],
    names: Sequence[str],
    censuses: Sequence[Census],
    options: ReadOptions,
    read_as: ReadAs,
) -> Schema:
    verdicts = [
        column_type(heading(at, header), censuses[at], keep_text=options.keeps_text(names[at]))
        for at, header in enumerate(headers)
    ]
    schema = Schema(
        options.decimal or _file_decimal(verdicts, read_as),
        options.date_order or agreed(shown_by(verdict.kinds, ORDER_SIGNS) for verdict in verdicts),
    )
    orders = {level_key(name): order for name, order in options.date_orders.items()}
    for at, (name, census, verdict) in enumerate(zip(names, censuses, verdicts, strict=True)):
        if not (census.filled or headers[at].strip()):
            continue
        order = orders.get(level_key(name), options.date_order)
        is_told = {"date": order, "number": options.decimal}.get(verdict.type)
        if verdict.type == "date" and not order:
            order = _date_order(name, census, schema)
        decimal = options.decimal or shown_by(verdict.kinds, DECIMAL_SIGNS) or schema.decimal
        if verdict.type == "number" and not decimal:
            _assume_point(name, verdict, census, read_as, schema)
        if verdict.type == "number":
            schema.notices += _mixed_currencies(name, census)
        if verdict.mixture:
            schema.notices.append(_mixed_units(name, verdict.mixture))
        column = Column(
            name=name,
            type=verdict.type,
            decimal=decimal or ".",
            date_order=order if verdict.type in ("date", "category", "id") else None,
            gap_words=(*(word.strip() for word in options.missing), *verdict.gap_words),
            dropped=verdict.gap_words,
            guessed=not is_told and _reads_two_ways(verdict, census),
            separator=verdict.separator,
            unit=verdict.unit,
            magnitudes=verdict.magnitudes,
            local_clock=True,
            percent=verdict.type == "number" and are_percentages(census),
            padded=verdict.type == "number" and census.is_padded,
        )
        if verdict.type == "date":
            column = _with_calendar(column, verdict, census)
            schema.notices += _calendar_notices(column, census)
        elif verdict.type == "duration":
            column = _with_clock(column, census)
        elif verdict.numeric_dates:
            schema.notices.append(_possible_dates(name))
        schema.columns[at] = column
    return schema


def _with_calendar(column: Column, verdict: Verdict, census: Census) -> Column:
    numeric, texts = verdict.numeric_dates, census.sample.texts
    are_short = not census.has_full_years and are_short_years(texts)
    rules = {
        "written_as": numeric.form if numeric else "short_year" if are_short else None,
        "numeric_dates": numeric is not None,
        "epoch_unit": numeric and numeric.unit,
        "has_offsets": census.has_offsets,
        "languages": verdict.languages,
        "first_year": first_year(column.name, texts, column.date_order, verdict.languages),
    }
    return column.model_copy(update=rules)


def _with_clock(column: Column, census: Census) -> Column:
    minutes_first = census.clocks.are_minutes_first(column.name)
    rules = {"minutes_first": minutes_first, "written_as": census.clocks.form(minutes_first)}
    return column.model_copy(update=rules)


def _calendar_notices(column: Column, census: Census) -> Iterator[Notice]:
    name, start = column.name, column.first_year
    if start and start != USUAL_FIRST_YEAR:
        message = (
            f"In '{name}', years of two digits were taken to run from {start} to {start + 99}. "
            "If they do not, write them with four."
        )
        yield Notice(code="assumed_century", column=name, message=message)
    if column.languages and (text := disputed_month(census.sample, column.languages)):
        message = (
            f"In '{name}', {quoted(text)} was read as {as_text(readable(column, text))}, but in "
            "another language it is another month. If so, write the months as numbers."
        )
        yield Notice(code="assumed_language", column=name, message=message)


def _possible_dates(name: str) -> Notice:
    message = (
        f"The numbers in '{name}' could be dates, and were read as numbers. If they are dates, "
        """give the column "as": "date" under 'columns' when you train."""
    )
    return Notice(code="possible_dates", column=name, message=message)


def _reads_two_ways(verdict: Verdict, census: Census) -> bool:
    kinds = verdict.kinds
    if verdict.type == "date":
        return bool(kinds[Kind.EITHER_FIRST]) or any(map(year_first, census.sample.texts))
    if verdict.type == "duration":
        return 2 in census.clocks.extents
    either = kinds[Kind.EITHER_WITH_POINT] or kinds[Kind.EITHER_WITH_COMMA]
    return verdict.type == "number" and census.is_text and bool(either or census.has_three_decimals)


def _file_decimal(verdicts: Sequence[Verdict], read_as: ReadAs) -> DecimalMark | None:
    """In other formats than delimited text, most numbers are not text and show no convention."""
    shown = agreed(shown_by(verdict.kinds, DECIMAL_SIGNS) for verdict in verdicts)
    return shown if read_as.format == "delimited" else None


def _assume_point(
    name: str, verdict: Verdict, census: Census, read_as: ReadAs, schema: Schema
) -> None:
    if doubt := decimal_doubt(name, verdict.kinds, census.examples, read_as.delimiter):
        schema.doubts.append(doubt)
    elif verdict.kinds[Kind.EITHER_WITH_COMMA]:
        message = (
            f"In '{name}', the comma in {quoted(census.examples[Kind.EITHER_WITH_COMMA])} was "
            "taken to separate thousands. If it is a decimal mark, set `decimal` to ','."
        )
        schema.notices.append(Notice(code="assumed_decimal", column=name, message=message))


def _mixed_currencies(name: str, census: Census) -> list[Notice]:
    dressed = (text for text in census.sample.texts if text.strip("-.,0123456789"))
    currencies = sorted(set(filter(None, map(currency_of, dressed))))
    if len(currencies) < 2:
        return []
    message = (
        f"'{name}' mixes currencies ({', '.join(currencies)}), and the amounts were taken as "
        "they stand. Convert them to one currency, or give the currency a column of its own."
    )
    return [Notice(code="mixed_currencies", column=name, message=message)]


def _mixed_units(name: str, mixture: Mixture) -> Notice:
    outcome = (
        "The others were taken to be in that unit too."
        if mixture.is_one_scale
        else "The others are of another size, so the column was kept as text."
    )
    message = (
        f"Only some numbers in '{name}' end in {quoted(mixture.suffix)}. {outcome} "
        "Write them all in one unit."
    )
    return Notice(code="mixed_units", column=name, message=message)


def _date_order(name: str, census: Census, schema: Schema) -> DateOrder | None:
    kinds = census.kinds
    if kinds[Kind.YEAR_FIRST] > census.filled / 10:
        return "ymd"
    if doubt := year_doubt(name, census.sample.texts):
        schema.doubts.append(doubt)
        return None
    if order := shown_by(kinds, ORDER_SIGNS):
        return order
    if not census.count(*ORDER_SIGNS.values()):
        if schema.date_order:
            return schema.date_order
        example = census.examples.get(Kind.EITHER_FIRST, "")
        if kinds[Kind.DOTTED_TIME] or "." in example[:3]:
            return "dmy"  # Where dates are written with dots, the day comes first.
    if doubt := order_doubt(name, kinds, census.examples):
        schema.doubts.append(doubt)
    return None
