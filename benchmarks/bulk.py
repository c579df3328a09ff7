"""Many rows over HTTP, by each interface: the cost of extras, and of ten times the size."""

import io
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import numpy as np
import orjson
import polars as pl
import psutil

from benchmarks.jobs import meanwhile
from benchmarks.racing import line, take_turns
from benchmarks.serving import PARQUET, lineal_with_a_model
from benchmarks.workloads import Workload
from tests.core.helpers import NO_VALIDATION

JSON, PREDICT = "application/json", "/models/{}/predict"


class Interface(NamedTuple):
    route: str
    media_type: str
    rows: int
    write: Callable
    read: Callable
    """The predicted values in an answer."""


def as_tensors(table):
    kinds = {name: "FP64" if name.startswith("number") else "BYTES" for name in table}
    inputs = [
        {"name": name, "datatype": kind, "shape": [len(table)], "data": table[name].tolist()}
        for name, kind in kinds.items()
    ]
    return orjson.dumps({"inputs": inputs})


INTERFACES = {
    "JSON": Interface(
        PREDICT,
        JSON,
        5_000,
        lambda table: f'{{"rows": {table.to_json(orient="records")}}}'.encode(),
        lambda answer: [each["value"] for each in orjson.loads(answer)["predictions"]],
    ),
    "CSV": Interface(
        PREDICT,
        "text/csv",
        30_000,
        lambda table: pl.from_pandas(table).write_csv().encode(),
        lambda answer: pl.read_csv(answer)["value"].to_list(),
    ),
    "Parquet": Interface(
        PREDICT,
        PARQUET,
        30_000,
        lambda table: table.to_parquet(),
        lambda answer: pl.read_parquet(io.BytesIO(answer))["value"].to_list(),
    ),
    "Open Inference": Interface(
        "/v2/models/{}/infer",
        JSON,
        5_000,
        as_tensors,
        lambda answer: orjson.loads(answer)["outputs"][0]["data"],
    ),
    "MLflow": Interface(
        "/models/{}/invocations",
        JSON,
        5_000,
        lambda table: f'{{"dataframe_split": {table.to_json(orient="split")}}}'.encode(),
        lambda answer: orjson.loads(answer)["predictions"],
    ),
}
RIDGE = Workload("ridge")
TEXT = Workload("ridge", vocabulary=300)
# The smaller and the larger job, each a workload and a multiple of the rows. Then the most time.
GROWTH = {
    "rows": ((RIDGE, 1), (RIDGE, 10), 12),
    "columns": ((RIDGE, 1), (Workload("ridge", 100, (8,) * 50), 1), 12),
    "classes": ((Workload("logistic", classes=4), 1), (Workload("logistic", classes=40), 1), 10),
    "levels": ((Workload("ridge", levels=(500,)), 1), (Workload("ridge", levels=(5_000,)), 1), 2),
    "levels of `linear`": (
        (Workload("linear", levels=(150,)), 1),
        (Workload("linear", levels=(1_500,)), 1),
        2,
    ),
    "rows of text": ((TEXT, 0.3), (TEXT, 3), 12),
    "known words": ((TEXT, 1), (Workload("ridge", vocabulary=3_000), 1), 2),
}


def trained(api, workload):
    """The name of its model."""
    name = f"model-{abs(hash(workload))}"
    if api.get(f"/models/{name}").is_error:
        dataset = api.upload(workload.training.to_parquet())["id"]
        api.train(name, dataset=dataset, **NO_VALIDATION, **workload.settings)
    return name


def request(api, name, interface, table, **options):
    headers = {"Content-Type": interface.media_type, "Accept": interface.media_type}
    path, body = interface.route.format(name), interface.write(table)
    return lambda: api.post(path, content=body, headers=headers, params=options).raise_for_status()


