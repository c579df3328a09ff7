"""From a file to a served model, over HTTP, and what that costs the predictions meanwhile."""

import re
import threading
import time
from contextlib import contextmanager, nullcontext, suppress
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import psutil
from sklearn.linear_model import LassoCV
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.racing import line, race, take_turns
from benchmarks.serving import ROWS, lineal_with_a_model, wrk
from tests.e2e.harness import ok

ORIGIN = {f"x{n}": 0 for n in range(19)}


def write_table(path, rows, bent=False):
    """19 numbers and a target."""
    random = np.random.default_rng(0)
    with path.open("wb") as file:
        for start in range(0, rows, 1_000_000):
            x = random.normal(size=(min(rows, 1_000_000), 19))
            y = 3 + x[:, :8] @ np.arange(8) / 10 + random.normal(size=len(x))
            if bent:
                y += np.sin(2 * x[:, :6]).sum(axis=1) + (x[:, 6:10] * abs(x[:, 10:14])).sum(axis=1)
            frame = pl.DataFrame(x, list(ORIGIN), orient="row").with_columns(y=y)
            frame.write_csv(file, include_header=not start, float_precision=4)
    return path


def upload(api, path):
    with path.open("rb") as file:
        return api.upload(iter(partial(file.read, 2**20), b""))["id"]


def to_a_served_lasso(api, path):
    job = api.train("lasso", type="lasso", target="y", dataset=upload(api, path), promote=True)
    assert job["live"]
    return api.value("lasso", ORIGIN)


def with_pandas(path):
    frame = pd.read_csv(path)
    x, y = frame.drop(columns="y"), frame.y
    x_seen, x_unseen, y_seen, y_unseen = train_test_split(x, y, test_size=0.2, random_state=0)
    pipeline = make_pipeline(StandardScaler(), LassoCV(cv=5))
    pipeline.fit(x_seen, y_seen).score(x_unseen, y_unseen)
    return pipeline.fit(x, y).predict(pd.DataFrame([ORIGIN]))[0]


def a_million_rows():
    with lineal_with_a_model() as (deployment, server):
        path = write_table(deployment.folder / "table.csv", 1_000_000)
        lineal = partial(to_a_served_lasso, server.api, path)
        seconds, answers = race({"Lineal": lineal, "pandas": partial(with_pandas, path)})
        assert ok(server.api.get("/models/lasso/diagnostics"))["checks"]
    np.testing.assert_allclose(answers["Lineal"], answers["pandas"], atol=1e-4)
    work = "A 1,000,000 × 20 CSV to a served, validated, diagnosed lasso"
    yield line(work, seconds["Lineal"], "pandas and scikit-learn", seconds["pandas"], "s", 3)


def a_thousand_rows():
    with lineal_with_a_model() as (deployment, server):
        api, path = server.api, write_table(deployment.folder / "table.csv", 1_000)
        nothing = {"type": "linear", "target": "y", "dataset": api.upload(b"y\n1\n2\n")["id"]}
        contestants = {
            "Lineal": partial(to_a_served_lasso, api, path),
            "nothing": partial(api.train, "nothing", **nothing),
        }
        seconds, _ = race(contestants, rounds=9)
    peer = "a job on two rows and no feature"
    yield line(
        "A 1,000 × 20 CSV to a served lasso",
        seconds["Lineal"],
        peer,
        seconds["nothing"],
        "s",
        at_most=10,
    )


@contextmanager
def meanwhile(step):
    """Repeats a step in a thread, for ten minutes at the most."""
    done, deadline = threading.Event(), time.monotonic() + 600

    def repeat():
        while not done.is_set() and time.monotonic() < deadline:
            step()

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def time_and_memory(server, work, rounds=3):
    """Its median seconds, and the most megabytes that any process of the service held."""
    sizes = []

    def watch():
        for process in server.family():
            with suppress(psutil.NoSuchProcess):
                sizes.append(process.memory_info().rss / 1e6)
        time.sleep(0.05)

    with meanwhile(watch):
        seconds, _ = race({"work": work}, rounds)
    return seconds["work"], max(sizes)


def ten_million_rows():
    seconds, peaks = {}, {}
    with lineal_with_a_model() as (deployment, server):
        for rows in (1_000_000, 10_000_000):
            path = write_table(deployment.folder / "table.csv", rows)
            work = partial(to_a_served_lasso, server.api, path)
            seconds[rows], peaks[rows] = time_and_memory(server, work)
    for work, figures, unit, most in [
        ("time", seconds, "s", 12),
        ("memory of the largest process", peaks, "MB", 1.5),
    ]:
        yield line(
            f"10,000,000 rows, upload and training: {work}",
            figures[10**7],
            "1,000,000 rows",
            figures[10**6],
            unit,
            at_most=most,
        )


def curves_on_a_million_rows():
    with lineal_with_a_model() as (deployment, server):
        path = write_table(deployment.folder / "table.csv", 1_000_000, bent=True)
        train = partial(server.api.train, "bent", target="y", dataset=upload(server.api, path))
        ridge, additive = (
            time_and_memory(server, partial(train, type=type)) for type in ("ridge", "additive")
        )
    work = "`additive` on 1,000,000 × 20 with curves and pairs"
    yield line(f"{work}: time", additive[0], "`ridge`", ridge[0], "s", at_most=10)
    yield line(f"{work}: memory", additive[1], "`ridge`", ridge[1], "MB", at_most=1.5)


def latency_under_load():
    """About 700 predictions a second, on four connections that each pause between requests."""
    with lineal_with_a_model() as (deployment, server):
        api, path = server.api, write_table(deployment.folder / "table.csv", 1_000_000)
        dataset = upload(api, path)

        def p99(load):
            with meanwhile(load) if load else nullcontext():
                url, pause = f"{server.url}/models/churn/predict", "delay = function() return 5 end"
                report = wrk(url, {"rows": ROWS[:1]}, "wrk", "-c4", "-d6s", "--latency", lua=pause)
            number, unit = re.search(r"99%\s*([\d.]+)(\w+)", report).groups()
            return float(number) * {"us": 1e-3, "ms": 1, "s": 1e3}[unit]

        loads = {
            "idle": None,
            "training": partial(api.train, "busy", type="lasso", target="y", dataset=dataset),
            "a large upload": partial(upload, api, path),
        }
        latency = take_turns({name: partial(p99, load) for name, load in loads.items()}, 5)
    for load in ("training", "a large upload"):
        yield line(f"One-row p99 during {load}", latency[load], "idle", latency["idle"], "ms")


BENCHMARKS = [
    a_thousand_rows,
    a_million_rows,
    ten_million_rows,
    curves_on_a_million_rows,
    latency_under_load,
]
