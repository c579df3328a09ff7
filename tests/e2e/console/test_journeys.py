"""Whole visits, from a file to a prediction."""

import csv
import io
import json

import polars as pl
import pytest
from pytest import approx

from tests.core.families.tables import policies
from tests.e2e.console.steps import (
    HOUSES_CSV,
    copied_command,
    downloaded,
    drop,
    enter_key,
    fits_the_screen,
    follow,
    labelled,
    press,
    run_in_shell,
)
from tests.e2e.harness import ok

KEY = "a-key-with-full-access"
HOUSE = {
    "size": 140,
    "bedrooms": 4,
    "year_built": None,
    "district": "Old Town",
    "garden": "no",
    "sold_on": "2024-05-01",
}


def fill_in(page, record):
    for column, value in record.items():
        control = labelled(page, column)
        is_menu = control.evaluate("control => control.tagName") == "SELECT"
        (control.select_option if is_menu else control.fill)("" if value is None else str(value))


@pytest.mark.parametrize("with_keys", [False, True], ids=["open", "keys"])
def test_from_a_dropped_file_to_a_prediction(
    deployment, page, expect, server, name, tmp_path, with_keys
):
    if with_keys:
        server = deployment.serve(api_keys=KEY)
        server.api.headers["Authorization"] = f"Bearer {KEY}"
    addresses = []
    page.on("request", lambda sent: addresses.append(sent.url))
    page.goto(f"{server.url}/#/")
    if with_keys:
        enter_key(page, KEY)

    drop(page, "houses.csv", HOUSES_CSV)
    expect(labelled(page, "Column to predict")).to_be_visible()  # The home page lists sizes too.
    expect(page.get_by_text("300 rows · 9 columns")).to_be_visible()
    labelled(page, "Column to predict").select_option("price")
    expect(page.get_by_role("heading", name="price by size")).to_be_visible()

    follow(page, "Train a model")
    labelled(page, "Model name").fill(name)
    page.get_by_role("checkbox", name="sold_fast").uncheck()
    press(page, "Train")
    expect(page.get_by_role("heading", name="Good fit")).to_be_visible()
    r2 = ok(server.api.get(f"/models/{name}/metrics"))["validation"]["r2"]
    expect(page.get_by_text(f"{r2:.3f}", exact=True)).to_be_visible()

    follow(page, "Report")
    expect(page.frame_locator("iframe").get_by_role("heading", level=1)).to_contain_text(name)
    assert downloaded(page, "Download the report")[1] == (
        server.api.get(f"/models/{name}/report").content
    )

    follow(page, "Try it")
    page.reload()
    inputs = [given["name"] for given in ok(server.api.get(f"/models/{name}"))["inputs"]]
    assert "sold_fast" not in inputs
    fill_in(page, {column: HOUSE[column] for column in inputs})
    press(page, "Predict")
    [expected] = server.api.predict(name, HOUSE, explain=True)["predictions"]
    expect(page.locator("output")).to_have_text(f"{expected['value']:,.0f}")
    reason = page.get_by_role("listitem").filter(has_text="district Old Town")
    expect(reason).to_contain_text(f"{expected['explanation']['contributions']['district']:+,.0f}")

    command = copied_command(page)
    [answer] = run_in_shell(command, tmp_path, LINEAL_KEY=KEY)["predictions"]
    assert answer["value"] == approx(expected["value"])
    assert not any(KEY in text for text in [command, page.url, *addresses])


def test_a_classifier_by_keyboard_on_a_narrow_screen(page, expect, server, name):
    def tab_to(control):
        expect(control).to_be_visible()
        expect(page.locator(".waiting")).to_have_count(0)
        assert fits_the_screen(page)
        for _ in range(30):
            page.keyboard.press("Tab")
            if control.evaluate("control => control === document.activeElement"):
                return
        pytest.fail(f"Tab never reaches {control}")

    def enter(role, label):
        tab_to(page.get_by_role(role, name=label, exact=True))
        page.keyboard.press("Enter")

    page.set_viewport_size({"width": 340, "height": 700})
    page.goto(f"{server.url}/#/")
    with page.expect_file_chooser() as chooser:
        tab_to(page.get_by_label("Drop a table here"))
        page.keyboard.press("Space")
    content = {"name": f"{name}.csv", "mimeType": "text/csv", "buffer": HOUSES_CSV.encode()}
    chooser.value.set_files(content)
    tab_to(labelled(page, "Column to predict"))
    page.keyboard.type("sold_f")
    enter("link", "Train a model")
    tab_to(labelled(page, "Method"))
    page.keyboard.type("Naive")
    enter("button", "Train")
    for tab in ("Versions", "Report", "Effects", "Try it"):
        enter("link", tab)
        expect(page.locator("[aria-current=page]")).to_have_text(tab)
    tab_to(labelled(page, "size"))
    page.keyboard.type("400\n")
    expect(page.get_by_text("far outside its range")).to_be_visible()
    expect(page.locator("output")).to_have_text("no")
    assert ok(server.api.get(f"/models/{name}"))["type"] == "naive_bayes"


