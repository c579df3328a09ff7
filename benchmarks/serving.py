"""Predictions over HTTP, with keys, validation, logs and meters on. Needs wrk and two cores."""

import io
import json
import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import httpx
import joblib
import lightgbm
import numpy as np
import pandas as pd
import psutil
from skl2onnx import to_onnx
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from benchmarks.customers import CATEGORIES, NUMBERS, customers, fickle_customers
from benchmarks.racing import line, race, take_turns
from tests.e2e.harness import LINEAL, Deployment, environment, eventually

KEY = "benchmark-key-0123456789"
AUTHORISED = {"Authorization": f"Bearer {KEY}"}
MLSERVER = os.environ.get("MLSERVER", ".tools/mlserver/bin/mlserver")
PARQUET = "application/vnd.apache.parquet"
TRAINING = pd.DataFrame(customers(5_000))
ROWS = TRAINING.drop(columns="left").to_dict("records")


class Server(NamedTuple):
    url: str
    process: psutil.Process
    start_seconds: float


def fitted_pipeline():
    encode = make_column_transformer((StandardScaler(), NUMBERS), (OneHotEncoder(), CATEGORIES))
    learner = LogisticRegression(C=1 / (2e-3 * len(TRAINING)), tol=1e-10)
    return make_pipeline(encode, learner).fit(TRAINING.drop(columns="left"), TRAINING.left)


@contextmanager
def lineal_with_a_model():
    with tempfile.TemporaryDirectory() as folder, Deployment(Path(folder)) as deployment:
        server = deployment.serve(api_keys=KEY)
        server.api.headers.update(AUTHORISED)
        rows = TRAINING.to_dict("records")
        server.api.train("churn", type="logistic", target="left", rows=rows, **{"lambda": 1e-3})
        yield deployment, server


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def started(command, port, path, body, env):
    """A server, once it has answered a first prediction."""
    url, start = f"http://127.0.0.1:{port}{path}", time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = psutil.Popen(command, env=env | {"ORT_DISABLE_TELEMETRY": "1"}, **quiet)

    def answers():
        with suppress(httpx.TransportError):
            return client.post(url, json=body).is_success

    try:
        with httpx.Client(headers=AUTHORISED) as client:
            eventually(answers)
        yield Server(url, process, time.perf_counter() - start)
    finally:
        for member in [*process.children(recursive=True), process]:
            with suppress(psutil.NoSuchProcess):
                member.kill()


def start_lineal(deployment):
    port, env = free_port(), environment(deployment.settings | {"api_keys": KEY})
    command = [LINEAL, "serve", "--no-worker", "--port", str(port)]
    return started(command, port, "/models/churn/predict", {"rows": ROWS[:1]}, env)


def start_peer(name, folder):
    port = free_port()
    command = [sys.executable, "-m", "uvicorn", "--factory", f"benchmarks.peers:{name}"]
    command += ["--host", "127.0.0.1", "--port", str(port), "--no-access-log", "--lifespan", "off"]
    return started(
        command, port, "/predict", {"rows": ROWS[:1]}, os.environ | {"PEER_FOLDER": str(folder)}
    )


def start_mlserver(folder):
    port = free_port()
    ports = {"http_port": port, "grpc_port": free_port(), "metrics_port": free_port()}
    settings = {"host": "127.0.0.1", "parallel_workers": 0, "debug": False, **ports}
    model = {"name": "churn", "implementation": "mlserver_sklearn.SKLearnModel"}
    (folder / "settings.json").write_text(json.dumps(settings))
    (folder / "model-settings.json").write_text(
        json.dumps(model | {"parameters": {"uri": "model.joblib"}})
    )
    return started(
        [MLSERVER, "start", folder],
        port,
        "/v2/models/churn/infer",
        as_tensors(ROWS[0]),
        dict(os.environ),
    )


def as_tensors(row):
    kinds = {
        float: {"datatype": "FP64"},
        str: {"datatype": "BYTES", "parameters": {"content_type": "str"}},
    }
    inputs = [
        {"name": name, "shape": [1], "data": [v], **kinds[type(v)]} for name, v in row.items()
    ]
    return {
        "parameters": {"content_type": "pd"},
        "inputs": inputs,
        "outputs": [{"name": "predict_proba"}],
    }


