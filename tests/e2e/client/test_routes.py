"""The client reaches all of the API, and its types are the API's."""

import pickle
import re
from html.parser import HTMLParser
from typing import get_type_hints, is_typeddict

import httpx
import numpy as np
import pandas as pd
import polars as pl
import pytest
from pytest import approx

import lineal
from lineal import answers, options
from tests.e2e.harness import ok
from tests.e2e.tables import endless_training

pytestmark = pytest.mark.filterwarnings("ignore::lineal.LinealWarning")


@pytest.fixture(scope="module")
def document(api):
    return ok(api.get("/openapi.json"))


def code_of(function, *arguments, **settings):
    with pytest.raises(lineal.LinealError) as refused:
        function(*arguments, **settings)
    return refused.value.code


def tour(client, name, endless, folder):
    """Calls every route once, and looks at what each gives."""
    x = np.arange(80)
    frame = pd.DataFrame({"x": x, "late": (x >= 40) != (x % 10 == 0)})
    frame.index = pd.Index([f"a/{at}&b=+#" for at in x], name="loan")
    data = client.upload(frame, name="loans")
    assert client.dataset(data.id).name == "loans"
    assert data.id in [each.id for each in client.datasets()]
    assert data.profile("late")["columns"][0]["mean"] == approx(39.5)
    assert data.read(3)["x"].tolist() == [0, 1, 2]
    assert client.query("SELECT sum(x) AS s FROM t", {"t": data.id}) == [{"s": 3160}]
    assert client.derive("FROM t WHERE x < 7", {"t": data}).rows == 7

    first = client.train(name, data, target="late", type="logistic", lambda_=np.float64(0.01))
    live = client.model(name)
    assert (first.ref, live.describe()["settings"]["lambda"]) == (f"{name}@1", 0.01)
    assert live.standing == live.versions()[0]["standing"]
    assert name in [each["name"] for each in client.models()]
    assert live.metrics()["train"]["rows"] == live.evaluate(frame)["rows"] == 80
    assert live.diagnostics()["importance"] == {"x": approx(1)}
    assert live.effects()["effects"][0]["columns"] == ["x"]
    assert "<svg" in live.plots() and "<svg" in live.report()
    assert live.drift(frame + 1000)["verdict"] == "fail"
    assert live.predict_to(folder / "out.parquet", frame, keep=["loan"]) == 80
    assert pl.read_parquet(folder / "out.parquet")["loan"].to_list() == [*frame.index]

    assert live.log.start("loan", days=2) == live.log.settings()
    live.predict(frame)
    assert [each["inputs"] for each in live.log.predictions("a/7&b=+#")] == [{"x": 7}]
    assert live.log.add_outcomes(frame[:50])["matched"] == live.monitor()["outcomes"] == 50
    assert "<html" in live.monitor_plots("day")
    assert live.log.to_dataset().rows == 50
    live.log.erase()

    with pytest.warns(lineal.LinealWarning, match=f"{name}@2 did not go live"):
        second = live.retrain(frame, promote="if_better")
    assert second.compare(first, frame)["verdict"] == "same"
    assert first.revise(0.9).promote("staging")["version"] == 3
    assert client.import_model(name, first.export(), promote=True).version == live.version == 4
    assert [move["to_version"] for move in live.history()] == [4, 1]
    live.delete_alias("staging")
    assert code_of(client.model, f"{name}@staging") == "version_not_found"

    tensors = {"inputs": [{"name": "x", "datatype": "FP64", "shape": [1], "data": [79]}]}
    for ref in (name, first.ref):
        assert client.v2.metadata(ref)["name"] == name and client.v2.ready(ref)["ready"]
        assert client.v2.infer(ref, tensors)["outputs"][0]["data"] == [True]
    assert client.v2.health("live")["live"] and client.v2.health()["ready"]
    assert client.v2.metadata()["version"] == client.mlflow.probe(name, "version")
    assert client.mlflow.probe(name, "health") == client.mlflow.probe(name)
    assert client.mlflow.invoke(name, {"instances": [{"x": 0}]})["predictions"] == [False]
    assert client.ready()["workers"] and client.live()["status"] and name in client.prometheus()

    job = client.submit(name, endless.pop("dataset"), **endless)
    assert code_of(job.wait, 0.05) == "job_unfinished"
    client.job(job.id).cancel()
    assert code_of(job.wait) == "cancelled"
    assert [each.id for each in client.jobs(name, "cancelled")] == [job.id]
    job.delete()
    data.delete()
    live.delete()
    assert code_of(client.model, name) == "model_not_found"