def test_text_stays_text(page, expect, server, name, tmp_path):
    quoted, markup = "it's $(touch made) `touch made` \\", "<img src=x onerror=alert(1)>"
    table = io.StringIO()
    writer = csv.writer(table)
    writer.writerow(["<script>", "__proto__", "<b>y</b>"])
    writer.writerows([[markup, quoted][i % 3 > 0], i % 7, 10 * (i % 3) + i % 7] for i in range(60))

    def shows_as_text(root, *texts):
        for text in texts:
            expect(root).to_contain_text(text)
        expect(root.locator("script, img[src=x], b:text-is('y')")).to_have_count(0)

    main = page.locator("main")
    page.goto(f"{server.url}/#/")
    drop(page, "<i>.csv", table.getvalue())
    labelled(page, "Column to predict").select_option("<b>y</b>")
    shows_as_text(main, "<i>.csv", "What goes with <b>y</b>", "<script>", markup)
    follow(page, "Train a model")
    labelled(page, "Model name").fill(name)
    labelled(page, "Method").select_option("linear")
    press(page, "Train")
    shows_as_text(main, "What it relies on", "<script>")
    for tab in ("Effects", "Report"):
        follow(page, tab)
        shows_as_text(page.frame_locator(f"[title={tab}]").locator("body"), "<script>", markup)
    follow(page, "Try it")
    shows_as_text(main, "Predicted <b>y</b>")

    record = {"<script>": quoted, "__proto__": 5}
    fill_in(page, record)
    press(page, "Predict")
    [answer] = run_in_shell(copied_command(page), tmp_path)["predictions"]
    assert answer == {"value": approx(server.api.value(name, record))}
    assert list(tmp_path.iterdir()) == []


def test_swagger_tries_requests_out_and_bears_a_long_answer(page, expect, deployment):
    def execute(operation, answer, ref=None):
        block = page.locator(f".opblock[id$='-{operation}']")
        block.locator(".opblock-summary-control").click()
        if ref:
            block.get_by_placeholder("ref").fill(ref)
        block.locator("button.execute").click()
        expect(block.locator(".live-responses-table")).to_contain_text(answer)
        return block.locator(".live-responses-table")

    server = deployment.serve()
    page.goto(f"{server.url}/docs")
    execute("train_model", "succeeded")
    execute("predict", "105.17")

    words = [f"w{number}" for number in range(3000)]
    rows = [{"note": " ".join(words[at % 150 :: 150]), "y": at % 2} for at in range(600)]
    asked = {"type": "naive_bayes", "target": "y", "columns": {"note": {"as": "text"}}}
    server.api.train("text", rows=rows, **asked)
    whole = ok(server.api.get("/models/text"))
    assert len(whole["likelihoods"]) >= len(words)
    shown = execute("get_model", "Only the start of this long answer", "text")
    assert shown.locator("*").count() < 100
    with page.expect_download() as download:
        shown.locator(".download-contents").click()
    assert json.loads(download.value.path().read_text()) == whole


def test_counts_with_an_exposure(page, expect, server, name):
    page.goto(f"{server.url}/#/")
    drop(page, "claims.csv", pl.DataFrame(policies(power=1)).write_csv())
    labelled(page, "Column to predict").select_option("y")
    follow(page, "Train a model")
    expect(labelled(page, "Exposure")).to_be_hidden()
    labelled(page, "Method").select_option("poisson")
    labelled(page, "Exposure").select_option("years")
    expect(page.get_by_role("checkbox", name="years")).to_be_disabled()
    labelled(page, "Model name").fill(name)
    press(page, "Train")
    expect(page.get_by_role("heading", name="Good fit")).to_be_visible()
    d2 = ok(server.api.get(f"/models/{name}/metrics"))["validation"]["d2"]
    expect(page.get_by_text(f"{d2:.3f}", exact=True)).to_be_visible()

    follow(page, "Try it")
    row = {"a": 10, "b": 0, "region": "north", "years": 1000}
    fill_in(page, row)
    press(page, "Predict")
    expect(page.locator("output")).to_have_text(f"{server.api.value(name, row):,.0f}")
