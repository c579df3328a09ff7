import gzip
import io
import json
import random
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from functools import partial
from uuid import UUID
from zoneinfo import ZoneInfo

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from core.errors import InputError, LimitError, LinealError
from tests.core.tables.writers import PACKERS, WORKBOOKS, Merged, ods_of, workbook, zip_of

ROWS = [{"n": 1e-12, "code": "007", "ok": True}, {"n": 1 / 3, "code": "7", "ok": False}]


def written(table, write=pq.write_table, **options):
    file = io.BytesIO()
    write(table, file, **options)
    return file.getvalue()


def ipc(new_writer):
    def write(table, file):
        with new_writer(file, table.schema) as writer:
            writer.write_table(table)

    return written(pa.Table.from_pylist(ROWS), write)


CSV = b'n,code,ok\n1e-12,"007",true\n0.3333333333333333,7,false\n'
GRID = [["Title"], [], list(ROWS[0]), *(list(row.values()) for row in ROWS)]
FILES = {
    "csv": CSV,
    "json": json.dumps(ROWS, indent=2).encode(),
    "wrapped": json.dumps({"count": 2, "rows": ROWS}).encode(),
    "jsonl": "\n".join(map(json.dumps, ROWS)).encode(),
    "gzip": gzip.compress(json.dumps(ROWS).encode("utf-16"), mtime=0),
    **{kind: pack(CSV) for kind, pack in PACKERS.items() if kind != "gzip"},
    **{kind: write({"data": GRID}) for kind, write in WORKBOOKS.items()},
    "json columns": json.dumps({key: [row[key] for row in ROWS] for key in ROWS[0]}).encode(),
    "parquet": written(pa.Table.from_pylist(ROWS)),
    "parquet deltas": written(
        pa.Table.from_pylist(ROWS),
        use_dictionary=False,
        column_encoding={"code": "DELTA_BYTE_ARRAY"},
    ),
    "arrow file": ipc(pa.ipc.new_file),
    "arrow stream": ipc(pa.ipc.new_stream),
}


@pytest.mark.parametrize("kind", FILES)
def test_every_format_gives_the_same_table(read, kind):
    assert read(FILES[kind]).rows == ROWS


@pytest.mark.parametrize("kind", FILES)
def test_a_damaged_file_is_read_or_cleanly_refused(read, kind):
    rng, refused = random.Random(0), 0
    for attempt in range(100):
        data = bytearray(FILES[kind])
        if attempt % 4:
            data[rng.randrange(len(data))] = rng.randrange(256)
        else:
            del data[rng.randrange(len(data)) :]
        try:
            table = read(bytes(data))
        except LinealError:
            refused += 1
        else:
            assert len(table.rows) == table.info.rows > 0
    assert refused


@pytest.mark.parametrize(
    "content",
    [
        *[
            "",
            " \n",
            "a,b\n",
            "[]",
            "[{}]",
            "[1, 2]",
            "<html><table>",
            "%PDF-1.4",
            bytes(range(256)),
        ],
        *['[{"a": NaN}]', '[{"a": 1e999}]', '[{"a": {"b": 1}}]', '[{"a": "\\ud800"}]', '[{"a": 1}'],
    ],
)
def test_what_is_no_table_is_refused_and_leaves_nothing(read, tmp_path, content):
    with pytest.raises(InputError):
        read(content)
    assert [path.name for path in tmp_path.iterdir()] == ["upload"]


def test_json_values_keep_their_meaning(read):
    table = read(
        [
            {"x": 1.234, "text": "1,5", "long": 10**19 + 1, "tags": ["a", "b"]},
            {"X": "2", "text": "2,5", "long": 10**19 + 2, "tags": [], "late": True},
        ]
    )
    assert table.rows == [
        {"x": 1.234, "text": 1.5, "long": str(10**19 + 1), "tags": '["a", "b"]', "late": None},
        {"x": 2, "text": 2.5, "long": str(10**19 + 2), "tags": None, "late": True},
    ]
    assert read([{"a": 1, "A": 2}]).rows == [{"a": 1, "A_2": 2}]


def test_json_is_read_across_chunks(read):
    rows = [{"n": n, "x": "é" * (n % 70) + "!"} for n in range(20_000)]
    assert read(json.dumps(rows, ensure_ascii=False)).rows == rows


def test_spreadsheet_dates_times_and_sheets(read):
    data = [["d", "t", "l"], [date(2024, 3, 4), time(13, 15), timedelta(hours=36)], [None, time(1)]]
    book = workbook(cover=[["Annual report"]], data=data, other=[["z"], [1]])
    table = read(book)
    assert table.rows[0] == {"d": "2024-03-04", "t": "13:15:00", "l": "PT36H"}
    assert "'other'" in table.warnings["other_sheets"]
    assert read(book, sheet="other").rows == read(book, sheet="3").rows == [{"z": 1}]
    with pytest.raises(InputError, match="Did you mean 'other'"):
        read(book, sheet="othr")


