"""A trained model at work, on a service with keys: new data, exports, versions and paper."""

import io
import json
import re
import zlib

import pandas as pd
import pytest
from pytest import approx

from tests.e2e.console.steps import (
    HOUSES_CSV,
    choose,
    confirm,
    downloaded,
    enter_key,
    fits_the_screen,
    follow,
    give_file,
    labelled,
    press,
)
from tests.e2e.harness import Deployment, ok

KEY = "a-key-with-full-access"
HOUSES = pd.read_csv(io.StringIO(HOUSES_CSV))
CSV = {"Content-Type": "text/csv"}


@pytest.fixture(scope="module")
def locked(tmp_path_factory):
    """Version 1 of `houses` is live, and version 2 is worse."""
    with Deployment(tmp_path_factory.mktemp("locked"), warm=True) as deployment:
        server = deployment.serve(api_keys=KEY)
        api = server.api
        api.headers["Authorization"] = f"Bearer {KEY}"
        server.dataset = api.upload(HOUSES_CSV, name="houses.csv")["id"]
        for features in (["size", "district"], ["garden"]):
            asked = {"type": "linear", "target": "price", "features": features}
            api.train("houses", dataset=server.dataset, **asked)
        yield server


@pytest.fixture
def visit(page, locked):
    def visit(place):
        page.goto(f"{locked.url}/#/models/{place}")
        enter_key(page, KEY)

    return visit


def test_a_file_is_scored_and_downloaded(page, expect, locked, visit, refusals):
    visit("houses/1/data")
    press(page, "Score and download")
    expect(page.get_by_role("alert")).to_contain_text("Choose a dataset or a file")
    rows = "id,size,district,by\n007,120,Riverside,a\n008,big,Riverside,b\n009,90,Old Town,c\n"
    give_file(page, "new.csv", rows.encode())
    labelled(page, "Other columns to copy").fill("by")
    name, content = downloaded(page, "Score and download")
    scored = pd.read_csv(io.BytesIO(content), dtype={"id": str})
    assert (name, list(scored.id)) == ("houses-1-predictions.csv", ["007", "008", "009"])
    assert list(scored.by) == ["a", "b", "c"]
    assert scored.value[2] == approx(
        locked.api.value("houses", {"size": 90, "district": "Old Town"})
    )
    expect(page.get_by_text("1 row could not be scored")).to_be_visible()

    refusals.append(422)  # It is first tried with the id.
    labelled(page, "Other columns to copy").clear()
    give_file(page, "bare.csv", b"size,district\n90,Old Town\n")
    assert downloaded(page, "Score and download")[1].startswith(b"size,district,value,")

    choose(page, A_stored_dataset=locked.dataset, Answer_as="parquet")
    scored = pd.read_parquet(io.BytesIO(downloaded(page, "Score and download")[1]))
    assert list(scored["size"]) == list(HOUSES["size"]) and scored.value.notna().all()


def test_new_data_is_evaluated_checked_for_drift_and_compared_on(page, expect, locked, visit):
    later = HOUSES.assign(size=2 * HOUSES["size"], district="Zürich").to_csv(index=False)
    content = later.encode("cp1252")

    def answer(route, **query):
        address = f"/models/houses@1/{route}"
        query["encoding"] = "cp1252"
        return ok(locked.api.post(address, content=content, headers=CSV, params=query))

    def figures():
        return json.loads(downloaded(page, "Download the figures")[1])

    page.set_viewport_size({"width": 360, "height": 700})
    visit("houses/1/data")
    give_file(page, "later.csv", content)
    press(page, "Evaluate")
    labelled(page, "Break down by").fill("garden")
    press(page, "Evaluate the model")
    press(page, "Read it again as cp1250")
    expect(page.get_by_role("heading", name="Worse than in validation")).to_be_visible()
    expect(page.get_by_text("If that is garbled")).to_have_count(0)
    expected = answer("evaluate", by="garden")
    expect(page.get_by_text(f"{expected['rmse']:,.0f}", exact=True)).to_be_visible()
    assert figures() == expected and fits_the_screen(page)

    press(page, "Drift")
    press(page, "Check for drift")
    expect(page.locator(".checks li", has_text="size")).to_contain_text("Drifted")
    assert figures()["verdict"] == answer("drift")["verdict"] == "fail"

    press(page, "Compare")
    press(page, "Compare the versions")
    expect(page.get_by_text("Version 1 is worse than version 2.")).to_be_visible()
    assert figures() == answer("compare", against="houses@2")


