"""MLflow's scoring formats."""

from functools import partial
from importlib.metadata import version
from typing import Any, Self

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from pydantic import BaseModel, Field, StrictBool, StrictInt, model_validator

from app.models.schemas import Ref
from app.monitoring.routes import PROBE
from app.predictions.bulk.answering import answer_file
from app.predictions.bulk.order import MLFLOW
from app.predictions.records import check_row_count
from app.predictions.schemas import PredictOptions
from app.predictions.tally import Tally
from app.processes import work
from app.protocols.answering import PROBABILITIES, Outlets, answer, scores_of
from app.protocols.columns import check_distinct, invalid, nan_as_missing, records_of
from app.service import CurrentService
from app.settings import Config
from app.state.scorers import Served
from app.web import formats
from app.web.bodies import parse_shape, read_packed
from app.web.openapi import files, json_body, problems
from core.base import Notice
from core.settings import Label, Options

router = APIRouter(tags=["mlflow"])

_FORMATS = ("dataframe_records", "dataframe_split", "instances", "inputs")


class SplitFrame(BaseModel):
    columns: list[str | StrictInt] | None = None
    data: list[list[Any]]


class InvocationParams(Options):
    strict: StrictBool = False
    """Refuse a row that would get a warning."""
    probabilities: StrictBool = False
    """Add each row's probabilities, by class."""


class Invocation(BaseModel):
    """Exactly one of the four formats."""

    dataframe_records: list[Any] | None = None
    dataframe_split: SplitFrame | None = None
    instances: list[Any] | dict[str, Any] | None = None
    inputs: list[Any] | dict[str, Any] | None = None
    params: InvocationParams | None = None

    @model_validator(mode="after")
    def _one_format(self) -> Self:
        if sum(getattr(self, name) is not None for name in _FORMATS) != 1:
            raise ValueError(f"Give exactly one of: {', '.join(_FORMATS)}.")
        return self


class InvocationAnswer(BaseModel):
    predictions: list[Label]
    probabilities: list[dict[str, float]] | None = None
    warnings: list[Notice] | None = Field(None, description="One for each code and column.")


_BODY = json_body(Invocation, house={"dataframe_records": [{"size": 600}]})
_BODY["requestBody"]["content"] |= files([formats.CSV])
_TEXT: dict[str, Any] = {"response_class": PlainTextResponse, "responses": problems(404)}


@router.get("/models/{ref}/ping", name="ping_mlflow_model", dependencies=PROBE, **_TEXT)
@router.get("/models/{ref}/health", dependencies=PROBE, **_TEXT)
async def check_mlflow_model(service: CurrentService, ref: Ref) -> str:
    """The model is loaded, and can score."""
    await service.scorers.get(ref)
    return "\n"


@router.get("/models/{ref}/version", **_TEXT)
async def get_mlflow_server_version(service: CurrentService, ref: Ref) -> str:
    """As in MLflow, this is the release of the server, and not the version of the model."""
    await service.scorers.get(ref)
    return version("lineal")


@router.post(
    "/models/{ref}/invocations",
    response_model=InvocationAnswer,
    responses=problems(404, 413),
    openapi_extra=_BODY,
)
async def invoke(service: CurrentService, request: Request, ref: Ref) -> Response:
    """Takes what `mlflow models serve` takes, and answers as it does."""
    served = await service.scorers.get(ref)
    if formats.is_file(request.headers.get("content-type", "").encode("latin-1")):
        return await answer_file(service, request, served, PredictOptions(), MLFLOW)
    body = await read_packed(request, service.config)
    cost = work.of_scoring_json(served.scorer, body)
    return await answer(
        service, served, cost, partial(_score, served.to_send(), body, service.config)
    )


def _score(
    served: Served, body: bytes, config: Config, outlets: Outlets
) -> tuple[dict[str, Any], Tally]:
    asked = parse_shape(Invocation, body, config)
    params = asked.params or InvocationParams()
    if params.probabilities and not served.scorer.predictor.target.classes:
        raise invalid("'probabilities' applies to a model of classes. Leave it out.")
    rows = _records(asked, list(served.scorer.inputs.fields), config)
    listed = list if params.probabilities else None
    values, tally = scores_of(served.scorer, rows, params.strict, outlets, listed)
    whole: dict[str, Any] = {"predictions": values}
    if params.probabilities:
        whole["probabilities"] = PROBABILITIES
    if warnings := [notice.model_dump() for notice in tally.summary]:
        whole["warnings"] = warnings
    return whole, tally


def _records(asked: Invocation, inputs: list[str], config: Config) -> list[dict[str, Any]]:
    match next(given for name in _FORMATS if (given := getattr(asked, name)) is not None):
        case dict(columns):
            lists = [cells if type(cells) is list else [cells] for cells in columns.values()]
            return records_of(list(columns), lists, config)
        case SplitFrame(columns=list(headers), data=rows):
            check_row_count(len(rows), config)
            names = list(map(str, headers))
            check_distinct(names)
            return [_record(at, names, row) for at, row in enumerate(rows)]
        case SplitFrame(data=rows) | rows:
            check_row_count(len(rows), config)
            return [_instance(at, row, inputs) for at, row in enumerate(rows)]


def _instance(at: int, row: Any, inputs: list[str]) -> dict[str, Any]:
    if type(row) is dict:
        return _record(at, list(row), list(row.values()))
    if len(inputs) != 1:  # Two columns in the wrong order would score without complaint.
        raise invalid(
            f"Row {at} does not name its values. Send it as an object, or name the 'columns' "
            "in 'dataframe_split'."
        )
    return _record(at, inputs, row if type(row) is list else [row])


def _record(at: int, names: list[str], values: list[Any]) -> dict[str, Any]:
    if len(values) != len(names):
        raise invalid(f"Row {at} has {len(values):,} values for {len(names):,} columns.")
    return dict(zip(names, nan_as_missing(values), strict=True))