def test_every_route_is_covered(client, api, document, name, tmp_path, monkeypatch):
    endless, called, send = endless_training(api), set(), httpx.Client.send

    def noting(self, request, **options):
        response = send(self, request, **options)
        if response.is_success:
            called.add(f"{request.method} {request.url.path}")
        return response

    monkeypatch.setattr(httpx.Client, "send", noting)
    tour(client, name, endless, tmp_path)
    routes = [f"{how.upper()} {path}" for path, ways in document["paths"].items() for how in ways]
    patterns = {route: re.compile(re.sub(r"{\w+}", "[^/]+", route)) for route in routes}
    assert [route for route, each in patterns.items() if not any(map(each.fullmatch, called))] == []


def test_the_types_have_the_apis_fields(document):
    schemas = document["components"]["schemas"]
    for name, shape in vars(answers).items():
        if is_typeddict(shape) and not name.startswith("_"):
            assert get_type_hints(shape).keys() == schemas[name]["properties"].keys(), name
    settings = {name.rstrip("_") for name in get_type_hints(options.Settings)}
    assert settings == schemas["TrainRequest"]["properties"].keys() - {"rows", "dataset"}


def test_a_frame_that_is_trained_on_leaves_nothing_behind(client, sales, name):
    def stored():
        return [each for each in client.datasets() if each.name == name]

    assert code_of(client.train, name, sales, target="prise") == "unknown_column"
    descent = {"type": "linear", "solver": "batch", "learning_rate": 1000}
    with pytest.raises(lineal.LinealError, match="learning_rate") as failed:
        client.train(name, sales, target="price", **descent)
    assert stored() == []
    copy = pickle.loads(pickle.dumps(failed.value))
    assert (copy.code, copy.detail) == ("diverged", failed.value.detail)

    model = client.train(name, sales, target="price", type="linear")
    assert [each.id for each in stored()] == [model.describe()["dataset"]]
    client.model(name).delete()
    assert stored() == []


def test_a_job_that_is_waited_for_gives_its_models_warnings_once(client, sales, name):
    job = client.submit(name, sales.assign(**{"\x1b[2J": 1}), target="price", type="linear")
    with pytest.warns(lineal.LinealWarning) as caught:
        assert job.wait() == job.wait() == f"{name}@1"
    said = [str(each.message) for each in caught if "never varies" in str(each.message)]
    assert said == ["'\\u001b[2J' never varies, and was left out."]
    client.model(name).delete()
    assert client.job(job.id).wait() == f"{name}@1"


def test_a_refusal_is_safe_to_print_and_says_where_an_option_goes(client, name):
    rows = [{"\x1b[2J": day, "y": 1} for day in ("04/03/2024", "05/06/2024")]
    with pytest.raises(lineal.LinealError, match=r"u001b.*`date_order`.*Give that to `upload`"):
        client.train(name, rows, target="y")


def test_starting_a_log_again_keeps_what_is_not_given(prices):
    prices.log.start("id", days=400)
    try:
        assert prices.log.start("id")["days"] == 400
        assert prices.log.start(days=500)["key"] == "id"
    finally:
        prices.log.erase()


def test_a_model_can_be_sent_to_another_process(prices):
    copy = pickle.loads(pickle.dumps(prices))
    assert copy.predict([{"size": 1, "side": "north"}]) == [{"value": approx(12)}]


def test_a_name_cannot_reach_another_route(client, prices):
    for ref in (f"{prices.name}/logging", "..", ""):
        assert code_of(client.model, ref) == "invalid_name"
    for ref in (f"{prices.name}?a", f"{prices.name}#", f"{prices.name}%2Fping"):
        assert code_of(client.model, ref) == "model_not_found"


class Markup(HTMLParser):
    """The tags and the text of a page, and of the pages in its frames."""

    def __init__(self, page):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        inner = Markup(dict(attributes).get("srcdoc", ""))
        self.tags |= {tag, *inner.tags}
        self.text += inner.text

    def handle_data(self, data):
        self.text += data


def test_a_notebook_shows_the_standing_and_plots_with_text_as_text(client, sales, name):
    column, target = '"><marquee>size', "<blink>price&amp;"
    frame = sales.rename(columns={"size": column, "price": target})
    model = client.train(name, frame, target=target, type="ridge")
    shown = Markup(model._repr_html_())
    assert "svg" in shown.tags and not shown.tags & {"marquee", "blink", "script"}
    assert all(text in shown.text for text in (column, target, *model.standing.values()))
