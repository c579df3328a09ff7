"""Which workers are alive, by the database's clock, so that theirs need not agree."""

from sqlalchemy import BigInteger, cast, delete, extract, func, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from app.database import Record
from app.settings import Config

_NOW = cast(extract("epoch", func.now()), BigInteger)


class WorkerRecord(Record):
    __tablename__ = "workers"

    id: Mapped[str] = mapped_column(primary_key=True)
    heartbeat: Mapped[int] = mapped_column(BigInteger)
    """Seconds since 1970."""


def beat(session: Session, worker_id: str, config: Config) -> None:
    now = session.execute(select(_NOW)).scalar_one()
    silent = WorkerRecord.heartbeat < now - config.worker_timeout_seconds
    session.execute(delete(WorkerRecord).where(silent))
    session.merge(WorkerRecord(id=worker_id, heartbeat=now))


def living(session: Session, config: Config) -> set[str]:
    recent = WorkerRecord.heartbeat >= _NOW - config.worker_timeout_seconds
    return set(session.scalars(select(WorkerRecord.id).where(recent)))


def leave(session: Session, worker_id: str) -> None:
    session.execute(delete(WorkerRecord).filter_by(id=worker_id))
