"""Compression, archives and encodings."""

import bz2

import pytest

from core.errors import InputError, LimitError
from tests.core.tables.writers import PACKERS, tar_of, workbook, zip_of

CSV, ROWS = b"a,b\n1,x\n", [{"a": 1, "b": "x"}]


@pytest.mark.parametrize("kind", PACKERS)
def test_any_format_may_be_packed(read, kind):
    table = read(PACKERS[kind](workbook(data=[["a", "b"], [1, "x"]])))
    assert (table.rows, table.info.read_as.compression) == (ROWS, kind)
    assert read(PACKERS["gzip"](PACKERS[kind](CSV))).rows == ROWS
    with pytest.raises(InputError, match=f"{kind} file is damaged"):
        read(PACKERS[kind](bytes(range(256)) * 8)[: 1000 if kind == "tar" else 100])


def test_text_that_starts_as_bzip2_does_is_text(read):
    assert read("BZh1,b\n1,x\n").values("BZh1") == [1]


def test_a_file_is_not_unpacked_for_ever(read):
    with pytest.raises(InputError, match="packed over 2 times"):
        read(bz2.compress(bz2.compress(bz2.compress(CSV))))


def test_what_packs_too_well_is_refused(read):
    with pytest.raises(LimitError, match="200 times"):
        read(PACKERS["zstd"](b"1\n" * (1 << 20)) * 130)


@pytest.mark.parametrize("archive", [zip_of, tar_of])
def test_an_archive_holds_one_table(read, archive):
    table = read(archive({"__MACOSX/._a.csv": b"\0", ".DS_Store": b"\0", "a.csv": CSV}))
    assert (table.rows, table.warnings) == (ROWS, {})
    table = read(archive({"README.txt": b"Sales", "a.csv": CSV}))
    assert table.rows == ROWS and "'README.txt'" in table.warnings["other_files"]
    with pytest.raises(InputError, match=r"several files: 'train\.csv', 'more/test\.txt'"):
        read(archive({"train.csv": CSV, "more/test.txt": CSV}))


@pytest.mark.parametrize(
    ("town", "encoding"), [("Москва", "cp1251"), ("東京", "cp932"), ("Łódź", "cp1250")]
)
@pytest.mark.parametrize("layout", ["n,town\n1,{}\n", '[{{"n": 1, "town": "{}"}}]'])
def test_a_code_page_is_not_guessed_in_silence(read, town, encoding, layout):
    content = layout.format(town).encode(encoding)
    guessed, told = read(content), read(content, encoding=encoding)
    warning = guessed.warnings["assumed_encoding"]
    assert f"'{guessed.values('town')[0]}'" in warning and "`encoding`" in warning
    assert (told.values("town"), told.warnings) == ([town], {})


@pytest.mark.parametrize(
    ("encoding", "end", "assumed"),
    [
        ("cp1252", "\r\n", "windows-1252"),
        ("mac_roman", "\r", "macroman"),
        ("utf-8", "\n", None),
        ("utf-8-sig", "\n", None),
        ("utf-16", "\n", None),
    ],
)
def test_western_text_is_read_right_and_unicode_earns_no_warning(read, encoding, end, assumed):
    table = read(f"town,°C{end}Besançon’s café,1{end}".encode(encoding))
    assert table.rows == [{"town": "Besançon’s café", "°C": 1}]
    if assumed:
        assert f"{assumed}, which gives 'Besançon’s café'" in table.warnings["assumed_encoding"]
    else:
        assert not table.warnings