def test_a_spreadsheets_numbers_do_not_depend_on_the_decimal_mark(read):
    book = workbook(data=[["real", "text"], [1.234, "1.234"], [2, "1.000,5"]])
    for options in ({}, {"decimal": ","}):
        assert read(book, **options).rows[0] == {"real": 1.234, "text": 1234}


def test_thousands_typed_as_text_are_in_doubt(read):
    book = workbook(data=[["price"], ["406.700"], ["98.125"], ["950"]])
    assert "'406.700'" in read(book).warnings["assumed_decimal"]
    table = read(book, decimal=",")
    assert (table.values("price"), table.warnings) == ([406_700, 98_125, 950], {})


def test_parquet_types(read):
    columns = {
        "money": [Decimal("1.234")],
        "at": [datetime(2024, 3, 4, 5, tzinfo=UTC)],
        "on": [date(2024, 3, 4)],
        "level": pa.array(["a"]).dictionary_encode(),
        "nan": [float("nan")],
        "blob": [b"\xff"],
    }
    table = read(written(pa.table(columns)))
    assert table.rows == [
        {"money": 1.234, "at": "2024-03-04T05:00:00", "on": "2024-03-04", "level": "a", "nan": None}
    ]
    assert "blob" in table.warnings["skipped_column"]


def test_a_zoned_time_keeps_its_clock_and_its_instant(read):
    mornings = [datetime(2024, month, 1, 8, tzinfo=ZoneInfo("Europe/Berlin")) for month in (1, 7)]
    table = read(written(pa.table({"at": mornings})))
    assert table.values("at") == ["2024-01-01T08:00:00", "2024-07-01T08:00:00"]
    assert table.table.in_utc(["at"]).read(0)["at"].dt.hour().to_list() == [7, 6]


def test_sparks_times_reach_the_year_9999(read):
    ends = pa.table({"until": [datetime(9999, 12, 31), datetime(1500, 1, 1), datetime(2024, 3, 4)]})
    file = written(ends, use_deprecated_int96_timestamps=True, store_schema=False)
    assert read(file).values("until") == ["9999-12-31", "1500-01-01", "2024-03-04"]


def test_a_uuid_is_read_as_text(read):
    key = UUID(int=2**127 + 10)
    file = written(pa.table({"key": pa.array([key.bytes, None], pa.uuid())}))
    assert read(file).values("key") == [str(key), None]


def repeating(what, count, text="a"):
    repeat = {"rows": "", "columns": "", what: f'table:number-{what}-repeated="{count}"'}
    cell = (
        f'<table:table-cell office:value-type="string" {repeat["columns"]}><text:p>{text}</text:p>'
    )
    row = f"<table:table-row {repeat['rows']}>{cell}</table:table-cell></table:table-row>"
    return ods_of(f'<table:table table:name="data">{row}</table:table>')


def repeated(text, rows):
    cells = pa.DictionaryArray.from_arrays(pa.repeat(0, rows), [text])
    return written(pa.table({"x": cells}), store_schema=False)


TOO_MUCH = {
    **{kind: partial(pack, b"a\n" + b"1\n" * 600_000) for kind, pack in PACKERS.items()},
    "xlsx": lambda: zip_of({"xl/workbook.xml": "", "xl/worksheets/sheet1.xml": " " * 2_000_000}),
    "xls text": lambda: WORKBOOKS["xls"]({"data": [["a" * 30_000]] * 100}),
    "xls columns": lambda: WORKBOOKS["xls"]({"data": [["a"] * 200] * 2}),
    "ods rows": lambda: repeating("rows", 10**9),
    "ods columns": lambda: repeating("columns", 200),
    "ods text": lambda: repeating("rows", 1000, "a" * 2000),
    "merged text": lambda: workbook(
        data=[["a", "b"], [Merged("a" * 30_000, 100), 1], *[[None, 1]] * 99]
    ),
    "json by columns": lambda: json.dumps({f"k{n}": [1] for n in range(200)}),
    "far cell": lambda: workbook(data={0: ["a"], 1_000_000: [None] * 50 + [1]}),
    "shared text": lambda: workbook(data=[["a" * 30_000]] * 100),
    "parquet rows": lambda: repeated("a", 2_000_000),
    "parquet text": lambda: repeated("a" * 100_000, 50_000),
    "padding": lambda: "a," * 90 + "\n" + "1\n" * 20_000,
    "csv columns": lambda: ("a," * 200 + "\n") * 2,
    "json columns": lambda: [{f"k{n}": 1} for n in range(200)],
    "parquet columns": lambda: written(pa.table({f"k{n}": [1] for n in range(200)})),
    "deep json": lambda: '[{"a":' + "[" * 50 + "]" * 50 + "}]",
    "endless json": lambda: "[" * 100_000,
}


@pytest.mark.parametrize("kind", TOO_MUCH)
def test_input_past_a_limit_is_refused(read, kind):
    with pytest.raises(LimitError, match="limit"):
        read(TOO_MUCH[kind](), limits={"max_bytes": 1_000_000, "max_columns": 100})
