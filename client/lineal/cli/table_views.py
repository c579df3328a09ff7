"""Datasets, profiles and the results of queries, laid out for a person or as CSV."""

import io
import json
import re
from collections.abc import Iterable, Sequence

from lineal.answers import Dataset, Json, Profile, Result
from lineal.cli.terminal import figure, minute, note, save, say, show_records, show_table, warn

_MOST_RELATIONS = 15
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_NUMBER = re.compile(r"\s*[-+]?[$€£]?[0-9.,]*([0-9][eE][-+]?[0-9]+)?%?\s*")


def saved(info: Dataset) -> None:
    say(info["id"])
    note(f"Saved {info['rows']:,} rows as {info['name']}.")


def datasets(items: Sequence[Dataset]) -> None:
    if not items:
        note("There are no datasets yet. Store one with: lineal upload FILE")
        return
    rows = [
        [each["id"], each["name"], each["rows"], len(each["columns"]), minute(each["created"])]
        for each in items
    ]
    show_table(["id", "name", "rows", "columns", "created (UTC)"], rows)


def dataset(info: Dataset) -> None:
    say(f"{info['name']}: {info['rows']:,} rows, {len(info['columns']):,} columns\n", bold=True)
    show_records(info["columns"], ["name", "type", "missing"])
    warn(info["warnings"])


def profile(name: str, found: Profile) -> None:
    size = f"{found['rows']:,} rows, {len(found['columns']):,} columns"
    say(f"{name}: {size}, {found['duplicate_rows']:,} duplicate rows\n", bold=True)
    keys = ("name", "type", "missing", "distinct", "mean")
    rows = [[*(column[key] for key in keys), _values(column)] for column in found["columns"]]
    show_table(["column", *keys[1:], "values"], rows)
    if target := found["target"]:
        say(f"\nWhat each column alone explains of {target['name']}\n", bold=True)
        show_records(target["relations"][:_MOST_RELATIONS], ["column", "explained"])
    warn(found["alerts"])


def _values(column: Json) -> str:
    if column["min"] is not None:
        ends = (column["min"], column["max"])
        return " to ".join(end if isinstance(end, str) else figure(end) for end in ends)
    levels = [level["value"][:20] for level in (column["top"] or [])[:3]]
    return ", ".join(levels + ["..."] * (0 < len(levels) < column["distinct"]))


def result(answer: Result) -> None:
    show_table(*_laid_out(answer), rounds=False)


def result_csv(answer: Result) -> None:
    names, rows = _laid_out(answer)
    save(io.BytesIO("".join([_csv_line(names), *map(_csv_line, rows)]).encode()), None)


def _laid_out(answer: Result) -> tuple[list[str], list[list[object]]]:
    names = [column["name"] for column in answer["columns"]]
    return names, [[_flat(item[name]) for name in names] for item in answer["items"]]


def _flat(cell: object) -> object:
    is_plain = not isinstance(cell, bool | list | dict)
    return cell if is_plain else json.dumps(cell, ensure_ascii=False)


def _csv_line(row: Iterable[object]) -> str:
    """Not by `csv`, which writes empty text and a missing value alike."""
    line = ",".join("" if cell is None else _csv_cell(str(cell)) for cell in row)
    return (line or '""') + "\n"  # Most readers skip an empty line.


def _csv_cell(text: str) -> str:
    """An apostrophe keeps a spreadsheet from running it, as in the service's own CSV."""
    if _FORMULA.match(text) and not _NUMBER.fullmatch(text):
        text = f"'{text}"
    return '"{}"'.format(text.replace('"', '""')) if re.search('^$|[",\r\n]', text) else text
