from contextlib import suppress

from anyio import to_thread
from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse

from app.audit import answers
from app.datasets.routes import find_dataset
from app.errors import NotFoundError
from app.models.routes import NamedVersion
from app.service import CurrentService
from app.web.bodies import json_response, parse_shape, read_json
from app.web.openapi import json_body, problems
from core.artifact.diagnostics import Diagnostics
from core.audit.shapes import Drift
from core.settings import Options

router = APIRouter(tags=["trust"])


class DriftRequest(Options):
    dataset: str
    """The id of a dataset of newer rows. It needs the model's inputs, but not its target."""


@router.get("/models/{ref}/diagnostics", response_model=Diagnostics, responses=problems(404))
async def get_model_diagnostics(service: CurrentService, version: NamedVersion) -> Response:
    """Checks of its assumptions, each with a verdict, the columns at fault and advice."""
    return json_response(
        await service.in_child(answers.diagnostics_json, service.storage, version.file)
    )


@router.get("/models/{ref}/report", response_class=HTMLResponse, responses=problems(404))
async def get_model_report(service: CurrentService, version: NamedVersion) -> Response:
    """One self-contained page to read, print or file: verdicts, metrics, plots and settings."""
    dataset = None
    if version.dataset is not None:
        with suppress(NotFoundError):  # A model outlives its dataset.
            dataset = await to_thread.run_sync(find_dataset, service, version.dataset)
    page = await service.in_child(answers.report_html, service.storage, version, dataset)
    headers = {
        "Content-Security-Policy": f"{answers.REPORT_POLICY}; frame-ancestors 'self'",
        "X-Content-Type-Options": "nosniff",
    }
    return HTMLResponse(page, headers=headers)


@router.post(
    "/models/{ref}/drift",
    response_model=Drift,
    responses=problems(404, 413),
    openapi_extra=json_body(DriftRequest),
)
async def measure_drift(
    service: CurrentService, request: Request, version: NamedVersion
) -> Response:
    """How far each input of a dataset has moved from the rows that the model was trained on."""
    body = await read_json(request, service.config)
    asked = await service.for_body(body, parse_shape, DriftRequest, body, service.config)
    dataset = await to_thread.run_sync(find_dataset, service, asked.dataset)
    return json_response(
        await service.in_child(answers.drift_json, service.storage, version.file, dataset)
    )
