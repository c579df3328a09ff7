"""Each way to train and to score, given a table that the caller already holds in that form."""

import io
import subprocess

import orjson
import polars as pl

import lineal
from tests.e2e.harness import LINEAL, ok

CSV, PARQUET = "text/csv", "application/vnd.apache.parquet"
JSON = {"Content-Type": "application/json"}


def trainers(server, table, path, type):
    """`path` holds the table as CSV. Each makes a live version of the model `grid`."""
    api, request = server.api, {"type": type, "target": "y", "promote": True, "force": True}

    def from_a_file(content):
        return api.train("grid", dataset=api.upload(content)["id"], **request)

    def from_json(body):
        job = ok(api.post("/models/grid/train?wait=300", content=body, headers=JSON), 202)
        assert job["status"] == "succeeded", job

    yield "CSV", from_a_file, path.read_bytes()
    yield "Parquet", from_a_file, _parquet(table)
    yield "JSON", from_json, orjson.dumps(request | {"rows": table.to_dicts()})
    client = lineal.Client(server.url)
    yield "Python", lambda frame: client.train("grid", frame, **request), table.to_pandas()
    flags = ["--name", "grid", "--target", "y", "--type", type, "--promote", "--force"]
    yield "the command", lambda file: _command(server, "train", file, *flags), path


def scorers(server, table, path):
    """Each gives the values that `grid` predicts."""
    api, predict = server.api, "/models/grid/predict"

    def of_a_file(kind, read):
        headers = {"Content-Type": kind, "Accept": kind}
        return lambda body: read(api.post(predict, content=body, headers=headers).content)["value"]

    def of_json(route, values):
        return lambda body: values(
            orjson.loads(api.post(route, content=body, headers=JSON).content)
        )

    def by_command(file):
        return pl.read_csv(_command(server, "predict", "grid", file))["value"]

    def values(answer):
        return [one["value"] for one in answer["predictions"]]

    yield "CSV", of_a_file(CSV, pl.read_csv), path.read_bytes()
    yield "Parquet", of_a_file(PARQUET, pl.read_parquet), _parquet(table)
    yield "JSON", of_json(predict, values), orjson.dumps({"rows": table.to_dicts()})
    infer = of_json("/v2/models/grid/infer", lambda answer: answer["outputs"][0]["data"])
    yield "Open Inference", infer, orjson.dumps({"inputs": [*map(_tensor, table)]})
    split = {"dataframe_split": {"columns": table.columns, "data": table.rows()}}
    invoke = of_json("/models/grid/invocations", lambda answer: answer["predictions"])
    yield "MLflow", invoke, orjson.dumps(split)
    model = lineal.Client(server.url).model("grid")
    yield "Python", lambda frame: model.predict(frame)["value"], table.to_pandas()
    yield "the command", by_command, path


def _parquet(table):
    table.write_parquet(file := io.BytesIO())
    return file.getvalue()


def _tensor(column):
    datatype = "BYTES" if column.dtype == pl.String else "FP64"
    return {"name": column.name, "datatype": datatype, "shape": [len(column)], "data": [*column]}


def _command(server, *arguments):
    command = [LINEAL, *arguments, "--url", server.url]
    return subprocess.run(command, capture_output=True, check=True).stdout
