import gzip
import json
import struct
import zlib

import pytest
from pytest import approx

from tests.e2e.harness import ok, problem
from tests.e2e.homes import ASKED, FRAME, MODELS, expected, rows_counted, train_homes
from tests.rounding import up_to_rounding

COLUMNS = FRAME.to_dict(as_series=False)
DATATYPES = {"id": "INT32", "size": "FP64", "area": "BYTES", "lift": "BOOL"}
PACKED = {
    "id": struct.pack("<4i", *COLUMNS["id"]),
    "size": struct.pack("<4d", 55.5, 95, float("nan"), 9000),
    "area": b"".join(struct.pack("<I", len(t)) + t for t in map(str.encode, COLUMNS["area"])),
    "lift": bytes(COLUMNS["lift"]),
}


@pytest.fixture(scope="module")
def homes(api):
    return train_homes(api)


def tensors(**changes):
    return [
        {"name": name, "datatype": DATATYPES[name], "shape": [4], "data": data}
        | changes.get(name, {})
        for name, data in COLUMNS.items()
    ]


def binary(packed, tail=b""):
    sizes = {
        n: {"data": None, "parameters": {"binary_data_size": len(d)}} for n, d in packed.items()
    }
    head = json.dumps({"inputs": tensors(**sizes)}).encode()
    headers = {"Inference-Header-Content-Length": str(len(head))}
    return {"content": head + b"".join(packed.values()) + tail, "headers": headers}


def error(response, status):
    assert response.headers["content-type"] == "application/json"
    body = ok(response, status)
    assert set(body) == ({"error"} if "/v2" in response.url.path else {"error_code", "message"})
    return " ".join(body.values())


def test_metadata_has_a_tensor_for_each_column(api, homes):
    assert ok(api.get("/v2"))["extensions"] == ["binary_tensor_data"]
    assert ok(api.get(f"/v2/models/{homes['grade']}/versions/1")) == {
        "name": homes["grade"],
        "versions": ["1"],
        "platform": "lineal",
        "inputs": [
            {"name": name, "datatype": DATATYPES[name], "shape": [-1]}
            for name in ("size", "area", "lift")
        ],
        "outputs": [
            {"name": "value", "datatype": "INT64", "shape": [-1]},
            {"name": "probabilities", "datatype": "FP64", "shape": [-1, 3]},
        ],
    }


@pytest.mark.parametrize("target", MODELS)
def test_tensors_score_as_records_do(api, homes, target):
    wanted, before = expected(api, homes[target]), rows_counted(api, homes[target])
    nested = {"shape": [4, 1], "data": [[size] for size in COLUMNS["size"]], "other": 1}
    body = {"id": "call-1", "inputs": tensors(size=nested)}
    answer = ok(api.post(f"/v2/models/{homes[target]}/infer", json=body))
    assert (answer["id"], answer["model_name"]) == ("call-1", homes[target])
    value, *probabilities = answer["outputs"]
    assert value["data"] == up_to_rounding([each["value"] for each in wanted])
    assert len(probabilities) == (target != "price")
    for tensor in probabilities:
        classes = json.loads(tensor["parameters"]["classes"])
        assert tensor["shape"] == [4, len(classes)]
        flat = [p["probabilities"][str(c)] for p in wanted for c in classes]
        assert tensor["data"] == up_to_rounding(flat)
    codes = [warning["code"] for warning in json.loads(answer["parameters"]["warnings"])]
    assert codes == ["missing_value", "unseen_level", "out_of_range"]
    assert rows_counted(api, homes[target]) == before + 4


@pytest.mark.parametrize("names", [list(PACKED), ["area"]])
@pytest.mark.parametrize(
    ("encoding", "pack"), [("identity", bytes), ("gzip", gzip.compress), ("deflate", zlib.compress)]
)
def test_binary_tensors_score_as_json_ones_do(api, homes, names, encoding, pack):
    path, request = f"/v2/models/{homes['sold']}/infer", binary({n: PACKED[n] for n in names})
    headers = request["headers"] | {"Content-Encoding": encoding}
    answer = ok(api.post(path, content=pack(request["content"]), headers=headers))
    assert answer == up_to_rounding(ok(api.post(path, json={"inputs": tensors()})))


