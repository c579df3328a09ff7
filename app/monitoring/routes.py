from typing import Literal

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST
from pydantic import BaseModel, Field

from app.jobs import heartbeats
from app.service import CurrentService
from app.web.openapi import problems

router = APIRouter(tags=["monitoring"])


class Liveness(BaseModel):
    status: Literal["live"] = "live"


class Readiness(BaseModel):
    status: Literal["ready"] = "ready"
    workers: int = Field(description="Workers with a recent heartbeat. With none, jobs wait.")


@router.get("/health/live")
async def check_live() -> Liveness:
    """The process answers."""
    return Liveness()


@router.get("/health/ready", responses=problems(503))
def check_ready(service: CurrentService) -> Readiness:
    """The database answers too."""
    with service.database.session() as session:
        return Readiness(workers=len(heartbeats.living(session, service.config)))


@router.get("/metrics", response_class=PlainTextResponse)
async def get_prometheus_metrics(service: CurrentService) -> Response:
    """This process's counters, as Prometheus text."""
    return Response(service.meters.exposition(), media_type=CONTENT_TYPE_LATEST)
