"""Totals, subtotals and closing notes, and the rows that only look like them."""

import random

import pytest

HEADER = "town,units,takings\n"
TOWNS = ["Leeds", "York", "Hull", "Bath", "Ely", "Ripon"]
TWELVE = "".join(f"{TOWNS[n % 6]},{n},{5 + 10 * n}\n" for n in range(1, 13))
GROUPS = {"Leeds": [15, 27, 31], "York": [44, 9], "Hull": [62], "Bath": [8, 13, 21, 55]}
SOLD = [units for group in GROUPS.values() for units in group]


@pytest.mark.parametrize("word", ["Total", "Summe", "Yhteensä", "Cyfanswm", "المجموع", "कुल", ""])
@pytest.mark.parametrize("note", ["", "Source: sales office,,\n", "\nVertraulich\n"])
def test_a_total_is_known_by_its_arithmetic(read, word, note):
    table = read(f"{HEADER}{TWELVE}{word},78,840\n{note}")
    assert table.rows == read(HEADER + TWELVE).rows
    said = " ".join(w.message for w in table.info.warnings if w.code == "skipped_rows")
    assert "78, 840" in said and note.strip(",\n") in said


@pytest.mark.parametrize(
    "labels",
    ["{} Total,", "Subtotal,", "{},Subtotal", "Välisumma,", "{} összesen,", "{}รวม,", "{},", ","],
)
@pytest.mark.parametrize("grand", ["", "Grand Total", "Mindösszesen"])
def test_subtotals_are_left_out(read, labels, grand):
    lines = ["town,item,units"]
    for town, group in GROUPS.items():
        lines += [f"{town},item {n},{units}" for n, units in enumerate(group)]
        lines.append(f"{labels.format(town)},{sum(group)}")
    text = "\n".join(lines + [f"{grand},,{sum(SOLD)}"] * bool(grand))
    table = read(text)
    assert (table.values("units"), list(table.warnings)) == (SOLD, ["skipped_rows"])
    assert read(text, keep_totals=True).info.rows == text.count("\n")


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("k,v\nAll,465\na,120\nb,135\nc,210", [120, 135, 210]),
        ("k,v\nTotal,12\na,5\nb,7", [5, 7]),
        ("k,v\nTotal Leeds,42\na,15\nb,27\nTotal York,53\nc,44\nd,9", [15, 27, 44, 9]),
        ("v,k\n120,a\n135,b\n210,c\n465,Kokku", [120, 135, 210]),
        ("k,v\na,12.5 kg\nb,30 kg\nc,7 kg\nTotal,49.5 kg", [12.5, 30, 7]),
        ("k,v\na,1h 30m\nb,2h 15m\nTotal,3h 45m", ["PT1H30M", "PT2H15M"]),
        ("k,v\na,10\nb,25\nc,31\nTotal,66\nKeskmine,22", [10, 25, 31]),
        ("k,v,w\n" + "a,3,\n" * 25 + "b,4,8\nc,4,9\nKokku,83,17", [3] * 25 + [4, 4]),
        ("k,v\na,21%\nb,30%\nc,14%\nd,35%\nKokku,100%", [21, 30, 14, 35]),
        ("year,v\n2021,120\n2022,135\n2023,210\nAlles,465", [120, 135, 210]),
        ("k,v\na,10.4\nb,20.4\nc,30.4\nd,5.4\nKokku,66.7", [10.4, 20.4, 30.4, 5.4]),
        ("k;v\na;1.200\nb;850\nc;2.315,5\nKokku;4.365,5", [1200, 850, 2315.5]),
        ("k,v\na,$15\nb,($40)\nc,$7\nTotal,($18)", [15, -40, 7]),
        ("k,v\na,5\nb,7\nSubtotal,12\nc,4\nd,6\nSubtotal,10\nNorth total,22\n", [5, 7, 4, 6]),
    ],
)
def test_a_total_may_be_laid_out_in_many_ways(read, text, left):
    assert read(text).values("v") == left


def test_a_mistaken_subtotal_is_kept_and_named_and_spoils_no_other(read):
    groups = "a,5\nb,7\nSubtotal,12\nc,4\nd,6\nSubtotal,99\ne,1\nf,8\nSubtotal,9\nTotal,31"
    table = read(f"k,v\n{groups}")
    assert table.values("v") == [5, 7, 4, 6, 99, 1, 8]
    assert "'Subtotal, 99'" in table.warnings["kept_total"]


