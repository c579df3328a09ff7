from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response

from app.models.schemas import Ref
from app.predictions import scoring, shortcut
from app.predictions.schemas import Predictions, PredictOptions, PredictRequest
from app.service import CurrentService
from app.web import formats
from app.web.openapi import files, json_body, problems

router = APIRouter(tags=["predictions"])

_BODY = json_body(PredictRequest, house={"rows": [{"size": 600}]})
_BODY["requestBody"]["content"] |= files(formats.FILE_TYPES)
_BODY["requestBody"]["content"][formats.CSV]["example"] = "size\n600\n750\n"

_BULK_HEADERS = {
    "Lineal-Model": "In bulk: the model and version that scored, as `name@3`.",
    "Lineal-Rows": "In bulk: how many rows were scored.",
    "Lineal-Failed-Rows": "With `errors=rows`: how many rows have an `error` and no value.",
    "Lineal-Warnings": "In bulk: a JSON list with one warning for each code and column.",
}
_ANSWER: dict[str, Any] = {
    "content": files(kind for kind in formats.ANSWER_TYPES if kind != formats.JSON),
    "headers": {
        name: {"description": meaning, "schema": {"type": "string"}}
        for name, meaning in _BULK_HEADERS.items()
    },
}


@router.post(
    shortcut.ROUTE,
    response_model=Predictions,
    responses={200: _ANSWER} | problems(404, 406, 413),
    openapi_extra=_BODY,
)
async def predict(
    service: CurrentService, request: Request, ref: Ref, options: Annotated[PredictOptions, Query()]
) -> Response:
    """Scores records, a stored dataset or a file, in order, and answers as `Accept` asks.

    A missing value, a new level or a far-out number is scored with a warning.
    """
    return await scoring.predict(service, request, dict(request.headers.raw), ref, options)
