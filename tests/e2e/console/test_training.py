"""The training form: alerts, settings, drafts and names."""

import json
from pathlib import Path

import pytest
from pydantic import ValidationError

from core.settings import _SOLVERS_THAT_TAKE, _TYPES_THAT_TAKE, Settings
from tests.e2e.console.steps import HOUSES_CSV, choose, follow, give_file, labelled, press
from tests.e2e.harness import ok

STATIC = Path(__file__).parents[3] / "app" / "console" / "static"


@pytest.fixture(scope="module")
def houses(server):
    return server.api.upload(HOUSES_CSV, name="houses.csv")


def open_form(page, server, dataset, target="price"):
    page.goto(f"{server.url}/#/datasets/{dataset['id']}/train?target={target}")
    page.get_by_role("link", name=dataset["name"], exact=True).wait_for()


def request_in(page):
    return json.loads(labelled(page, "Request").input_value())


def test_each_column_shows_its_alerts(page, expect, server):
    marks = [row * 37 % 100 for row in range(200)]
    lines = [f"{x},{'ABCD'[x // 25]},{-200 if x % 9 == 0 else 30 + x % 13}" for x in marks]
    dataset = server.api.upload("\n".join(["mark,<b>grade</b>,level", *lines]))
    open_form(page, server, dataset, "mark")
    grade, level = (page.get_by_role("checkbox", name=name) for name in ("<b>grade</b>", "level"))
    expect(grade).to_have_accessible_description("likely leak")
    expect(level).to_have_accessible_description("may hide missing values")

    press(page, "Leave out the likely leaks")
    expect(grade).not_to_be_checked()
    page.get_by_text("may hide missing values").click()
    press(page, "Use this setting")
    asked = request_in(page)
    assert (asked["exclude"], asked["columns"]) == (
        ["<b>grade</b>"],
        {"level": {"missing": [-200]}},
    )
    choose(page, Column_to_predict="level")
    expect(grade).to_have_accessible_description("")


def test_zomato_shows_its_leaks(page, expect, server, shared_data):
    dataset = server.api.upload((shared_data / "zomato.csv").read_bytes())
    open_form(page, server, dataset, "Aggregate rating")
    expect(page.locator(".note.bad")).to_contain_text("Rating color and Rating text may give")


def test_a_logged_target_is_trained_by_gradient_descent(page, expect, server, houses, name):
    open_form(page, server, houses)
    choose(page, Method="ridge", Scale_of_the_target="log", Solver="batch")
    expect(labelled(page, "Batch size")).to_be_hidden()
    labelled(page, "Penalty (lambda)").press_sequentially("0.01")
    labelled(page, "Most epochs").fill("900")
    page.get_by_text("Validation and weights").click()
    labelled(page, "Folds").fill("3")
    labelled(page, "Share to hold out").fill("0.3")
    labelled(page, "Model name").fill(name)
    press(page, "Train")
    page.wait_for_url("**/verdict")
    used = ok(server.api.get(f"/models/{name}"))["settings"]
    assert (used["solver"], used["lambda"], used["max_epochs"]) == ("batch", 0.01, 900)
    assert (used["columns"]["price"], used["validation"]) == (
        {"transform": "log"},
        {"holdout": 0.3},
    )


def test_settings_outlast_a_change_of_method_or_target_and_leaving(page, expect, server, houses):
    open_form(page, server, houses)
    choose(page, Method="ridge", Scale_of_the_target="log", Solver="mini_batch")
    labelled(page, "Penalty (lambda)").fill("0.5")
    labelled(page, "Batch size").fill("16")
    page.get_by_role("checkbox", name="garden").uncheck()
    labelled(page, "Model name").fill("kept")
    whole = request_in(page)

    choose(page, Method="lasso")
    assert request_in(page) == whole | {"type": "lasso"}
    choose(page, Column_to_predict="sold_fast", Method="naive_bayes", Threshold_by="recall")
    labelled(page, "Threshold").fill("0.8")
    assert request_in(page) == {
        "type": "naive_bayes",
        "target": "sold_fast",
        "dataset": houses["id"],
        "exclude": ["garden"],
        "threshold": {"recall": 0.8},
    }

    follow(page, "Home")
    page.get_by_text("Start with a table").wait_for()
    page.go_back()
    page.reload()
    aside = page.get_by_text("Set aside until they apply again")
    for setting in ('transform "log" for price', "lambda 0.5", "batch_size 16"):
        expect(aside).to_contain_text(setting)
    expect(labelled(page, "Model name")).to_have_value("kept")
    choose(page, Method="ridge", Column_to_predict="price")
    assert request_in(page) == whole
    press(page, "Start afresh")
    expect(labelled(page, "Method")).to_have_value("auto")