@pytest.mark.parametrize(
    "text",
    [
        f"{HEADER}{TWELVE}Total,3,95",
        f"{HEADER}Total,3,95\n{TWELVE}",
        f"{HEADER}{TWELVE}Newcastle upon Tyne,,",
        f"{HEADER}{TWELVE}St. Ives,4,",
        "k,a,b,c\na,1,10,100\nb,2,20,200\nc,3,30,300",
        "k,v\na,10\nb,20\nc,30\nd,60",
        "k,v\n" + "".join(f"{chr(97 + n)},{2**n}\n" for n in range(11)),
        "x,y\n120,15\n135,25\n210,35\n465,75",
        "k,year,v\nAnn,2024,5\nTotal Fitness,2024,9\nBob,2024,7",
        "k,v\nAnn,5\nTotal,5\nBob,7",
        "review,stars\nfine,2\ngood,3\nwell worth it and a total joy to use,5\nbad,1",
        "brand,v\nShell,5\nBP,7\nTotal,12\nBP,3\nEsso,8\nTotal,6\nShell,4\nTotal,9",
        "day,what,v\n2024-01-02,tea,120.5\n2024-01-03,jam,33.25\n2024-01-04,ham,9\n"
        "2024-01-09,payment,162.75",
        "title,v\nAlien: Romulus,5\nUp,7\nHer,4\nDune: Part Two,",
        "title,year,v\nAlien,1979,5\nUp,2009,7\nMission: Impossible,1996,",
        "title,v\nAlien,5\nUp,7\nDune: Part Two,\nBig,\nHer,",
        "land,v\nChad,5\nPeru,7\nSaint Vincent and the Grenadines,\nTogo,\nYemen,",
        "land,v\nChad,5\nFiji,\nPeru,\nMali,\nSaint Vincent and the Grenadines,",
        "plot,v\nwater,5\nwater,7\n" + "water and a strong feed,\n" * 3,
    ],
    ids=range(19),
)
def test_data_that_resembles_a_total_or_a_note_is_kept(read, text):
    table = read(text)
    assert table.info.rows == text.strip().count("\n")
    assert "skipped_rows" not in table.warnings


def test_chance_makes_no_totals(read):
    rng = random.Random(0)
    for _ in range(60):
        names = rng.choice([TOWNS, [*TOWNS, "Total", ""], [a + b for a in TOWNS for b in TOWNS]])
        low, high = rng.choice([(0, 1), (1, 5), (-9, 9), (1, 99)])
        width, height = rng.randint(1, 6), rng.randint(20, 60)
        rows = [
            ",".join([rng.choice(names), *(str(rng.randint(low, high)) for _ in range(width))])
            for _ in range(height)
        ]
        text = "\n".join([",".join("kabcdef"[: width + 1]), *rows])
        assert read(text).info.rows == height, text


@pytest.mark.parametrize(
    "notes",
    [
        "Source: sales office,,",
        "Quelle: Vertrieb, Leeds,",
        "Printed:,2024-03-04,",
        "出典：営業部",
        "* provisional\nAnn",
        "(12 rows)",
        "Source: sales office, 2024,",
        "Notes:\nprovisional\nunaudited\nrounded",
        "Fuente oficina de ventas,,",
        "All figures are provisional.",
        ",,\nPrepared by the sales office for the board,,",
    ],
)
@pytest.mark.parametrize("keep_blank_rows", [False, True])
def test_a_note_is_known_by_its_shape(read, notes, keep_blank_rows):
    table = read(HEADER + TWELVE + notes, keep_blank_rows=keep_blank_rows)
    assert table.rows == read(HEADER + TWELVE).rows
    assert any("Notes under" in warning.message for warning in table.info.warnings)


def test_subtotals_are_found_across_blocks(read):
    group = "".join(f"{'an item with a long name ' * 3},{n}\n" for n in range(1, 701))
    table = read("k,v\n" + f"{group}Kokku,245350\n" * 80 + f"Kõik,{80 * 245350}\nAllikas: pood,")
    assert table.info.rows == 56_000
