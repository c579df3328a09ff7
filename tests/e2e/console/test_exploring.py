"""Questions and preparation, with no SQL typed unless the test says so."""

import io

import pandas as pd
import pytest
from pytest import approx

from tests.e2e import answers
from tests.e2e.console.steps import (
    HOUSES_CSV,
    choose,
    fits_the_screen,
    follow,
    give_file,
    labelled,
    press,
)
from tests.e2e.harness import ok

ODD = '<b>"it\'s"</b>; --'


@pytest.fixture
def explore(page, server):
    def explore(content):
        dataset = server.api.upload(content)
        page.goto(f"{server.url}/#/datasets/{dataset['id']}")
        follow(page, "Explore and prepare")
        return dataset

    return explore


def step(page, button, label):
    press(page, button)
    page.locator(".steps li").filter(has_text=label).wait_for()


def shown_groups(page, *headings):
    """Once the table has these headings: its figures by its labels, which the chart must share."""
    region = page.get_by_role("region", name="Groups")
    for heading in headings:
        region.get_by_role("columnheader", name=heading, exact=True).wait_for()
    cells = "rows => rows.map((row) => [...row.cells].map((cell) => cell.textContent))"
    rows = region.locator("tbody tr").evaluate_all(cells)
    assert page.locator(".bars .figure").all_text_contents() == [row[-1] for row in rows]
    return {
        tuple(None if label == "(missing)" else label for label in row[:-2]): tuple(
            float(figure.replace(",", "").replace("–", "nan")) for figure in row[-2:]
        )
        for row in rows
    }


def assert_groups(page, frame, by, target):
    choose(page, Target=target, By=by[0], And_by=by[1] if by[1:] else "")
    expected = {
        tuple(None if label is None else str(label) for label in labels): approx(
            (rows, float("nan") if mean is None else mean), rel=5e-4, nan_ok=True
        )
        for labels, (rows, mean) in answers.groups(frame, by, target).items()
    }
    found = shown_groups(page, *by, f"mean {target}")
    assert found == expected
    return found


def saved(page, server):
    press(page, "Save as a dataset")
    page.get_by_text("How this table was made").wait_for()
    path = page.url.partition("#")[2].partition("?")[0]
    return ok(server.api.get(path)), ok(server.api.get(f"{path}/rows?limit=1000"))["items"]


def test_a_table_is_filtered_retyped_joined_appended_and_saved(page, expect, server, explore):
    sales = pd.DataFrame({"shop": [n % 4 for n in range(60)], ODD: range(60)})
    shops = pd.DataFrame({"shop": [2, 1, 0], "town": [ODD, "York", "Hull"]})
    explore(sales[:40].to_csv(index=False))

    choose(page, Column=ODD, Condition="is at least")
    labelled(page, "Value").fill("10")
    step(page, "Keep these rows", f"{ODD} is at least 10")
    press(page, "Retype a column")
    choose(page, Column="shop", New_type="category")
    step(page, "Change the type", "Read shop as category")
    press(page, "Join a lookup")
    give_file(page, "shops.csv", shops.to_csv(index=False).encode())
    step(page, "Join", "8 rows found no match")
    press(page, "Append a file")
    give_file(page, "next.csv", sales[40:].to_csv(index=False).encode())
    step(page, "Append", "Append next.csv")
    choose(page, Column="town", Condition="is not")
    labelled(page, "Value").fill(ODD)
    step(page, "Keep these rows", f"town is not {ODD}")

    frame = sales[10:].merge(shops, "left").astype({"shop": str})
    frame = frame[frame.town != ODD]
    assert_groups(page, frame, ["town"], ODD)
    page.reload()
    expect(page.get_by_text(f"{len(frame)} rows · 3 columns")).to_be_visible()
    page.set_viewport_size({"width": 375, "height": 700})
    assert fits_the_screen(page)
    dataset, rows = saved(page, server)
    assert [column["type"] for column in dataset["columns"]] == ["category", "number", "category"]
    assert rows == frame.astype(object).where(frame.notna(), None).to_dict("records")


