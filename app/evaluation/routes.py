from typing import Annotated

from anyio import to_thread
from fastapi import APIRouter, Query, Request, Response

from app.datasets.routes import find_dataset
from app.datasets.sources import RowSource, set_rows_aside
from app.evaluation import figures
from app.evaluation.schemas import Scoring
from app.models.routes import NamedVersion
from app.service import CurrentService
from app.web.bodies import json_response, read_json
from app.web.examples import HOUSES
from app.web.openapi import json_body, problems
from core.evaluation.figures import Assessment, Metrics

router = APIRouter(tags=["evaluation"])


@router.get("/models/{ref}/metrics", response_model=Assessment, responses=problems(404))
async def get_model_metrics(
    service: CurrentService, version: NamedVersion, scoring: Annotated[Scoring, Query()]
) -> Response:
    """How it did on its training rows and on held-out ones, against a baseline."""
    return json_response(
        await service.in_child(figures.assessment_json, service.storage, version.file, scoring)
    )


@router.post(
    "/models/{ref}/evaluate",
    response_model=Metrics,
    responses=problems(404, 413),
    openapi_extra=json_body(RowSource, rows={"rows": HOUSES}),
)
async def evaluate_model(
    service: CurrentService,
    request: Request,
    version: NamedVersion,
    scoring: Annotated[Scoring, Query()],
) -> Response:
    """One set of metrics, on a dataset or on rows that hold the target."""
    body = await read_json(request, service.config)
    async with service.scratch() as folder:
        rows = folder / "rows.json"
        asked = await service.for_body(body, set_rows_aside, RowSource, body, rows, service.config)
        dataset = None
        if asked.dataset is not None:
            dataset = await to_thread.run_sync(find_dataset, service, asked.dataset)
        metrics = await service.in_child(
            figures.evaluation_json, service.storage, version.file, dataset or rows, scoring
        )
    return json_response(metrics)
