"""Every type of model on every shape of table, under default settings, by every interface.

The shapes are drawn afresh for each run. SEED repeats a run, and ONLY="large wide" runs a part.
"""

import math
import os
import secrets
import signal
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from statistics import median

import numpy as np
from sklearn.base import clone
from threadpoolctl import threadpool_limits

from benchmarks.interfaces import scorers, trainers
from benchmarks.jobs import time_and_memory
from benchmarks.pipelines import from_a_file, pipelines
from benchmarks.racing import line, race
from benchmarks.shapes import KINDS, SIZES, TARGETS, Shape
from tests.e2e.harness import Deployment

SEED = int(os.environ.get("SEED") or secrets.randbelow(10_000))
ONLY = set(os.environ.get("ONLY", "").split())
_FAR_BEHIND = 6  # A peer that has taken so many times as long is stopped.


@contextmanager
def _service():
    with tempfile.TemporaryDirectory() as folder, Deployment(Path(folder)) as deployment:
        server = deployment.serve(max_json_bytes=2**30)
        server.api.train_houses("warm")
        yield server, Path(folder) / "table.csv"


def _cells():
    for size, kind, type in product(SIZES, KINDS, TARGETS):
        if {size, kind, type} >= ONLY and (kind != "classes" or TARGETS[type] == "class"):
            yield Shape.drawn(size, kind, SEED), type


def _trainer(server, path, shape, type):
    table, _ = shape.tables(type)
    table.write_csv(path)
    _, train, body = next(trainers(server, table, path, type))
    return partial(train, body)


def _timed(work, *given):
    start = time.perf_counter()
    answer = work(*given)
    return time.perf_counter() - start, answer


class _Stopped(BaseException):
    """scikit-learn would take an ordinary exception for a fit that failed."""


def _stop(*_):
    raise _Stopped


def _fastest_peer(type, shape, path, patience):
    """Its name, its seconds and its model, which is None if all were stopped."""
    fastest = "every peer, stopped", patience, None
    signal.signal(signal.SIGALRM, _stop)
    # Two thread pools on two cores can hold each other up, so a peer is tried without them too.
    for threads, (name, pipeline) in product((1, None), pipelines(type, shape).items()):
        with suppress(_Stopped), threadpool_limits(threads):
            signal.setitimer(signal.ITIMER_REAL, fastest[1])
            timed = _timed(from_a_file, clone(pipeline), path)
            signal.setitimer(signal.ITIMER_REAL, 0)
            fastest = name, *timed
    return fastest


def _error(predicted, y):
    predicted, y = np.asarray(predicted), y.to_numpy()
    return np.mean(predicted != y) if y.dtype == object else math.dist(predicted, y)


def _worst(task, by_interface):
    """For each interface, the table on which it fell furthest behind a CSV file."""
    for name, runs in by_interface.items():
        if name != "CSV":
            ratios = {work: seconds / by_interface["CSV"][work] for work, seconds in runs.items()}
            work = max(ratios, key=ratios.get)
            title = f"{task} by {name}, at worst ({work}; median {median(ratios.values()):.2f} ×)"
            yield line(
                title, runs[work], "by CSV", by_interface["CSV"][work], "s", at_most=math.inf
            )


def fits():
    """From a CSV file to a served model, which then scores new rows by every interface."""
    scoring = defaultdict(dict)
    with _service() as (server, path):
        for shape, type in _cells():
            work, new = f"`{type}`, {shape}", shape.tables(type)[1]
            seconds = race({"ours": _trainer(server, path, shape, type)}, rounds=1)[0]["ours"]
            peer, theirs, model = _fastest_peer(type, shape, path, _FAR_BEHIND * seconds)
            (inputs := new.drop("y")).write_csv(path)
            errors = []
            server.api.predict("grid", inputs.row(0, named=True))  # Loads the model.
            for name, score, body in scorers(server, inputs, path):
                scoring[name][work], values = _timed(score, body)
                errors.append(_error(values, new["y"]))
            np.testing.assert_allclose(errors, errors[0], rtol=1e-9)
            if (
                model
                and (more := errors[0] / _error(model.predict(inputs.to_pandas()), new["y"])) > 1.05
            ):
                work += f", with {more:.2f} × the peer's error"
            yield line(f"{work} (seed {SEED})", seconds, peer, theirs, "s", at_least=2)
    yield from _worst("Scoring 2,000 rows", scoring)


def uploads():
    """The type of model makes no difference to how its table arrives."""
    training = defaultdict(dict)
    with _service() as (server, path):
        for shape, type in _cells():
            if type == ("naive_bayes" if shape.classes > 2 else "ridge"):
                (table := shape.tables(type)[0]).write_csv(path)
                for name, train, body in trainers(server, table, path, type):
                    training[name][f"`{type}`, {shape}"] = _timed(train, body)[0]
    yield from _worst("Training", training)


def many_levels():
    with _service() as (server, path):
        for shape in (Shape(150_000, 5, levels=900), Shape.drawn("large", "levels", SEED)):
            both = {type: _trainer(server, path, shape, type) for type in ("linear", "ridge")}
            seconds, _ = race(both)
            work = f"`linear` with errors, {shape}"
            yield line(work, seconds["linear"], "`ridge`", seconds["ridge"], "s", at_most=1)


def growth():
    """Ten times the rows, columns, levels or classes."""
    starts = {
        "rows": Shape(30_000, 20, levels=10),
        "numbers": Shape(20_000, 20),
        "levels": Shape(50_000, 5, levels=500),
        "classes": Shape(15_000, 15, classes=4),
    }
    for type, (more, before) in product(("logistic", "auto"), starts.items()):
        after = replace(before, **{more: 10 * getattr(before, more)})
        with _service() as (server, path):
            small, large = (
                time_and_memory(server, _trainer(server, path, shape, type), rounds=1)
                for shape in (before, after)
            )
        for ours, theirs, unit in zip(large, small, ("s", "MB"), strict=True):
            yield line(f"`{type}`, {after}", ours, str(before), theirs, unit, at_most=10)


BENCHMARKS = [fits, uploads, many_levels, growth]