def test_groups_by_two_columns_by_ranges_and_by_edited_sql(page, expect, explore, refusals):
    refusals.append(422)
    explore(HOUSES_CSV)
    houses = pd.read_csv(io.StringIO(HOUSES_CSV))
    assert_groups(page, houses, ["garden", "sold_fast"], "price")

    choose(page, Target="sold_fast", Share_of="yes", By="price", And_by="")
    found = shown_groups(page, "price (from)", "% sold_fast is yes")
    starts = [float(start) for (start,) in found]
    ranges = houses.groupby(pd.cut(houses.price, [*starts, float("inf")], right=False)).sold_fast
    expected = [(len(some), 100 * (some == "yes").mean()) for _, some in ranges]
    assert len(starts) > 4 and [*found.values()] == [approx(one, rel=5e-4) for one in expected]

    editor = labelled(page, "SQL of the groups")
    editor.fill("SELECT prise FROM data")
    press(page, "Run the SQL of the groups")
    expect(page.get_by_role("alert")).to_contain_text('"price"')
    editor.fill("SELECT 'all' AS houses, count(*) AS rows, max(price) AS dearest FROM data;")
    press(page, "Run the SQL of the groups")
    assert shown_groups(page, "dearest") == {("all",): (len(houses), houses.price.max())}


def test_a_step_says_what_it_loses_and_can_be_undone(page, expect, server, explore):
    explore("k,stay\na,1\nb,4+\nc,4+\nd,2\n")
    press(page, "Retype a column")
    choose(page, Column="stay", New_type="number")
    step(page, "Change the type", "2 values could not be read")
    press(page, "Undo the last step")
    expect(page.get_by_role("cell", name="4+")).to_have_count(2)

    press(page, "Join a lookup")
    give_file(page, "twice.csv", b"k,v\na,1\na,2\n")
    press(page, "Join")
    expect(page.get_by_role("alert")).to_contain_text("Values of k repeat in twice.csv")

    labelled(page, "SQL of the table").fill("SELECT upper(k) AS k FROM data -- loud")
    step(page, "Run the SQL of the table", "Edit the SQL")
    labelled(page, "Value").fill("C")
    step(page, "Keep these rows", "k is C")
    editor = labelled(page, "SQL of the table")
    editor.fill(editor.input_value() + " OR k = 'D'")  # What is shown is saved, run or not.
    assert saved(page, server)[1] == [{"k": "C"}, {"k": "D"}]


def test_a_code_finds_the_number_that_a_spreadsheet_made_of_it(page, server, explore):
    explore("id,zip\n1,02134\n2,12E1\n3,10001\n4,SW1\n")
    press(page, "Join a lookup")
    give_file(page, "towns.csv", b"zip,town\n2134,Boston\n120,Nowhere\n10001,York\n")
    step(page, "Join", "2 rows found no match")
    press(page, "Retype a column")
    choose(page, Column="id", New_type="number")
    step(page, "Change the type", "Read id as number")
    assert [tuple(row.values()) for row in saved(page, server)[1]] == [
        (1, "02134", "Boston"),
        (2, "12E1", None),
        (3, "10001", "York"),
        (4, "SW1", None),
    ]


def test_tables_that_were_read_unalike_are_read_again_in_one_click(page, expect, explore, refusals):
    refusals.append(422)
    explore("k,code\na,x1\nb,y2\nc,z3\n")
    press(page, "Append a file")
    give_file(page, "next.csv", b"k,code\nd,1.10\ne,2.5\n")
    press(page, "Append")
    expect(page.get_by_role("alert")).to_contain_text("That is next.csv.")
    press(page, "Read it again with code as written")
    expect(page.get_by_role("cell", name="1.10")).to_be_visible()


def test_zomato_by_country_and_by_cuisine(page, explore, shared_data):
    explore((shared_data / "zomato.csv").read_bytes())
    press(page, "Join a lookup")
    give_file(page, "Country-Code.xlsx", (shared_data / "Country-Code.xlsx").read_bytes())
    step(page, "Join", "on Country Code")
    frame = answers.zomato(shared_data)
    assert_groups(page, frame, ["Country"], "Aggregate rating")
    assert_groups(page, answers.cuisines(frame), ["Cuisines"], "Aggregate rating")


def test_black_friday_by_age_and_gender(page, explore, shared_data):
    explore((path := shared_data / "blackfriday.csv").read_bytes())
    assert_groups(page, pd.read_csv(path), ["Age", "Gender"], "Purchase")


def test_flight_prices_by_airline_and_by_stops(page, explore, shared_data):
    explore((path := shared_data / "Data_Train.xlsx").read_bytes())
    airlines = assert_groups(page, answers.read_sheet(path), ["Airline"], "Price")
    assert (len(airlines), next(iter(airlines.values()))[1]) == (12, 58_359)
    assert_groups(page, answers.read_sheet(path), ["Total_Stops"], "Price")
