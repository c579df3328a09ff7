"""JSON in which one object holds the whole table."""

import json

import pandas as pd
import pytest

from core.errors import InputError
from core.tables.formats import json_stream

MIXED = pd.DataFrame({"size": [450, 324, None], "town": ["Leeds", None, "York"]})
NUMBERS = pd.DataFrame({"2023": [1.5, 2.0], "2024": [3.0, 4.5]})
ORIENTS = ["columns", "index", "split", "records"]


@pytest.mark.parametrize("frame", [MIXED, NUMBERS, NUMBERS.head(1)], ids=["mixed", "years", "one"])
@pytest.mark.parametrize("orient", ORIENTS)
def test_what_pandas_writes_is_read(read, frame, orient):
    table = read(frame.to_json(orient=orient))
    assert table.rows == json.loads(frame.to_json(orient="records"))
    assert (table.info.read_as.format, table.warnings) == ("json", {})


@pytest.mark.parametrize("orient", ["columns", "index", "split"])
@pytest.mark.parametrize(
    "frame", [MIXED.set_axis(["a", "b", "c"]), NUMBERS.set_axis([7, 3])], ids=["named", "sampled"]
)
def test_an_index_of_its_own_is_a_column_as_in_a_csv(read, frame, orient):
    assert read(frame.to_json(orient=orient)).rows == read(frame.to_csv()).rows


def test_an_orientation_that_nothing_settles_is_pandas_default_and_is_named(read):
    table = read(NUMBERS.set_axis(["Leeds", "York"]).to_json())
    assert table.values("2024") == [3, 4.5]
    assert "'2023'" in table.warnings["assumed_orientation"]


def test_arrays_are_columns_unless_they_are_known_to_be_lists(read):
    columns = {"size": [450, 324], "tags": ["a", "b"]}
    assert read(json.dumps(columns)).rows == [
        {"size": 450, "tags": "a"},
        {"size": 324, "tags": "b"},
    ]
    assert read([columns]).types == dict.fromkeys(columns, "list")
    assert read(json.dumps(columns), lists=["Tags"]).info.rows == 1
    assert read('{"tags": [["a"], ["a", "b"]]}', lists=["tags"]).info.rows == 2
    assert read('{"size": 450, "tags": ["a", "b"]}').info.rows == 1


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"a": [1, 2], "b": [3]}', "differ in length: 'a' 2, 'b' 1"),
        ('{"columns": ["a", "b"], "data": [[1, 2], [3]]}', "Row 1"),
        ('{"columns": ["a"], "index": [], "data": []}', "no rows"),
        ('{"user": {"name": "Ann"}, "home": {"town": "York"}}', "nested"),
    ],
)
def test_an_object_that_is_no_table_says_why(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


def test_a_large_object_is_not_parsed_again_for_every_chunk(read, monkeypatch):
    starts, decode = [], json.JSONDecoder.raw_decode
    monkeypatch.setattr(json_stream, "_CHUNK", 64)
    monkeypatch.setattr(
        json.JSONDecoder, "raw_decode", lambda *args: starts.append(1) or decode(*args)
    )
    assert read(json.dumps({"size": list(range(2000))})).info.rows == 2000
    assert len(starts) < 20
