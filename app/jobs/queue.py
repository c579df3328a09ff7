"""The durable queue, on DBOS. It carries job ids and nothing else."""

from dbos import DBOSClient, EnqueueOptions
from sqlalchemy.orm import Session

from app.database import Database

APPLICATION = "lineal"
# Never the release's number: DBOS would leave the jobs of an earlier release waiting for ever.
APPLICATION_VERSION = "1"
QUEUE = "training"
WORKFLOW = "train"

_POLL_SECONDS = 0.05


class JobQueue:
    def __init__(self, database: Database) -> None:
        self._client = DBOSClient(
            system_database_engine=database.engine,
            application_name=APPLICATION,
            lazy=True,
            retry_connection_errors=False,
        )

    def register(self, jobs_per_worker: int) -> None:
        self._client.register_queue(
            QUEUE, worker_concurrency=jobs_per_worker, polling_interval_sec=_POLL_SECONDS
        )

    def add(self, session: Session, job_id: str) -> None:
        """Commits with the session, so a job is never recorded without being queued."""
        options: EnqueueOptions = {
            "workflow_name": WORKFLOW,
            "queue_name": QUEUE,
            "workflow_id": job_id,
            "app_version": APPLICATION_VERSION,
        }
        self._client.enqueue_in_transaction(session, options, job_id)