def test_a_model_is_exported_imported_and_retrained(page, expect, locked, visit):
    def exported(**query):
        return locked.api.get("/models/houses@2/export", params=query).content

    visit("houses/2/export")
    choose(page, Database="postgres")
    sql = exported(format="sql", dialect="postgres")
    assert downloaded(page, "Download SQL") == ("houses-2.sql", sql)
    assert downloaded(page, "Download ONNX") == ("houses-2.onnx", exported(format="onnx"))
    name, content = downloaded(page, "Download JSON")

    follow(page, "Home")
    page.get_by_text("Import a model").click()
    give_file(page, name, content, "JSON export")
    labelled(page, "Name to give it").fill("copy")
    press(page, "Import")
    follow(page, "New data")
    give_file(page, "half.csv", HOUSES[:150].to_csv(index=False).encode())
    press(page, "Retrain")
    choose(page, Make_it_live="true")
    press(page, "Retrain on it")
    expect(page.get_by_text("Version 2 is live")).to_be_visible()
    retrained = ok(locked.api.get("/models/copy"))
    assert (retrained["rows"]["used"], retrained["settings"]["features"]) == (150, ["garden"])


def test_a_threshold_is_revised(page, expect, locked, visit):
    asked = {"type": "naive_bayes", "target": "sold_fast", "features": ["price"]}
    locked.api.train("fast", dataset=locked.dataset, **asked)
    visit("fast/1/versions")
    labelled(page, "Threshold").fill("0.3")
    press(page, "Add a version with this cut")
    expect(page.get_by_text("Version 2 is not live")).to_be_visible()
    assert ok(locked.api.get("/models/fast@2"))["settings"]["threshold"] == 0.3


def test_every_page_names_the_live_version_and_a_new_one_is_compared(page, expect, locked, visit):
    visit("houses/2/verdict")
    heading = page.locator(".heading")
    expect(page.get_by_text("Version 2 is worse than the live version 1.")).to_be_visible()
    page.set_viewport_size({"width": 340, "height": 700})
    tabs = page.get_by_role("navigation", name="This model").get_by_role("link")
    for tab in reversed(tabs.all_text_contents()):
        follow(page, tab)
        expect(page.locator("[aria-current=page]")).to_have_text(tab)
        expect(heading).to_contain_text("Version 2 is not live · Version 1 is live")
        expect(page.locator(".waiting")).to_have_count(0)
        assert fits_the_screen(page), tab

    press(page, "Promote: version 2")
    expect(page.get_by_role("dialog")).to_contain_text("is worse than")
    confirm(page, "Promote")
    expect(heading).to_contain_text("Version 2 is live")
    expect(page.get_by_text("Version 2 is worse than the formerly live version 1.")).to_be_visible()

    ok(locked.api.put("/models/houses/aliases/live", json={"version": 1}))
    page.evaluate("dispatchEvent(new Event('focus'))")
    expect(heading).to_contain_text("Version 1 is live")


def letters_on_each_page(pdf):
    streams = re.findall(rb"/FlateDecode[^>]*>> stream\n(.*?)\nendstream", pdf, re.DOTALL)
    shown = (re.findall(rb"<([0-9A-F]+)> Tj", zlib.decompress(stream)) for stream in streams)
    return [sum(map(len, texts)) // 4 for texts in shown if texts]


def test_the_report_is_printed_whole_from_its_tab(page, expect, locked, visit):
    visit("houses/1/report")
    expect(page.frame_locator("iframe").get_by_role("heading", level=1)).to_be_visible()
    from_the_tab = letters_on_each_page(page.pdf(format="A4"))
    page.goto("about:blank")
    page.set_content(locked.api.get("/models/houses@1/report").text)
    alone = letters_on_each_page(page.pdf(format="A4"))
    assert len(alone) > 2 and from_the_tab == alone