def seconds_of(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def timed(requests):
    return take_turns({name: partial(seconds_of, one) for name, one in requests.items()}, 3)


def answer_and_memory(server, work):
    """The megabytes are those of the largest child, if any took part, or of the server."""
    idle, sizes = server.family(), [0]

    def watch():
        sizes.extend(map(megabytes, {*server.family()} - {*idle}))
        time.sleep(0.005)

    with meanwhile(watch):
        answer = work().content
    return answer, max(sizes) or megabytes(idle[0])


def megabytes(process):
    with suppress(psutil.NoSuchProcess):
        return process.memory_info().rss / 1e6
    return 0


def check_agreement(answers):
    first, *others = (values[:1_000] for values in answers)
    check = np.testing.assert_equal if isinstance(first[0], str) else np.testing.assert_allclose
    for values in others:
        check(values, first)


def ten_times():
    with lineal_with_a_model() as (_, server):
        for more, (*jobs, most) in GROWTH.items():
            names = [trained(server.api, workload) for workload, _ in jobs]
            tables = [workload.new_rows(int(30_000 * times)) for workload, times in jobs]
            answers, memory = [], {}
            for way, interface in INTERFACES.items():
                requests = {
                    size: request(server.api, name, interface, table[: int(interface.rows * times)])
                    for size, (name, table, (_, times)) in enumerate(
                        zip(names, tables, jobs, strict=True)
                    )
                }
                (_, less), (answer, peak) = (
                    answer_and_memory(server, one) for one in requests.values()
                )
                answers.append(interface.read(answer))
                memory[way], seconds = (peak, less), timed(requests)
                work = f"Ten times the {more}, as {way}"
                yield line(work, seconds[1], "a tenth", seconds[0], "s", at_most=most)
            check_agreement(answers)
            way = max(memory, key=lambda way: memory[way][0] / memory[way][1])
            work, (peak, less) = f"Ten times the {more}: memory at its worst, as {way}", memory[way]
            yield line(work, peak, "a tenth", less, "MB", at_most=min(most, 3))


def extras():
    cases = [
        ("`logistic` with 40 classes", Workload("logistic", classes=40), "reasons"),
        ("`additive`", Workload("additive"), "reasons"),
        ("`linear` with 100 numbers", Workload("linear", numbers=100), "intervals"),
        ("`linear` with 1,000 levels", Workload("linear", levels=(900, 90, 10)), "intervals"),
    ]
    options = {"reasons": {"explain": True}, "intervals": {"interval": 0.9}}
    with lineal_with_a_model() as (_, server):
        for title, workload, extra in cases:
            name, table = trained(server.api, workload), workload.new_rows(100_000)
            for way, rows in [("JSON", 1_000), ("CSV", 100_000), ("Parquet", 100_000)]:
                send = partial(request, server.api, name, INTERFACES[way], table[:rows])
                requests = {"plain": send(), extra: send(**options[extra])}
                check_agreement(INTERFACES[way].read(one().content) for one in requests.values())
                seconds, work = timed(requests), f"{rows:,} rows as {way}, {title}, with {extra}"
                yield line(work, seconds[extra], "plain", seconds["plain"], "s", at_most=4)


def first_prediction():
    """A small model's first shows what any first costs: a look at the store, and a file to open."""
    workloads = {
        "a small model": RIDGE,
        "5,000 levels": Workload("ridge", levels=(5_000,)),
        "3,000 words": Workload("ridge", vocabulary=3_000),
        "`linear` with 1,000 levels": Workload("linear", levels=(900, 90, 10)),
    }
    with lineal_with_a_model() as (_, server):
        api = server.api

        def measure(workload, dataset):
            api.train("new", dataset=dataset, **NO_VALIDATION, **workload.settings)
            return 1e3 * seconds_of(
                request(api, "new@latest", INTERFACES["JSON"], workload.new_rows(1))
            )

        measures = {
            title: partial(measure, workload, api.upload(workload.training.to_parquet())["id"])
            for title, workload in workloads.items()
        }
        (small, least), *others = take_turns(measures, 3).items()
    for title, milliseconds in others:
        yield line(
            f"The first prediction after training, {title}",
            milliseconds,
            small,
            least,
            "ms",
            at_most=10,
        )


BENCHMARKS = [extras, ten_times, first_prediction]
