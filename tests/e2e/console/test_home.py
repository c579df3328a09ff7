"""Finding and deleting what the service holds, and following its jobs."""

from tests.e2e.console.steps import HOUSES_CSV, confirm, follow, labelled, press
from tests.e2e.harness import ok, problem


def said(page, heading):
    return page.get_by_role("dialog").get_by_role("region", name=heading)


def test_a_dataset_is_found_on_any_page_of_the_list_and_deleted(page, expect, server, name):
    api = server.api
    wanted = api.upload(HOUSES_CSV, name=f"<i>Café</i> {name}")
    api.train(name, type="linear", target="price", dataset=wanted["id"])
    for number in range(12):
        api.upload("a,b\n1,2\n", name=f"later {number}")
    page.route(
        "**/datasets?*",
        lambda route: route.continue_(url=route.request.url.replace("limit=1000", "limit=10")),
    )
    page.goto(f"{server.url}/#/")
    found = page.locator(".card", has=labelled(page, "Search datasets")).get_by_role("listitem")
    for words, count in [(wanted["id"], 1), (wanted["id"][-9:], 0), (f"CAFE {name}", 1)]:
        labelled(page, "Search datasets").fill(words)
        expect(found).to_have_count(count)

    press(page, f"Delete: {wanted['name']}")
    expect(said(page, "What goes")).to_contain_text("300 rows")
    expect(said(page, "What stays")).to_contain_text(f"keep serving: {name}@1")
    page.keyboard.press("Enter")  # Cancel has the focus.
    expect(page.get_by_role("dialog")).to_have_count(0)
    ok(api.get(f"/datasets/{wanted['id']}"))

    press(page, f"Delete: {wanted['name']}")
    confirm(page, "Delete")
    expect(found).to_have_count(0)
    problem(api.get(f"/datasets/{wanted['id']}"), 404)
    assert api.versions(name) == [1]


def test_a_version_and_a_model_are_deleted_after_saying_what_goes(page, expect, server, name):
    api = server.api
    dataset = api.upload(HOUSES_CSV, name="sales.csv")["id"]
    for _ in range(3):
        api.train(name, type="linear", target="price", features=["size"], dataset=dataset)
    ok(api.put(f"/models/{name}/logging", json={"key": "id"}))

    page.goto(f"{server.url}/#/models/{name}/3/versions")
    labelled(page, "Alias").fill("staging")
    labelled(page, "Points at").select_option("2")
    press(page, "Set the alias")
    expect(page.get_by_role("button", name="Remove staging")).to_be_visible()
    expect(page.get_by_role("button", name="Delete: version")).to_have_count(1)
    press(page, "Delete: version 3")
    confirm(page, "Delete")
    page.wait_for_url(f"**/{name}/1/versions")
    assert api.versions(name) == [1, 2]

    follow(page, "Home")
    labelled(page, "Search models").fill(name)
    press(page, f"Delete: {name}")
    for part in ("2 versions: 1 and 2", "live and staging", "prediction log"):
        expect(said(page, "What goes")).to_contain_text(part)
    expect(said(page, "What stays")).to_contain_text("sales.csv")
    confirm(page, "Delete")
    expect(page.get_by_role("button", name=f"Delete: {name}")).to_have_count(0)
    problem(api.get(f"/models/{name}"), 404)
    ok(api.get(f"/datasets/{dataset}"))


def test_recent_jobs_are_shown_in_their_present_state(page, expect, deployment):
    server = deployment.serve("--no-worker")
    asked = {"type": "linear", "target": "price", "dataset": server.api.upload(HOUSES_CSV)["id"]}
    server.api.submit("steep", solver="batch", learning_rate=100, **asked)
    for name in ("sound", "unwanted"):
        server.api.submit(name, **asked)

    def job(name):
        return page.locator(".card", has_text="Recent jobs").locator("li", has_text=name)

    page.goto(f"{server.url}/#/")
    expect(job("steep")).to_contain_text("Queued")
    press(page, "Cancel: unwanted")
    expect(job("unwanted")).to_contain_text("Cancelled")
    deployment.start("worker")
    expect(job("steep")).to_contain_text("Failed")
    expect(job("sound")).to_contain_text("made version 1")
    expect(page.get_by_role("button", name="Delete: sound")).to_be_visible()
    job("steep").get_by_role("link").click()
    page.get_by_role("heading", name="Training steep").wait_for()
    follow(page, "Home")
    expect(job("steep")).to_contain_text("learning_rate")