def save_peer_models(folder):
    pipeline = fitted_pipeline()
    joblib.dump(pipeline, folder / "model.joblib")
    example = TRAINING.drop(columns="left")[:1].astype(
        dict.fromkeys(NUMBERS, np.float32) | dict.fromkeys(CATEGORIES, object)
    )
    graph = to_onnx(pipeline, example, options={LogisticRegression: {"zipmap": False}})
    (folder / "model.onnx").write_bytes(graph.SerializeToString())


def wrk(url, body, *flags, lua=""):
    with tempfile.NamedTemporaryFile("w", suffix=".lua") as script:
        script.write(f"""wrk.method = "POST"
wrk.headers["Content-Type"] = "application/json"
wrk.headers["Authorization"] = "Bearer {KEY}"
wrk.body = [==[{json.dumps(body)}]==]
{lua}""")
        script.flush()
        report = subprocess.check_output([*flags, "-t1", "-s", script.name, url], text=True)
    assert "Non-2xx" not in report, report
    return report


def rate(server, body, seconds=3):
    """The server on one core, and wrk on the other."""
    for thread in server.process.threads():
        os.sched_setaffinity(thread.id, {0})
    report = wrk(server.url, body, "taskset", "-c", "1", "wrk", "-c16", f"-d{seconds}s")
    return float(re.search(r"Requests/sec:\s*([\d.]+)", report)[1])


def predictions(server, rows):
    return httpx.post(server.url, json={"rows": rows}, headers=AUTHORISED).json()["predictions"]


def probabilities(server, rows):
    return [each["probabilities"]["yes"] for each in predictions(server, rows)]


def json_rows():
    peers = {
        "an empty FastAPI route": "empty_fastapi",
        "bare ASGI": "bare_asgi",
        "FastAPI with onnxruntime": "onnxruntime",
        "FastAPI with scikit-learn": "scikit_learn",
    }
    with lineal_with_a_model() as (deployment, trainer), ExitStack() as stack:
        trainer.stop()
        save_peer_models(deployment.folder)
        servers = {
            name: stack.enter_context(start_peer(app, deployment.folder))
            for name, app in peers.items()
        }
        servers["MLServer"] = stack.enter_context(start_mlserver(deployment.folder))
        servers["Lineal"] = stack.enter_context(start_lineal(deployment))
        ours = probabilities(servers["Lineal"], ROWS[:1_000])
        for name in list(peers)[2:]:
            np.testing.assert_allclose(probabilities(servers[name], ROWS[:1_000]), ours, atol=1e-5)
        tensors = httpx.post(servers["MLServer"].url, json=as_tensors(ROWS[0])).json()
        np.testing.assert_allclose(tensors["outputs"][0]["data"][1], ours[0], atol=1e-5)

        bodies = dict.fromkeys(servers, {"rows": ROWS[:1]}) | {"MLServer": as_tensors(ROWS[0])}  # noqa: RUF024
        rates = take_turns(
            {name: partial(rate, servers[name], bodies[name]) for name in servers}, 5
        )
        targets = {"an empty FastAPI route": 1.6, "FastAPI with onnxruntime": 2}
        for name in [*peers, "MLServer"]:
            yield line("One row", rates["Lineal"], name, rates[name], "req/s", targets.get(name))

        peer, batch = "FastAPI with onnxruntime", {"rows": ROWS[:1_000]}
        rates = take_turns(
            {name: partial(rate, servers[name], batch) for name in ("Lineal", peer)}, 5
        )
        yield line("1,000 rows of JSON", rates["Lineal"], peer, rates[peer], "req/s", 1)


def save_trees(table, folder):
    """One model at LightGBM's defaults, stopped early on a fifth of the rows."""
    x, y = table.drop(columns="left").astype(dict.fromkeys(CATEGORIES, "category")), table.left
    seen, unseen = (
        lightgbm.Dataset(x[rows], y[rows] == "yes") for rows in (x.index % 5 > 0, x.index % 5 == 0)
    )
    stop = lightgbm.early_stopping(20, verbose=False)
    settings = {"objective": "binary", "verbose": -1, "num_threads": 1}
    booster = lightgbm.train(settings, seen, 1_000, [unseen], callbacks=[stop])
    booster.save_model(folder / "model.lightgbm")


