"""The Open Inference Protocol, which KServe, Triton and MLServer speak."""

from importlib.metadata import version as package_version
from typing import Annotated, Any

import orjson
from anyio import to_thread
from fastapi import APIRouter, Header, Path, Request, Response
from pydantic import BaseModel

from app.models.schemas import Ref
from app.monitoring.routes import check_ready
from app.predictions.counting import counted
from app.predictions.tally import Tally
from app.protocols import signature
from app.protocols.columns import invalid, records_of
from app.protocols.tensors import InferenceRequest, InferenceResponse, TensorMetadata, columns_of
from app.service import CurrentService, Service
from app.settings import Config
from app.state.scorers import Served
from app.web.bodies import json_response, parse_shape, read_packed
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


@router.get("/health/live")
async def check_v2_live() -> ServerLive:
    return ServerLive(live=True)


@router.get("/health/ready", responses=problems(503))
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
    scoring = service.for_body(body, _score, served, body, json_length, service.config)
    return json_response(await counted(service, served, scoring))


def _score(
    served: Served, body: bytes, json_length: int | None, config: Config
) -> tuple[bytes, Tally]:
    end = len(body) if json_length is None else json_length
    if end > len(body):
        raise invalid(
            f"Inference-Header-Content-Length is more than the body's {len(body):,} bytes."
        )
    asked = parse_shape(InferenceRequest, body[:end], config)
    names = [tensor.name for tensor in asked.inputs]
    rows = records_of(names, columns_of(asked.inputs, memoryview(body)[end:], config), config)
    strict = asked.parameters is not None and asked.parameters.strict
    predictions = served.scorer.predict(rows, strict=strict)
    tally = Tally.of(predictions)
    warnings = [notice.model_dump() for notice in tally.summary]
    answer = InferenceResponse(
        model_name=served.version.model,
        model_version=str(served.version.number),
        id=asked.id,
        parameters={"warnings": orjson.dumps(warnings).decode()} if warnings else None,
        outputs=signature.output_tensors(served.scorer, predictions, asked.outputs),
    )
    return answer.model_dump_json(exclude_none=True).encode(), tally
