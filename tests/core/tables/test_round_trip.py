"""A table that is written out in any supported way reads back the same."""

import csv
import gzip
import io
import json
import random
from datetime import date, timedelta

import pandas as pd
import polars as pl
import pytest

from tests.core.tables.writers import PACKERS, WORKBOOKS


def random_rows(rng):
    cities = ["Zürich", "São Paulo", "Paris, TX", 'The "Loop"', "a;b", "two\nlines", "NA"]
    return [
        {
            "city": rng.choice(cities),
            "price": rng.randint(-500_000, 5_000_000) / 100,
            "count": rng.choice([None, rng.randint(0, 5000), rng.randint(0, 9)]) if n else 1,
            "day": date(2024, 1, 25) + timedelta(rng.randint(0, 400) if n else 0),
            "paid": rng.random() < 0.5,
        }
        for n in range(rng.randint(5, 60))
    ]


def in_a_random_dialect(rows, rng):
    marks = str.maketrans(*rng.choice([("", ""), (".,", ",."), (",", " "), (".,", ",\xa0")]))
    money = rng.choice(["{:.2f}", "{:,.2f}", "{:,.2f} €", "${:.2f}"])
    day = rng.choice(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%b %d, %Y", "%d-%B-%Y"])
    missing, pad = rng.choice(["", "NA", "n/a", "-", "NULL"]), rng.choice(["{}", " {} "])
    case, after = rng.choice([str.upper, str.lower]), rng.choice([[], [""], ["", ""]])
    lines = rng.choice([[], [["Sales report"], []], [["Source", "Our shop"], ["Year", "2024"], []]])
    lines.append([pad.format(name) for name in rows[0]] + after)
    for row in rows:
        cells = [
            row["city"],
            money.format(row["price"]).translate(marks),
            missing if row["count"] is None else row["count"],
            row["day"].strftime(day),
            case(str(row["paid"])),
        ]
        lines.append([pad.format(cell) for cell in cells] + after)
        lines += rng.choice([[[]], [[""] * 5]]) * (rng.random() < 0.05)
    text = io.StringIO(newline="")
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    ending = rng.choice(["\n", "\r\n"])
    csv.writer(
        text, delimiter=rng.choice(",;\t|"), quoting=quoting, lineterminator=ending
    ).writerows(lines)
    data = text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
    return gzip.compress(data) if rng.random() < 0.2 else data


def as_a_report(rows, rng):
    """As a grid that may have a title, subtotals, a total and a note."""

    def total(label, some):
        return [label, round(sum(row["price"] for row in some), 2)]

    grid, step = [*rng.choice([[], [["Sales"], []]]), list(rows[0])], rng.choice([0, 3, 4])
    word = rng.choice(["Subtotal", "Välisumma", "Σύνολο"])
    for start in range(0, len(rows), step or len(rows)):
        group = rows[start : start + (step or len(rows))]
        grid += [list(row.values()) for row in group] + [total(word, group)] * bool(step)
    grid += rng.choice([[], [total(rng.choice(["Total", "Celkem"]), rows)]])
    return grid + rng.choice([[], [[], ["Source: our shop"]]])


def in_a_report(rows, rng):
    grid, kind = as_a_report(rows, rng), rng.choice([*WORKBOOKS, "csv"])
    if kind in WORKBOOKS:
        return WORKBOOKS[kind]({"Sales": grid})
    csv.writer(text := io.StringIO(newline="")).writerows(grid)
    return text.getvalue().encode()


def in_json(rows, rng):
    frame = pd.DataFrame(rows, dtype=object).astype({"day": str})
    orient = rng.choice(["columns", "index", "split", "records", "lines", "arrays"])
    if orient == "arrays":
        return json.dumps(frame.to_dict("list"), indent=1).encode()
    text = frame.to_json(orient=orient.replace("lines", "records"), lines=orient == "lines")
    return text.encode(rng.choice(["utf-8", "utf-16"]))


def in_columns(rows, rng):
    frame, file = pl.DataFrame(rows), io.BytesIO()
    rng.choice([frame.write_parquet, frame.write_ipc, frame.write_ipc_stream])(file)
    return file.getvalue()


@pytest.mark.parametrize(
    ("write", "tables"),
    [(in_a_random_dialect, 150), (in_a_report, 40), (in_json, 20), (in_columns, 10)],
)
def test_a_table_reads_back_the_same(read, write, tables):
    for seed in range(tables):
        rng = random.Random(seed)
        rows = random_rows(rng)
        content = rng.choice([bytes] * 6 + list(PACKERS.values()))(write(rows, rng))
        assert read(content).rows == [row | {"day": row["day"].isoformat()} for row in rows], seed
