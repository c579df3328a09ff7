"""Reading options, and reading a file again as Lineal advises."""

import io
import json

import pandas as pd

from tests.e2e.console.steps import confirm, drop, follow, give_file, labelled, press
from tests.e2e.harness import ok, problem

AMOUNTS = [-200 if row % 5 == 0 else 20 + row % 17 for row in range(60)]
SENTINELS = "place,level\n" + "".join(f"p{row % 3},{x}\n" for row, x in enumerate(AMOUNTS))


def workbook(**sheets):
    with pd.ExcelWriter(content := io.BytesIO()) as writer:
        for name, columns in sheets.items():
            pd.DataFrame(columns).to_excel(writer, sheet_name=name, index=False)
    return content.getvalue()


def shown_dataset(page, server):
    """The id and the rows of the dataset whose profile is open."""
    page.get_by_role("heading", name="First rows").wait_for()
    path = page.url.partition("#")[2].partition("?")[0]
    return path, ok(server.api.get(f"{path}/rows"))["items"]


def read_again(page, way):
    page.get_by_role("button", name=f"Read it again {way}").first.click()


def test_options_belong_to_one_file(page, expect, server, refusals):
    refusals.append(422)
    page.goto(f"{server.url}/#/")
    drop(page, "german.csv", "item;price\na;1.250\nb;2.500\n")
    expect(labelled(page, "Decimal mark")).to_be_focused()
    labelled(page, "Decimal mark").select_option(",")
    drop(page, "english.csv", "item,price\na,1.250\nb,2.500\n")
    assert shown_dataset(page, server)[1][0] == {"item": "a", "price": 1.25}


def test_each_kind_of_advice_is_followed_in_one_click(page, server):
    sales = "".join(f"shop {letter},{at * 37 + 101}\n" for at, letter in enumerate("abcdefgh"))
    strays = "".join(f"{row},{'n.b.' if row == 7 else row * 1.5}\n" for row in range(1, 30))
    two_sheets = workbook(First={"a": [1, 2, 4], "b": [5, 3, 9]}, Other={"c": [7, 8], "d": [1, 5]})
    cases = [
        (SENTINELS, "with -200 as missing", 0, {"place": "p0", "level": None}),
        (f"x,y\n{strays}", "with n.b. as missing", 6, {"x": 7, "y": None}),
        ("1.5,2.5\n3.5,4.5\n0.5,7.5\n", "with the header in row 1", 0, {"1.5": 3.5, "2.5": 4.5}),
        (f"s,n\n{sales}Total,1844\n", "with those rows", -1, {"s": "Total", "n": 1844}),
        ('k,n\na,"1,250"\nb,"2,500"\n', "with a decimal comma", 0, {"k": "a", "n": 1.25}),
        ("k,n\nМосква,1\nТула,2\n".encode("cp1251"), "as cp1251", 0, {"k": "Москва", "n": 1}),
        (two_sheets, "from the sheet Other", 0, {"c": 7, "d": 1}),
    ]
    for content, way, row, expected in cases:
        page.goto(f"{server.url}/#/")
        drop(page, "table", content)
        read_again(page, way)
        page.get_by_text("The file was read again.").wait_for()
        assert shown_dataset(page, server)[1][row] == expected, way


def test_advice_adds_to_the_options_that_were_given(page, expect, server, refusals):
    refusals.append(422)
    lines = "".join(f"0{row % 9 + 1}/02/2024,{x}\n" for row, x in enumerate(AMOUNTS))
    page.goto(f"{server.url}/#/")
    drop(page, "air.csv", f"day,level\n{lines}")
    read_again(page, "with the day first")
    earlier, _ = shown_dataset(page, server)
    read_again(page, "with -200 as missing")
    press(page, "Delete the earlier dataset")
    confirm(page, "Delete")
    expect(page.get_by_text("The file was read again.")).to_have_count(0)
    assert shown_dataset(page, server)[1][0] == {"day": "2024-02-01", "level": None}
    problem(server.api.get(earlier), 404)


def test_a_file_that_is_not_at_hand_is_asked_for(page, expect, server, name):
    def offer(content):
        read_again(page, "with -200 as missing")
        expect(page.get_by_role("dialog")).to_contain_text(f"Choose {name} again")
        give_file(page, "air.csv", content.encode(), "File")
        confirm(page, "Read it")

    dataset = server.api.upload(SENTINELS, name=name, missing="p1")
    page.goto(f"{server.url}/#/datasets/{dataset['id']}")
    offer(SENTINELS + "p0,21\n")
    expect(page.get_by_role("dialog", name="not the file that was read before")).to_be_visible()
    confirm(page, "Cancel")
    expect(page.locator(".waiting")).to_have_count(0)
    assert [one["name"] for one in ok(server.api.get("/datasets"))["items"]].count(name) == 1

    offer(SENTINELS)
    expect(page.get_by_text("The file was read again.")).to_be_visible()
    first, second, *_ = shown_dataset(page, server)[1]
    assert (first["level"], second["place"]) == (None, None)


