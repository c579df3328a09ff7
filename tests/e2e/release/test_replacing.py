import numpy as np
import pytest
from sklearn.metrics import log_loss, recall_score

from tests.e2e.harness import HOUSES, ok, problem
from tests.e2e.release.loans import as_csv, loans, retrain, train


@pytest.fixture(scope="module")
def pair(api):
    """Version 1 knows only the debt, and version 2 every input."""
    train(api, "pair", features=["debt"])
    train(api, "pair")
    return "pair"


def chances(api, ref, rows):
    return np.array([p["probabilities"]["true"] for p in api.predict(ref, *rows)["predictions"]])


def compare(api, ref, against, rows):
    return ok(api.post(f"/models/{ref}/compare", json={"against": against, "rows": rows}))


def test_an_evaluation_has_means_a_verdict_and_segments(api, pair):
    rows = [row | {"branch": at % 2} for at, row in enumerate(loans(900, 20))]
    said, actual = chances(api, "pair@2", rows), np.array([row["default"] for row in rows])
    path = "/models/pair@2/evaluate"
    found = ok(api.post(path, params={"by": "branch"}, json={"rows": rows}))
    assert found["verdict"] == "good"
    assert (found["mean_prediction"], found["mean_outcome"]) == pytest.approx(
        (said.mean(), actual.mean())
    )
    for segment in found["segments"]:
        own = slice(segment["value"], None, 2)
        assert segment["log_loss"] == pytest.approx(log_loss(actual[own], said[own]))
    by_region = api.post(
        path, params={"by": "Region"}, content=as_csv(rows), headers={"Content-Type": "text/csv"}
    )
    assert {segment["value"] for segment in ok(by_region)["segments"]} == {"north", "south", "west"}
    assert ok(api.post(path, json={"rows": loans(900, 21, shift=-1.5)}))["verdict"] == "worse"
    problem(api.post(path, params={"by": "nothing"}, json={"rows": rows}), 422, "unknown_column")
    problem(api.post(path, params={"by": "loan"}, json={"rows": rows}), 413, "too_many_segments")


def test_a_comparison_pairs_the_errors(api, pair):
    rows = loans(600, 22)
    actual = [row["default"] for row in rows]
    found = compare(api, "pair@2", "pair@1", rows)
    scores = [log_loss(actual, chances(api, ref, rows)) for ref in ("pair@2", "pair@1")]
    assert [found["score"], found["against_score"]] == pytest.approx(scores)
    assert (found["metric"], found["verdict"], found["warnings"]) == ("log_loss", "better", [])
    assert compare(api, "pair", "pair@1", rows)["verdict"] == "same"
    as_file = api.post(
        "/models/pair@1/compare?against=pair@2",
        content=as_csv(rows),
        headers={"Content-Type": "text/csv"},
    )
    assert ok(as_file)["verdict"] == "worse"
    problem(api.post("/models/pair/compare", json={"rows": rows}), 422, "invalid_request")


def test_a_comparison_says_what_it_did_with_training_rows(api, pair, credit):
    old, new = loans(1_500, 0), loans(300, 23)
    mixed, fresh = (compare(api, "pair@2", "pair@1", rows) for rows in (old[:400] + new, new))
    assert (mixed["rows"], mixed["score"]) == (300, pytest.approx(fresh["score"]))
    assert {warning["code"] for warning in mixed["warnings"]} == {"training_rows_left_out"}
    seen = compare(api, "pair@2", "pair@1", old[::-1])
    assert {warning["code"] for warning in seen["warnings"]} == {"training_rows_used"}
    [warning] = compare(api, credit, "pair@1", new)["warnings"]
    assert warning["code"] == "training_rows_unknown"


def test_only_a_better_challenger_goes_live(api, name):
    assert train(api, name, features=["debt"], promote="if_better")["live"]
    same = retrain(api, name, rows=loans(1_500, 0), promote="if_better")
    assert not same["live"] and same["held_back"] == same["comparison"]["reason"]
    better = train(api, name, promote="if_better")
    assert better["live"] and better["held_back"] is None
    leaky = [row | {"written_off": row["default"]} for row in loans(500, 2)]
    assert (
        "'written_off'"
        in train(api, name, leaky, promote="if_better", **{"lambda": 0.01})["held_back"]
    )
    blind = train(api, name, promote="if_better", validation={"holdout": 0})
    assert not blind["live"] and "held out no rows" in blind["held_back"]
    rows = [{"debt": row["debt"], "default": row["default"]} for row in loans(300, 1)]
    narrow = train(api, name, rows, exclude=[], promote="if_better")
    assert not narrow["live"] and "cannot be scored" in narrow["held_back"]


def test_retraining_keeps_the_marks_of_missing_values(api, name):
    content = b"x,y\n1,2\n2,4\n3,6\n4,8\n5,-200\n-200,5\n"
    api.train(name, type="linear", target="y", dataset=api.upload(content, missing=-200)["id"])
    retrain(api, name, dataset=api.upload(content)["id"])
    assert [api.value(f"{name}@2", {"x": x}) for x in (3.5, -200)] == pytest.approx([7, 5])


