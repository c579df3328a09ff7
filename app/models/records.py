from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey, ForeignKeyConstraint
from sqlalchemy.orm import Mapped, mapped_column

from app.database import Record

LIVE = "live"
LATEST = "latest"


class ModelRecord(Record):
    """A name. It outlives its versions, so that no number is used twice."""

    __tablename__ = "models"

    name: Mapped[str] = mapped_column(primary_key=True)
    last_version: Mapped[int] = mapped_column(default=0)
    revision: Mapped[int] = mapped_column(default=0, index=True)
    """Raised above every other model's at each change, which is how replicas find the changes."""


class VersionRecord(Record):
    __tablename__ = "versions"

    model: Mapped[str] = mapped_column(ForeignKey("models.name"), primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)
    file: Mapped[str]
    sha256: Mapped[str]
    dataset: Mapped[str | None]
    headline: Mapped[dict[str, Any]]
    created: Mapped[datetime]


class AliasRecord(Record):
    __tablename__ = "aliases"
    __table_args__ = (
        ForeignKeyConstraint(["model", "version"], ["versions.model", "versions.number"]),
    )

    model: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    version: Mapped[int]
