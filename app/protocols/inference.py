"""The Open Inference Protocol, which KServe, Triton and MLServer speak."""

from collections.abc import Iterator
from functools import partial
from importlib.metadata import version as package_version
from typing import Annotated, Any

import orjson
from anyio import to_thread
from fastapi import APIRouter, Header, Path, Request, Response
from pydantic import BaseModel

from app.models.schemas import Ref
from app.monitoring.routes import PROBE, check_ready
from app.predictions.tally import Tally
from app.processes import work
from app.protocols import signature
from app.protocols.answering import Outlets, answer, scores_of
from app.protocols.columns import invalid, records_of
from app.protocols.tensors import InferenceRequest, InferenceResponse, TensorMetadata, columns_of
from app.service import CurrentService, Service
from app.settings import Config
from app.state.scorers import Served
from app.web.bodies import parse_shape, read_packed
from app.web.openapi import files, json_body, problems

router = APIRouter(prefix="/v2", tags=["open inference protocol"])

Name = Annotated[str, Path(json_schema_extra={"example": "houses"})]
Tag = Annotated[
    str,
    Path(description="A number, `latest` or an alias.", json_schema_extra={"example": "1"}),
]
JsonLength = Annotated[
    int | None,
    Header(
        alias="Inference-Header-Content-Length",
        ge=0,
        description="With binary tensors: the length of the JSON that comes before them.",
    ),
]

_HOUSE = {"inputs": [{"name": "size", "datatype": "FP64", "shape": [1], "data": [600]}]}


class ServerMetadata(BaseModel):
    name: str
    version: str
    extensions: list[str]


class ServerLive(BaseModel):
    live: bool


class ServerReady(ServerLive):
    ready: bool


class ModelReady(BaseModel):
    name: str
    ready: bool


class ModelMetadata(BaseModel):
    name: str
    versions: list[str]
    platform: str
    inputs: list[TensorMetadata]
    outputs: list[TensorMetadata]


def _inference() -> dict[str, Any]:
    body = json_body(InferenceRequest, house=_HOUSE)
    body["requestBody"]["content"] |= files(["application/octet-stream"])
    responses = problems(404, 413)
    return {"response_model": InferenceResponse, "responses": responses, "openapi_extra": body}


@router.get("")
async def get_v2_server() -> ServerMetadata:
    return ServerMetadata(
        name="lineal", version=package_version("lineal"), extensions=["binary_tensor_data"]
    )


@router.get("/health/live", dependencies=PROBE, responses=problems(503))
async def check_v2_live() -> ServerLive:
    return ServerLive(live=True)


@router.get("/health/ready", dependencies=PROBE, responses=problems(503))
def check_v2_ready(service: CurrentService) -> ServerReady:
    check_ready(service)
    return ServerReady(live=True, ready=True)


@router.get("/models/{ref}", responses=problems(404))
async def get_v2_model(service: CurrentService, ref: Ref) -> ModelMetadata:
    """One input for each column; the outputs `value` and, for classes, `probabilities`."""
    served = await service.scorers.get(ref)
    entry = await to_thread.run_sync(service.catalog.entry, served.version.model)
    return ModelMetadata(
        name=served.version.model,
        versions=[str(version.number) for version in entry.versions],
        platform="lineal",
        inputs=signature.inputs_of(served.scorer),
        outputs=signature.outputs_of(served.scorer),
    )


@router.get("/models/{name}/versions/{version}", responses=problems(404))
async def get_v2_version(service: CurrentService, name: Name, version: Tag) -> ModelMetadata:
    return await get_v2_model(service, f"{name}@{version}")


@router.get("/models/{ref}/ready", responses=problems(404))
async def check_v2_model(service: CurrentService, ref: Ref) -> ModelReady:
    """Also loads it, so that the first prediction is as quick as the rest."""
    return ModelReady(name=(await service.scorers.get(ref)).version.model, ready=True)


@router.get("/models/{name}/versions/{version}/ready", responses=problems(404))
async def check_v2_version(service: CurrentService, name: Name, version: Tag) -> ModelReady:
    return await check_v2_model(service, f"{name}@{version}")


@router.post("/models/{ref}/infer", **_inference())
async def infer(
    service: CurrentService, request: Request, ref: Ref, json_length: JsonLength = None
) -> Response:
    """Takes JSON or binary tensors, gzipped or not, and answers in JSON."""
    return await _answer(service, request, ref, json_length)


@router.post("/models/{name}/versions/{version}/infer", **_inference())
async def infer_with_version(
    service: CurrentService,
    request: Request,
    name: Name,
    version: Tag,
    json_length: JsonLength = None,
) -> Response:
    return await _answer(service, request, f"{name}@{version}", json_length)


async def _answer(
    service: Service, request: Request, ref: str, json_length: int | None
) -> Response:
    served = await service.scorers.get(ref)
    body = await read_packed(request, service.config)
    end = len(body) if json_length is None else json_length
    if end > len(body):
        raise invalid(
            f"Inference-Header-Content-Length is more than the body's {len(body):,} bytes."
        )
    cost = work.of_scoring_json(served.scorer, body, binary=len(body) - end)
    return await answer(
        service, served, cost, partial(_score, served.to_send(), body, end, service.config)
    )


def _score(
    served: Served, body: bytes, json_length: int, config: Config, outlets: Outlets
) -> tuple[dict[str, Any], Tally]:
    asked = parse_shape(InferenceRequest, body[:json_length], config)
    names = [tensor.name for tensor in asked.inputs]
    columns = columns_of(asked.inputs, memoryview(body)[json_length:], config)
    rows = records_of(names, columns, config)
    outputs = signature.asked_outputs(served.scorer, asked.outputs)
    strict = asked.parameters is not None and asked.parameters.strict
    listed = _flattened if "probabilities" in outputs else None
    values, tally = scores_of(served.scorer, rows, strict, outlets, listed)
    whole: dict[str, Any] = {
        "model_name": served.version.model,
        "model_version": str(served.version.number),
    }
    if asked.id is not None:
        whole["id"] = asked.id
    if warnings := [notice.model_dump() for notice in tally.summary]:
        whole["parameters"] = {"warnings": orjson.dumps(warnings).decode()}
    whole["outputs"] = [signature.tensor(served.scorer, one, values) for one in outputs.values()]
    return whole, tally


def _flattened(rows: Iterator[dict[str, float]]) -> list[float]:
    return [probability for row in rows for probability in row.values()]