def test_retraining_chooses_again_what_was_left_open(api, name):
    job = train(api, name, threshold={"beta": 2})
    ok(api.delete(f"/jobs/{job['id']}"), 204)
    rows = loans(1_000, 24, shift=-1)
    retrain(api, name, rows=rows)
    train(api, name, rows, threshold={"beta": 2})
    first, again, direct = (ok(api.get(f"/models/{name}@{n}"))["settings"] for n in (1, 2, 3))
    assert again == direct and again["threshold"] != first["threshold"]
    problem(api.post(f"/models/{name}/retrain", json={"rows": rows, "lambda": 1}), 422)


def test_a_revision_moves_the_cut_and_nothing_else(api, credit):
    path, rows = f"/models/{credit}/revise", loans(3_000, 25)
    response = api.post(path, json={"threshold": {"recall": 0.9}})
    assert ok(response, 201) == {"model": credit, "version": 2, "live": False}
    assert response.headers["location"] == f"/models/{credit}@2"
    assert (chances(api, credit, rows) == chances(api, f"{credit}@2", rows)).all()
    assert 0.9 <= ok(api.get(f"/models/{credit}@2/metrics"))["validation"]["recall"] < 0.905
    said = [each["value"] for each in api.predict(f"{credit}@2", *rows)["predictions"]]
    assert recall_score([row["default"] for row in rows], said) == pytest.approx(0.9, abs=0.04)
    assert ok(api.post(path, json={"threshold": 0.2, "promote": True}), 201)["live"]
    assert api.predict(credit, rows[0])["threshold"] == 0.2
    refusal = problem(api.post(path, json={"threshold": {"recall": 0.5, "beta": 1}}), 422)
    assert "exactly one of" in refusal["detail"] and "[" not in refusal["detail"]


def with_classes(names):
    return [row | {"default": names[at % len(names)]} for at, row in enumerate(loans(60, 26))]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"type": "linear", "target": "income"}, "predicts 'income', not 'default'"),
        ({"type": "linear"}, "is a regression"),
        ({"type": "auto", "lambda": None, "rows": with_classes([0.5, 1.5, 2.25, 7])}, "regression"),
        ({"rows": with_classes(["true", "false", "late"])}, "adds 'late'"),
    ],
)
def test_an_alias_moves_to_another_kind_of_answer_only_by_force(api, credit, change, words):
    request = {"type": "logistic", "target": "default", "rows": loans(60, 26)}
    request |= {"exclude": ["loan"], "validation": {"holdout": 0}} | change
    for promote in (True, "if_better"):
        response = api.post(f"/models/{credit}/train", json=request | {"promote": promote})
        assert words in problem(response, 409, "incompatible")["detail"]
    assert ok(api.get("/jobs", params={"model": credit}))["items"] == []
    api.train(credit, **request)
    live, export = f"/models/{credit}/aliases/live", ok(api.get(f"/models/{credit}@2/export"))
    problem(api.put(live, json={"version": 2}), 409, "incompatible")
    problem(api.post(f"/models/{credit}/import?promote=true", json=export), 409, "incompatible")
    problem(api.post(f"/models/{credit}@2/compare", json={"against": credit, "rows": HOUSES}), 409)
    ok(api.put(f"/models/{credit}/aliases/trial", json={"version": 2}))
    rival = api.train(credit, **request | {"validation": {}}, promote="if_better", force=True)
    assert not rival["live"] and words in rival["held_back"]
    assert api.train(credit, **request, promote=True, force=True)["live"]
    ok(api.put(live, json={"version": 1, "force": True}))


def test_a_job_is_held_back_if_another_target_went_live_while_it_waited(deployment, export):
    api = deployment.serve("--no-worker").api
    job = api.submit("m", type="linear", target="price", rows=HOUSES, promote=True)
    ok(api.post("/models/m/import", json=export), 201)
    deployment.worker()
    job = api.job(job, wait=60)
    assert (job["version"], job["live"]) == (2, False) and "'price'" in job["held_back"]


def test_an_alias_remembers_its_moves_for_as_long_as_its_model_lasts(api, credit):
    def history(alias, **query):
        return ok(api.get(f"/models/{credit}/aliases/{alias}/history", params=query))

    def moves(page):
        return [(move["from_version"], move["to_version"]) for move in page["items"]]

    export = ok(api.get(f"/models/{credit}/export"))
    ok(api.post(f"/models/{credit}/revise", json={"threshold": 0.2, "promote": True}), 201)
    for alias, version in (("live", 1), ("live", 1), ("trial", 2)):
        ok(api.put(f"/models/{credit}/aliases/{alias}", json={"version": version}))
    ok(api.delete(f"/models/{credit}/aliases/trial"), 204)
    ok(api.delete(f"/models/{credit}@2"), 204)
    assert moves(history("trial")) == [(2, None), (None, 2)]
    first = history("live", limit=2)
    assert moves(first) + moves(history("live", cursor=first["next"])) == [
        (2, 1),
        (1, 2),
        (None, 1),
    ]
    ok(api.delete(f"/models/{credit}"), 204)
    ok(api.post(f"/models/{credit}/import", json=export), 201)
    assert moves(history("live")) == [(None, 3)]
    problem(api.get(f"/models/{credit}/aliases/trial/history"), 404, "alias_not_found")
