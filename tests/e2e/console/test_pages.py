"""Each page's own decisions and refusals."""

import json

from tests.e2e.console.steps import HOUSES_CSV, confirm, drop, enter_key, follow, labelled, press
from tests.e2e.harness import ok


def open_training(page, server, table, target):
    dataset = server.api.upload(table)
    page.goto(f"{server.url}/#/datasets/{dataset['id']}/train?target={target}")
    page.get_by_text("Edit the full request").click()
    return dataset


def test_an_ambiguous_file_is_read_again_with_an_override(page, expect, server, refusals):
    refusals.append(422)
    page.goto(f"{server.url}/#/")
    drop(page, "days.csv", "day,sales\n01/02/2024,3\n03/04/2024,5\n")
    expect(page.get_by_role("alert")).to_contain_text("day first or month first")
    expect(labelled(page, "Dates")).to_be_focused()
    labelled(page, "Dates").select_option("dmy")
    press(page, "Read days.csv again")
    expect(page.get_by_role("cell", name="2024-04-03")).to_be_visible()


def test_only_a_key_with_full_access_opens_it(page, expect, deployment, refusals):
    refusals += [401, 403]
    page.goto(deployment.serve("--no-worker", api_keys="full", predict_keys="limited").url)
    for key, reason in [("wröng ✓", "does not know that key"), ("limited", "predictions only")]:
        enter_key(page, key)
        expect(page.get_by_role("alert")).to_contain_text(reason)
    enter_key(page, "full")
    expect(page.get_by_role("heading", name="Datasets")).to_be_visible()
    press(page, "Forget key")
    page.reload()
    expect(labelled(page, "API key")).to_be_focused()


def test_the_controls_and_the_editor_show_one_request(page, expect, server, name, refusals):
    refusals.append(422)
    dataset = open_training(page, server, HOUSES_CSV, "price")
    labelled(page, "Model name").fill(name)
    editor = labelled(page, "Request")
    request = {"type": "ridge", "target": "size", "dataset": dataset["id"], "alpha": 1}

    editor.fill('{"type": ')
    expect(labelled(page, "Method")).to_be_disabled()
    editor.fill(json.dumps(request))
    expect(labelled(page, "Column to predict")).to_have_value("size")
    page.get_by_role("checkbox", name="garden").uncheck()
    assert json.loads(editor.input_value()) == request | {"exclude": ["garden"]}
    press(page, "Train")
    expect(page.get_by_role("alert")).to_contain_text("Did you mean 'lambda'?")


def test_a_cancelled_job_leads_back_to_its_settings(page, expect, deployment):
    server = deployment.serve("--no-worker")
    open_training(page, server, HOUSES_CSV, "price")
    labelled(page, "Method").select_option("lasso")
    press(page, "Train")
    expect(page.get_by_role("progressbar")).to_be_visible()
    page.reload()
    press(page, "Cancel")
    follow(page, "Back to the settings")
    expect(labelled(page, "Method")).to_have_value("lasso")
    assert [job["status"] for job in ok(server.api.get("/jobs"))["items"]] == ["cancelled"]


def test_a_failed_job_says_why(page, expect, server, name):
    dataset = server.api.upload(HOUSES_CSV)["id"]
    steep = {"type": "linear", "solver": "batch", "learning_rate": 100}
    job = server.api.submit(name, dataset=dataset, target="price", **steep)
    page.goto(f"{server.url}/#/jobs/{job['id']}")
    expect(page.get_by_role("alert")).to_contain_text("learning_rate")
    press(page, "Delete this job")
    confirm(page, "Delete")
    page.wait_for_url("**/#/")
    assert ok(server.api.get("/jobs", params={"model": name}))["items"] == []