@pytest.mark.parametrize(
    ("request_", "words"),
    [
        ({"json": {"inputs": tensors(size={"data": [1, 2, "big", 4]})}}, "row 2"),
        ({"json": {"inputs": tensors(size={"name": "sise"})}}, "'sise'"),
        ({"json": {"inputs": tensors(id={"name": "size"})}}, "twice"),
        ({"json": {"inputs": tensors(size={"shape": [5]})}}, "but 4 values"),
        ({"json": {"inputs": tensors(size={"shape": [2, 2]})}}, "one tensor for each column"),
        ({"json": {"inputs": tensors(size={"shape": [1], "data": [1]})}}, "for each row"),
        ({"json": {"inputs": tensors(), "outputs": [{"name": "predict"}]}}, "Ask for: value"),
        ({"json": {"inputs": tensors(), "parameters": {"strict": True}}}, "row 2"),
        ({"json": {}}, "'inputs' is required"),
        (binary({"size": PACKED["size"][:-1]}), "within a FP64"),
        (binary({"area": PACKED["area"][:-1]}), "within a BYTES"),
        (binary({"area": b"\x01\0\0\0\xff" * 4}), "not UTF-8"),
        (binary(PACKED, tail=b"xy"), "2 bytes follow"),
        (binary(PACKED) | {"content": binary(PACKED)["content"][:-1]}, "ends before"),
        (binary(PACKED) | {"content": b"{}"}, "more than the body"),
        ({"content": b"{}", "headers": {"Content-Encoding": "gzip"}}, "cannot be unpacked"),
    ],
)
def test_a_mistaken_inference_is_explained(api, homes, request_, words):
    assert words in error(api.post(f"/v2/models/{homes['price']}/infer", **request_), 400)


@pytest.mark.parametrize(
    "request_",
    [
        {"json": {"dataframe_records": ASKED}},
        {"json": {"instances": ASKED}},
        {"json": {"inputs": COLUMNS}},
        {
            "json": {
                "dataframe_split": {"columns": FRAME.columns, "data": FRAME.rows(), "index": []}
            }
        },
        {"content": json.dumps({"inputs": ASKED}).replace("null", "NaN")},
        {"content": FRAME.write_csv(), "headers": {"Content-Type": "text/csv"}},
    ],
)
def test_each_mlflow_format_scores_as_records_do(api, homes, request_):
    answer = ok(api.post(f"/models/{homes['price']}/invocations", **request_))
    assert answer["predictions"] == approx([p["value"] for p in expected(api, homes["price"])])
    assert {each["code"] for each in answer["warnings"]} == {
        "missing_value",
        "unseen_level",
        "out_of_range",
    }


def test_mlflow_gives_probabilities_when_asked(api, homes):
    path, wanted = f"/models/{homes['sold']}/invocations", expected(api, homes["sold"])[0]
    assert ok(api.post(path, json={"inputs": ASKED[0]})) == {"predictions": [wanted["value"]]}
    answer = ok(api.post(path, json={"inputs": ASKED[0], "params": {"probabilities": True}}))
    assert answer["probabilities"] == [up_to_rounding(wanted["probabilities"])]


def test_values_need_no_names_if_there_is_one_input(api, name):
    api.train_houses(name)
    answer = ok(api.post(f"/models/{name}/invocations", json={"inputs": [[600], 600]}))
    assert answer["predictions"] == approx([105.1747] * 2, abs=1e-4)


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ({"rows": ASKED}, "exactly one of"),
        ({"inputs": ASKED, "instances": ASKED}, "exactly one of"),
        ({"inputs": [[60, "north", True]]}, "does not name its values"),
        ({"dataframe_split": {"columns": ["size"], "data": [[1], [1, 2]]}}, "Row 1 has 2 values"),
        ({"inputs": ASKED, "params": {"strict": True}}, "row 2"),
    ],
)
def test_a_mistaken_invocation_is_explained(api, homes, body, words):
    message = error(api.post(f"/models/{homes['price']}/invocations", json=body), 400)
    assert message.startswith("BAD_REQUEST") and words in message


def test_keys_and_limits_hold_on_every_way_in(deployment):
    limits = {"max_json_bytes": 5000, "max_predict_rows": 3}
    api = deployment.serve(api_keys="full", predict_keys="small", **limits).api
    assert ok(api.get("/v2/health/ready")) == {"live": True, "ready": True}
    error(api.get("/v2/models/houses"), 401)
    assert "UNAUTHENTICATED" in error(api.post("/models/houses/invocations"), 401)

    api.headers["Authorization"] = "Bearer full"
    dataset = api.train_houses("houses")["dataset"]
    api.headers["Authorization"] = "Bearer small"
    for named in (dataset, "unknown"):
        problem(api.post("/models/houses/predict?keep=price", json={"dataset": named}), 403)
    ok(api.post("/models/houses/predict", files={"file": b"size\n600\n"}))
    ok(api.get("/v2/models/houses/ready"))
    ok(api.post("/models/houses/invocations", json={"inputs": [600]}))

    error(api.get("/v2/models/houses/versions/2/ready"), 404)
    assert "RESOURCE_DOES_NOT_EXIST" in error(api.post("/models/flats/invocations"), 404)
    swollen = {"content": gzip.compress(b" " * 6000), "headers": {"Content-Encoding": "gzip"}}
    for path, body in [
        ("/v2/models/houses/infer", {"inputs": tensors()}),
        ("/models/houses/invocations", {"inputs": ASKED}),
    ]:
        assert "LINEAL_MAX_PREDICT_ROWS" in error(api.post(path, json=body), 413)
        assert "LINEAL_MAX_JSON_BYTES" in error(api.post(path, **swollen), 413)
