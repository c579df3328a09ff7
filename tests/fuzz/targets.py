"""What must hold for any input to the parsers that Lineal wrote itself."""

import json
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryDirectory

import polars as pl

from core.errors import LinealError
from core.tables.columns import Column
from core.tables.formats.opening import open_table
from core.tables.options import ReadLimits, ReadOptions
from core.tables.reading import read_table
from core.tables.records import records
from core.tables.table import Table
from core.tables.values import leading_quantity, list_items, read_series, to_json, value_reader

COLUMN_CELLS = 500  # Enough for a column to take its quick way.
RULES = {
    "numbers": [
        {"type": "number"},
        {"type": "number", "decimal": ","},
        {"type": "number", "unit": "kg"},
        {"type": "number", "magnitudes": True},
    ],
    "dates": [
        {"type": "date"},
        {"type": "date", "date_order": "dmy", "languages": ("de", "es", "ru")},
        {"type": "date", "date_order": "mdy", "local_clock": True},
        {"type": "date", "date_order": "ymd", "first_year": 1930},
        {"type": "date", "numeric_dates": True},
        {"type": "date", "numeric_dates": True, "epoch_unit": "ms"},
    ],
    "durations": [
        {"type": "duration"},
        {"type": "duration", "minutes_first": True},
        {"type": "time"},
    ],
}
CELLS = [
    "",
    "a",
    "b",
    "Total",
    "Kokku",
    "Source: x",
    "2023",
    "NA",
    "0",
    "1",
    "2",
    "3",
    "-1.5",
    "9e307",
]
PIECES = [cell + end for cell in CELLS for end in ",\n"]
SEEDS = {
    "rows": ["\2\5\2\23\4\25\6\27\12\1", "\2\14\1\0\2\5\2\22\25\4\26\23"],
    "layout": [
        "Sales\n\ntown,units\n,kg\nLeeds,15\nYork,27\nTotal,42\nSource: shop,\n",
        "town;2023;;2024;\n;a;b;a;b\nLeeds;1,5;2;3;4\nYork;5;6;7;8\n",
        "k\tv\na\t15\nb\t27\nKokku\t42\nc\t4\nd\t9\nKokku\t13\n\t55\n",
        '1.5,"a ""b""",2024-03-04\r\n2,"c\nd",25/03/38\r\n',
        '[{"a": 1, "b": ["x"]}, {"a": null}]',
        '{"a": {"0": 1, "1": 2}, "b": {"0": "x", "1": "y"}}',
        '{"columns": ["a", "b"], "index": [3, 4], "data": [[1, "x"], [2, "y"]]}',
    ],
    "numbers": ["-1,234.50", "1.234,5 €", "(3)", "12%", "1.5e3", "12.5 kg", "$70k", "1 234"],
    "dates": [
        *("2024-03-04T05:06:07.5+02:00", "25/03/24 1:15 pm", "Mon, Mar 4th, 2024"),
        *("4. März 2024", "2024-03", "45355.5", "20240304", "1704067200000"),
    ],
    "durations": ["2h 50m", "26:30:00", "48:45.3", "-PT2H50.5M", "2 days 03:00:00", "1:15:30 pm"],
    "lists": ["a, b; c", '["a", 1]', "['a', 'b']", "A → B", "0-17", "2 stops"],
}


def layout(data):
    """A file is refused with a reason, or stored with as many rows as it is said to have."""
    with TemporaryDirectory() as folder:
        source, stored = Path(folder, "source"), Path(folder, "stored")
        source.write_bytes(data)
        try:
            info = read_table(source, stored, ReadOptions(), ReadLimits(max_bytes=1 << 20))
        except LinealError:
            return
        rows = records(Table.at(stored, info.columns), 0, info.rows)
    assert len(rows) == info.rows > 0
    json.dumps([rows, info.model_dump()], allow_nan=False, ensure_ascii=False).encode()


def rows(data):
    """Each byte picks a cell, so that most inputs are tables, with tiers, totals and notes."""
    text = "".join(PIECES[byte % len(PIECES)] for byte in data)
    with NamedTemporaryFile() as file, suppress(LinealError):
        file.write(text.encode())
        file.flush()
        options = ReadOptions(keep_blank_rows=len(data) % 2, mark_long_rows=True)
        with open_table(Path(file.name), options, ReadLimits()) as raw:
            batches = list(raw.batches([]))
        assert all(len(batch) and batch.num_columns == len(raw.headers) for batch in batches)
        assert sum(map(len, batches)) <= text.count("\n") + 1


class Cells:
    """A cell reads alike once it has been written out, and alike in a column of others."""

    def __init__(self, kind):
        columns = [Column(name="x", **rules) for rules in RULES[kind]]
        self._readers = {column: value_reader(column) for column in columns}
        self._texts = []

    def __call__(self, data):
        self._texts.append(text := data.decode(errors="ignore"))
        for column, read in self._readers.items():
            value, _ = attempt(read, text)
            assert read(to_json(value)) == value, (text, column)
        if len(self._texts) == COLUMN_CELLS:
            self._check_column()

    def _check_column(self):
        texts, self._texts = self._texts, []
        for column, read in self._readers.items():
            for text, *outcome in zip(texts, *read_series(column, pl.Series(texts)), strict=True):
                assert tuple(outcome) == attempt(read, text), (text, outcome, column)


def attempt(read, text):
    try:
        return read(text), False
    except ValueError:
        return None, True


def lists(data):
    """Items survive being written as an array."""
    text = data.decode(errors="ignore")
    leading_quantity(text)
    for separator in (None, ",", "→"):
        items = list_items(text, separator)
        assert list_items(json.dumps(items), separator) == items
        "".join(items).encode()


TARGETS = {"layout": layout, "rows": rows, **{kind: Cells(kind) for kind in RULES}, "lists": lists}