def test_a_leak_is_not_called_good_and_its_advice_can_be_followed(page, expect, server, name):
    rows = [{"x": i % 11, "y": (y := i % 11 * 3 + i * 7 % 5), "copy": 2 * y} for i in range(100)]
    server.api.train(name, type="ridge", target="y", rows=rows)
    page.goto(f"{server.url}/#/models/{name}/live/verdict")
    expect(page.get_by_role("heading", name="failed check")).to_be_visible()
    reason = ok(server.api.get(f"/models/{name}"))["standing"]["reason"]
    expect(page.locator(".verdict.bad h2")).to_have_text(reason)
    leak = page.get_by_role("listitem").filter(has_text="Is the answer kept out")
    leak.get_by_role("link", name="Train with this advice").click()
    press(page, "Train")
    expect(page.get_by_text("Version 2 is not live")).to_be_visible()
    assert ok(server.api.get(f"/models/{name}@2"))["inputs"] == [{"name": "x", "type": "number"}]


def test_an_unfinished_descent_fails_on_every_page(page, expect, server, name):
    api, descent = server.api, {"type": "linear", "solver": "batch", "max_epochs": 8}
    api.train(name, target="price", dataset=api.upload(HOUSES_CSV)["id"], **descent)
    reason = ok(api.get(f"/models/{name}"))["standing"]["reason"]
    low, high = ok(api.get(f"/models/{name}/metrics"))["headline"]["interval"]
    assert "unfinished" in reason
    page.goto(f"{server.url}/#/models/{name}/1/verdict")
    expect(page.locator(".verdict.bad h2")).to_have_text(reason)
    expect(page.get_by_text(f"95% interval {low:.3f} to {high:.3f}")).to_be_visible()
    expect(page.get_by_text("Held out: each of 5 folds in turn.")).to_be_visible()
    follow(page, "Versions")
    expect(page.locator(".versions .badge.bad")).to_have_text(reason)
    expect(page.locator(".versions")).to_contain_text(f"{low:.3f} to {high:.3f}")


def test_a_profile_loses_no_group(page, expect, server):
    shops = [shop for shop in range(60) for _ in range(5 if shop < 50 else 2)]
    lines = "".join(f"shop {shop},{shop + row % 2}\n" for row, shop in enumerate(shops))
    dataset = server.api.upload(f"shop,sales\n{lines}")["id"]
    page.goto(f"{server.url}/#/datasets/{dataset}?target=sales")
    card = page.locator(".card").filter(has_text="sales by shop")
    card.get_by_text("25 smaller groups").click()
    expect(card.get_by_role("listitem")).to_have_count(50)
    expect(card).to_contain_text("And 10 rarer groups, with 20 rows: 55 together.")


def test_versions_are_compared_promoted_and_rolled_back(page, expect, server, name):
    api = server.api
    request = {"type": "linear", "target": "price", "dataset": api.upload(HOUSES_CSV)["id"]}
    api.train(name, features=["garden"], **request)
    api.train(name, **request)
    page.goto(f"{server.url}/#/models/{name}/1/versions")

    def row(version):
        return page.get_by_role("listitem").filter(has_text=f"Version {version}")

    expect(row(1)).to_contain_text("Underfit")
    expect(row(2)).to_contain_text("Good fit")
    for verb, version in [("Promote", 2), ("Roll back", 1)]:
        row(version).get_by_role("button", name=verb).click()
        confirm(page, verb)
        expect(row(version).get_by_text("Live", exact=True)).to_be_visible()
        assert ok(api.get(f"/models/{name}"))["version"] == version


def test_a_stale_address_says_what_is_gone(page, expect, server, refusals):
    refusals.append(404)
    page.goto(f"{server.url}/#/models/no-such-model/1/verdict")
    expect(page.get_by_role("alert")).to_contain_text("no-such-model")


def test_a_direction_goes_only_to_a_method_that_takes_it(page, expect, server):
    open_training(page, server, HOUSES_CSV, "price")

    def columns():
        return json.loads(labelled(page, "Request").input_value()).get("columns")

    page.get_by_text("Hold a column to one direction").click()
    expect(labelled(page, "As price rises")).to_be_hidden()
    labelled(page, "As size rises").select_option("increasing")
    labelled(page, "Method").select_option("additive")
    assert columns() == {"size": {"monotone": "increasing"}}
    labelled(page, "Method").select_option("ridge")
    expect(labelled(page, "As size rises")).to_be_hidden()
    assert columns() is None