def train_auto(api, table):
    dataset = api.upload(table.to_parquet())["id"]
    api.train("auto", type="auto", target="left", dataset=dataset)
    terms = api.get("/models/auto/export", params={"format": "json"}).text
    assert terms.count('"pair"') >= 4 and terms.count('"spline"') >= len(NUMBERS)


def auto_rows():
    table, new = (pd.DataFrame(fickle_customers(*size)) for size in [(20_000, 0), (1_000, 2)])
    rows, peer = new.drop(columns="left").to_dict("records"), "FastAPI with LightGBM"
    with lineal_with_a_model() as (deployment, trainer), ExitStack() as stack:
        train_auto(trainer.api, table)
        trainer.stop()
        save_trees(table, deployment.folder)
        plain = stack.enter_context(start_lineal(deployment))
        auto = plain._replace(url=plain.url.replace("churn", "auto"))
        servers = {
            "plain": plain,
            "auto": auto,
            "reasons": auto._replace(url=f"{auto.url}?explain=true"),
            peer: stack.enter_context(start_peer("lightgbm", deployment.folder)),
        }
        ours, theirs = (probabilities(servers[name], rows) for name in ("auto", peer))
        assert np.corrcoef(ours, theirs)[0, 1] > 0.9
        assert log_loss(new.left, ours) < log_loss(new.left, theirs)
        [answer] = predictions(servers["reasons"], rows[:1])
        log_odds = sum((why := answer["explanation"])["contributions"].values(), why["baseline"])
        np.testing.assert_allclose(1 / (1 + np.exp(-log_odds)), ours[0])
        body = {"rows": rows[:1]}
        rates = take_turns({name: partial(rate, servers[name], body, 2) for name in servers}, 5)
    work = "One row of what `auto` makes"
    yield line(work, rates["auto"], "a plain model", rates["plain"], "req/s", 0.85)
    yield line(
        f"{work}, with reasons", rates["reasons"], "a plain model", rates["plain"], "req/s", 0.65
    )
    yield line(work, rates["auto"], peer, rates[peer], "req/s", 2.5)


def footprint():
    with lineal_with_a_model() as (deployment, trainer):
        trainer.stop()
        save_peer_models(deployment.folder)
        memory = {}

        def start_seconds(name, start):
            with start() as server:
                memory[name] = server.process.memory_info().rss / 1e6
                return server.start_seconds

        starts = {
            "Lineal": partial(start_lineal, deployment),
            "MLServer": partial(start_mlserver, deployment.folder),
        }
        seconds = take_turns(
            {name: partial(start_seconds, name, starts[name]) for name in starts}, 5
        )
    yield line(
        "Memory of the serving process",
        memory["Lineal"],
        "MLServer",
        memory["MLServer"],
        "MB",
        at_most=1,
    )
    yield line(
        "Start to a first prediction",
        seconds["Lineal"],
        "MLServer",
        seconds["MLServer"],
        "s",
        at_most=1,
    )


def parquet_rows():
    body = pd.DataFrame(customers(1_000_000, seed=1)).drop(columns="left").to_parquet()
    pipeline, frame = fitted_pipeline(), pd.read_parquet(io.BytesIO(body))
    headers = {"Content-Type": PARQUET, "Accept": PARQUET}
    with lineal_with_a_model() as (_, server):
        seconds, answers = race(
            {
                "Lineal": lambda: server.api.post(
                    "/models/churn/predict", content=body, headers=headers
                ),
                "pipeline": lambda: pipeline.predict_proba(frame),
            },
            rounds=5,
        )
    ours = pd.read_parquet(io.BytesIO(answers["Lineal"].content)).filter(like="yes").iloc[:, 0]
    np.testing.assert_allclose(ours, answers["pipeline"][:, 1], atol=1e-6)
    peer = "scikit-learn, on a frame in memory"
    yield line(
        "1,000,000 rows of Parquet, over HTTP", seconds["Lineal"], peer, seconds["pipeline"], "s", 3
    )


BENCHMARKS = [json_rows, auto_rows, parquet_rows, footprint]