def test_the_training_form_moves_to_the_new_reading(page, expect, server):
    page.goto(f"{server.url}/#/")
    drop(page, "air.csv", SENTINELS)
    follow(page, "Train a model")
    labelled(page, "Method").select_option("logistic")
    before = json.loads(labelled(page, "Request").input_value())
    page.get_by_text("may hide missing values").click()
    read_again(page, "with -200 as missing")
    expect(page.get_by_text("often missing")).to_be_visible()
    after = json.loads(labelled(page, "Request").input_value())
    assert after["type"] == "logistic" and after["dataset"] != before["dataset"]


def test_options_that_were_given_elsewhere_are_found_again(page, expect, server, name, refusals):
    refusals.append(422)  # On trial, the days cannot be read.
    rows = [f"s{row},0{row % 9 + 1}/02/2024,1.{row}0,{row % 3},{row + 1}" for row in range(9)]
    content = "\n".join(["shop,day,code,zone,sold", *rows, "Total,,,,45"])
    given = {"text": ["day", "code"], "keep_totals": True, "category": "zone"}
    dataset = server.api.upload(content, name=name, **given)
    before = ok(server.api.get(f"/datasets/{dataset['id']}/rows"))["items"]
    page.goto(f"{server.url}/#/datasets/{dataset['id']}")
    page.get_by_text("How to read the file").click()
    labelled(page, "Marks of a missing value").fill("s0")
    press(page, f"Read {name} again")
    give_file(page, "sales.csv", content.encode(), "File")
    confirm(page, "Read it")
    expect(page.get_by_text("The file was read again.")).to_be_visible()
    path, after = shown_dataset(page, server)
    assert after == [before[0] | {"shop": None}, *before[1:]] and len(after) == 10
    newest = ok(server.api.get("/datasets", params={"limit": 2}))["items"]
    assert [one["id"] for one in newest] == [path.rpartition("/")[2], dataset["id"]]
    assert newest[0]["categories"] == ["zone"]


def test_a_double_click_reads_once_and_deletes_nothing(page, expect, server, name):
    page.goto(f"{server.url}/#/")
    drop(page, name, SENTINELS.replace("level", "`delimiter=;`"))
    expect(advice := page.get_by_role("button", name="Read it again")).to_have_count(1)
    advice.evaluate("button => { button.click(); button.click(); }")
    press(page, "Delete the earlier dataset")
    dialog = page.get_by_role("dialog")
    dialog.get_by_role("button", name="Delete").dispatch_event("click", {"detail": 2})
    confirm(page, "Cancel")
    follow(page, "Home")
    readings = page.get_by_role("link", name=name)
    expect(readings).to_have_count(2)
    expect(readings.filter(has_text="-200 as missing")).to_have_count(1)


def test_a_header_row_stays_with_its_sheet(page, server):
    first = {"a": ["x", 2, 4, 5], "b": ["y", 1, 3, 8]}
    page.goto(f"{server.url}/#/")
    drop(page, "book", workbook(First=first, Other={"c": [7, 8], "d": [1, 5]}))
    page.get_by_text("How to read the file").click()
    labelled(page, "Header row").fill("2")
    press(page, "Read book again")
    page.get_by_role("heading", name="x", exact=True).wait_for()
    read_again(page, "from the sheet Other")
    page.get_by_text("It had 3 rows.").wait_for()
    assert shown_dataset(page, server)[1][0] == {"c": 7, "d": 1}


def test_a_model_is_retrained_on_a_file_as_its_own_was_read(page, expect, server, name):
    api = server.api
    raw, clean = (api.upload(SENTINELS, **given)["id"] for given in ({}, {"missing": "-200"}))
    api.train(name, type="linear", target="level", dataset=clean)
    page.goto(f"{server.url}/#/models/{name}/1/data")
    labelled(page, "A stored dataset").select_option(raw)
    press(page, "Retrain")
    press(page, "Retrain on it")
    expect(page.get_by_text("is -200 in 20.0% of its values")).to_be_visible()
    give_file(page, "next.csv", SENTINELS.encode())
    press(page, "Retrain on it")
    page.wait_for_url("**/2/verdict")
    assert ok(api.get(f"/models/{name}@2"))["rows"] == {"used": 48, "left_out": 12}