def test_the_form_sends_a_setting_only_where_training_takes_it():
    scope = json.loads((STATIC / "training" / "scope.json").read_text())
    types = json.loads((STATIC / "words.json").read_text())["types"]
    assert {*scope["types"]} == {name.rstrip("_") for name in _TYPES_THAT_TAKE}
    assert {*scope["solvers"]} == {*_SOLVERS_THAT_TAKE}
    examples = {
        **dict.fromkeys(["pairs", "lambda", "smoothing", "max_epochs", "batch_size"], 1),
        **dict.fromkeys(["l1_ratio", "threshold", "learning_rate", "tolerance"], 0.5),
        **dict.fromkeys(["exposure", "positive"], "x"),
        **dict.fromkeys(["standardize", "intercept"], True),
        "interactions": [],
        "family": "gamma",
        "lambda_rule": "best",
        "power": 1.5,
        "solver": "batch",
        "class_weight": "balanced",
        "task": "regression",
    }

    def takes(setting, **request):
        if (setting, request["type"]) == ("power", "additive"):
            request["family"] = "tweedie"
        try:
            return bool(Settings(target="y", **request, **{setting: examples[setting]}))
        except ValidationError:
            return False

    for setting, listed in scope["types"].items():
        assert {kind for kind in types if takes(setting, type=kind)} == {*listed}, setting
    solvers = ("auto", "batch", "stochastic", "mini_batch")
    for setting, listed in scope["solvers"].items():
        assert {it for it in solvers if takes(setting, type="ridge", solver=it)} == {*listed}


def test_names_are_distinct_and_one_that_is_taken_is_pointed_out(
    page, expect, server, houses, name
):
    open_form(page, server, houses)
    labelled(page, "Model name").fill(name)
    server.api.train_houses(name)  # As from another tab.
    press(page, "Train")
    expect(page.get_by_role("alert")).to_contain_text("has just been taken")
    open_form(page, server, houses, "size")
    expect(labelled(page, "Model name")).not_to_have_value(name)

    offered = []
    for file in ("売上2024.csv", "顧客2024.csv", "Продажи.csv", "Café Noir.csv", f"{name}.csv"):
        open_form(page, server, server.api.upload("x,y\n1,2\n3,5\n", name=file), "y")
        offered.append(labelled(page, "Model name").input_value())
        assert labelled(page, "Model name").evaluate("input => input.checkValidity()")
    assert len({*offered}) == 5 and offered[3:] == ["cafe-noir", f"{name}-2"]

    notice = page.get_by_text("is taken by")
    expect(notice).to_have_count(0)
    labelled(page, "Model name").fill(name)
    expect(notice).to_contain_text("predicts price, not y. This adds a version to it")


def test_settings_whose_dataset_is_deleted_go_to_another(page, expect, server, name, refusals):
    refusals.append(404)
    api, gone = server.api, server.api.upload(HOUSES_CSV)["id"]
    asked = {"type": "ridge", "target": "price", "lambda": 0.25, "features": ["size", "garden"]}
    api.train(name, dataset=gone, **asked)
    ok(api.delete(f"/datasets/{gone}"), 204)
    page.goto(f"{server.url}/#/models/{name}/1/verdict")
    follow(page, "Train again")
    expect(page.get_by_text("has been deleted")).to_be_visible()
    give_file(page, "next.csv", HOUSES_CSV.replace("garden", "yard").encode())
    follow(page, "Go on to the settings")
    expect(page.get_by_text("This dataset lacks garden")).to_be_visible()
    press(page, "Train")
    page.wait_for_url("**/2/verdict")
    used = ok(api.get(f"/models/{name}@2"))["settings"]
    assert (used["lambda"], used["features"]) == (0.25, ["size"])
