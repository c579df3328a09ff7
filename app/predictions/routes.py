from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from app.models.schemas import Ref
from app.predictions import scoring, shortcut
from app.predictions.schemas import Predictions, PredictOptions, PredictRequest
from app.service import CurrentService
from app.web.openapi import json_body, problems

router = APIRouter(tags=["predictions"])


@router.post(
    shortcut.ROUTE,
    response_model=Predictions,
    responses=problems(404, 413),
    openapi_extra=json_body(PredictRequest, house={"rows": [{"size": 600}]}),
)
async def predict(
    service: CurrentService, request: Request, ref: Ref, options: Annotated[PredictOptions, Query()]
) -> Response:
    """Scores records, in order. A gap, a new level or a far-out number is scored with a warning."""
    return await scoring.predict(service, request, ref, options)
