import pytest

from core.errors import InputError
from core.tables.records import records


@pytest.mark.parametrize(
    "text",
    [
        "a,b\r1,x\r2.5,y\r3,z",
        "sep=;\na;b\n1;x\n2,5;y\n3;z\n",
        "# made by hand\na,b\n1,x\n2.5,y\n3,z\n",
        'a, b\n1, "x"\n2.5, "y"\n3, "z" \n',
        "a,b\n1,x,\n2.5,y,\n3,z,\n",
        "Report,\nFrom,Ann\n,\na,b\n1,x\n2.5,y\n3,z\n",
        "a,b\n$,-\n1,x\n2.5,y\n3,z\n",
        "a,b\n(kg),\n1,x\n2.5,y\n3,z\n",
        "a,b\n---,---\n1,x\n2.5,y\na,b\n3,z\n",
        "b,a\nx,1\ny,2.5\nz,3\nTotal,6.5\n",
    ],
)
def test_what_is_not_data_is_left_out(read, text):
    assert read(text).rows == [{"a": 1, "b": "x"}, {"a": 2.5, "b": "y"}, {"a": 3, "b": "z"}]


def test_one_column_and_aligned_columns(read):
    assert read("x\n1,5\n2,25\n").values("x") == [1.5, 2.25]
    assert read("city\nNew York\nSan Diego\n").values("city") == ["New York", "San Diego"]
    assert read("  y   x\n1.5  20\n2.5   3\n").values("x") == [20, 3]


def test_a_short_row_is_padded_and_named(read):
    table = read('a,b,c\n1,"x\ny",3\n4,z\n5,w,6\n')
    assert table.values("c") == [3, None, 6]
    assert "line 4" in table.warnings["short_rows"]


@pytest.mark.parametrize("good_rows", [0, 1, 50])
def test_a_long_row_is_refused_by_its_line(read, good_rows):
    with pytest.raises(InputError, match=f"line {good_rows + 2} has 3 cells"):
        read("a,b\n" + "1,2\n" * good_rows + "3,4,5\n")


def test_a_header_is_not_taken_for_a_title_without_cause(read):
    with pytest.raises(InputError, match="line 2"):
        read("a,b\nx,y,z\nu,v,w\n")
    assert read("a,b,,\nx,y,z,w\nu,v,s,t\n").values("a") == ["x", "u"]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (['5" pipe', "b"], ['5" pipe', "b"]),
        (['"Hi" she said', '"open', "b", 'shut"'], ['"Hi" she said', '"open', "b", 'shut"']),
        (['"a \\"b\\""', '"c, d"'], ['a "b"', "c, d"]),
    ],
)
def test_quotation_marks_swallow_no_row(read, cells, expected):
    assert read("n,x\n" + "".join(f"1,{cell}\n" for cell in cells)).values("x") == expected


def test_an_unclosed_quotation_mark_is_refused_by_its_line(read):
    with pytest.raises(InputError, match="line 4"):
        read('n,x\n1,"a, b"\n2,"c, d"\n3,"open\n4,e\n')


def test_rows_and_lines_carry_across_blocks(read):
    rows = "".join(f'{n},"{"word " * 10}\r\nmore"\r\n' for n in range(80_000))
    table = read("n,x\r\n" + rows + "80000\r\n")
    assert [row["n"] for row in records(table.table, 65_535, 2)] == [65_535, 65_536]
    assert [len(part) for part in table.table.parts] == [65_536, 14_465]
    assert "line 160002" in table.warnings["short_rows"]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_an_accent_may_come_late(read, encoding):
    table = read(("n,x\n" + "1,plain\n" * 100_000 + "2,café").encode(encoding))
    assert records(table.table, 100_000, 1) == [{"n": 2, "x": "café"}]


def test_overrides(read):
    text = "junk:junk\nx:y\n1:東京\n".encode("shift_jis")
    assert read(text, encoding="shift_jis", delimiter=":", header_row=2).rows == [
        {"x": 1, "y": "東京"}
    ]
    assert read("1,2\n3,4", header_row=0).values("column_2") == [2, 4]
    assert read("1.5,2\n3,4", header_row=1).rows == [{"1.5": 3, "2": 4}]


@pytest.mark.parametrize(
    "options",
    [{"encoding": "rot13"}, {"encoding": "ascii"}, {"delimiter": "ab"}, {"header_row": 9}],
)
def test_a_wrong_override_is_named(read, options):
    with pytest.raises(InputError, match=next(iter(options))):
        read("a,b\né,2", **options)


def test_names_are_distinct_plain_text(read):
    table = read("^a.*$,*,a.b, a ,A,,a_2,\n1,2,3,4,5,x,7,\n")
    names = ["^a.*$", "*", "a.b", "a", "A_3", "column_6", "a_2"]
    assert table.rows == [dict(zip(names, [1, 2, 3, 4, 5, "x", 7], strict=True))]


def test_blank_rows_are_counted_or_kept_in_their_place(read):
    text = "a,b\n1,2\n,\n3,4\n,\n,\n"
    dropped, kept = read(text), read(text, keep_blank_rows=True)
    assert (dropped.values("a"), kept.values("a")) == ([1, 3], [1, None, 3])
    assert dropped.warnings == {"skipped_rows": "Rows that are blank were left out: 3."}
    assert kept.warnings == {"skipped_rows": "Rows that are blank were left out: 2."}


def test_a_blank_row_keeps_its_place_beside_a_short_one(read):
    table = read("a,b\n1\n,\n\n  \n3,4\n", keep_blank_rows=True)
    assert table.values("a") == [1, None, 3]


@pytest.mark.parametrize(
    ("text", "rows", "warning"),
    [
        ("brand,v\nShell,5\nBP,7\nEsso,4\nTotal,9", 4, "kept_total"),
        ("brand,v,w\nShell,5,0\nBP,7,0\nTotal,9,0", 3, "kept_total"),
        ("k,v,mean\na,5,1\nb,7,3\nTotal,12,2", 2, "skipped_rows"),
        ("k;v\na;1.200\nb;2,5\nSum;1.202,5", 2, "skipped_rows"),
        ("k,v\na,5\nb,7\nSubtotal,12\nc,1\nGrand total,13", 3, "skipped_rows"),
        ("k,v\n" + "a long enough label,2\n" * 250_000 + "Total,500000", 250_000, "skipped_rows"),
    ],
    ids=range(6),
)
def test_a_last_row_is_a_total_only_if_it_adds_up(read, text, rows, warning):
    table = read(text)
    assert (table.info.rows, [*table.warnings]) == (rows, [warning])
