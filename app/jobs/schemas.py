from datetime import datetime
from typing import Literal, TypeAlias

from pydantic import BaseModel, Field, StrictBool

from app.datasets.sources import RowSource
from core.settings import Options, Settings

Status: TypeAlias = Literal["queued", "running", "succeeded", "failed", "cancelled"]
UNFINISHED = ("queued", "running")


class TrainRequest(RowSource, Settings):
    """Inline rows are stored as a dataset. A setting left out takes its default."""

    promote: StrictBool = False
    """Make the new version live. A model's first version goes live anyway."""

    @property
    def settings(self) -> Settings:
        return Settings(**{name: getattr(self, name) for name in Settings.model_fields})


class Waiting(Options):
    wait: float = Field(0, ge=0, le=600, json_schema_extra={"example": 30})
    """Hold the answer until the job ends, for at most this many seconds."""


class Progress(BaseModel):
    stage: str
    fraction: float


class JobError(BaseModel):
    code: str = Field(examples=["diverged", "not_converged", "separation", "out_of_memory"])
    detail: str


class Job(BaseModel):
    id: str
    status: Status
    progress: Progress
    model: str
    dataset: str
    version: int | None = Field(description="The version that it made.")
    live: bool = Field(description="Whether that version went live.")
    error: JobError | None
    created: datetime
    started: datetime | None
    finished: datetime | None
