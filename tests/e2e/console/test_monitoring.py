from tests.e2e.console.steps import confirm, fits_the_screen, follow, give_file, labelled, press
from tests.e2e.harness import ok
from tests.e2e.release.loans import as_csv, loans, train


def test_a_model_is_watched_from_the_first_prediction_to_its_decay(page, expect, server, name):
    train(server.api, name)
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto(f"{server.url}/#/models/{name}/live/monitor")
    labelled(page, "Key").fill("loan")
    press(page, "Start logging")
    plots = page.frame_locator("iframe")
    expect(plots.get_by_role("heading", name="Cannot tell yet")).to_be_visible()

    follow(page, "Try it")
    expect(page.get_by_text("This model has a log")).to_be_visible()
    assert ok(server.api.get(f"/models/{name}/predictions"))["items"] == []
    page.go_back()

    rows = loans(600, 1, shift=2)
    rows[0]["region"] = "<b>east</b>"
    server.api.predict(name, *rows)
    give_file(page, "outcomes.csv", as_csv(rows).encode())
    press(page, "Add")
    expect(plots.get_by_role("heading", name="Worse than in validation")).to_be_visible()
    expect(plots.get_by_role("img", name="Calibration")).to_be_visible()

    labelled(page, "loan").fill(rows[0]["loan"])
    press(page, "Find")
    expect(page.get_by_role("cell", name="<b>east</b>")).to_be_visible()
    assert fits_the_screen(page)

    press(page, "Save the rows with outcomes as a dataset")
    expect(page.get_by_text("600 rows · ")).to_be_visible()
    page.go_back()
    press(page, "Stop logging")
    confirm(page, "Delete")
    expect(page.get_by_text("Predictions are not being kept")).to_be_visible()


def test_promoting_another_target_is_asked_about_twice(page, expect, server, name, refusals):
    refusals.append(409)
    server.api.train_houses(name)
    server.api.train_houses(name, target="size")
    page.goto(f"{server.url}/#/models/{name}/live/versions")
    press(page, "Promote: version 2")
    confirm(page, "Promote")
    expect(page.get_by_role("dialog")).to_contain_text("predicts 'size', not 'price'")
    assert ok(server.api.get(f"/models/{name}"))["version"] == 1
    confirm(page, "Force it")
    expect(page.get_by_role("button", name="Roll back: version 1")).to_be_visible()
    assert ok(server.api.get(f"/models/{name}"))["version"] == 2
