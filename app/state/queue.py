"""The durable queue, on DBOS. It carries tickets: job ids, and nothing else.

The job's record alone says who runs it. A ticket for a job that is not `queued` is spent at once,
so one too many does no harm, and one that a fault has lost is simply issued again.
"""

from functools import partial

from dbos import DBOSClient, EnqueueOptions
from sqlalchemy.orm import Session

from app.database import Database, new_id

APPLICATION = "lineal"
# Never the release's number: DBOS would leave the jobs of an earlier release waiting for ever.
APPLICATION_VERSION = "1"
QUEUE = "training"
WORKFLOW = "train"

_SPENT = ["SUCCESS", "ERROR", "CANCELLED"]
_SWEPT_AT_ONCE = 500


class JobQueue:
    def __init__(self, database: Database) -> None:
        self._client = DBOSClient(
            system_database_engine=database.engine,
            application_name=APPLICATION,
            lazy=True,
            retry_connection_errors=False,
        )
        self._tickets = partial(self._client.list_workflows, load_input=False, load_output=False)

    def register(self, jobs_per_worker: int) -> None:
        self._client.register_queue(QUEUE, worker_concurrency=jobs_per_worker)

    def add(self, session: Session, job_id: str) -> None:
        """Commits with the session, so a job is never recorded without being queued."""
        options: EnqueueOptions = {
            "workflow_name": WORKFLOW,
            "queue_name": QUEUE,
            "workflow_id": new_id(job_id),
            "app_version": APPLICATION_VERSION,
        }
        self._client.enqueue_in_transaction(session, options, job_id)

    def awaits(self, job_id: str) -> bool:
        """Whether a ticket for the job is waiting for a worker."""
        return bool(self._tickets(status="ENQUEUED", workflow_id_prefix=job_id))

    def holders(self) -> set[str]:
        """The workers that hold a ticket."""
        held = self._tickets(status="PENDING")
        return {ticket.executor_id for ticket in held if ticket.executor_id}

    def sweep(self) -> None:
        while spent := self._tickets(status=_SPENT, limit=_SWEPT_AT_ONCE):
            self._client.delete_workflows([ticket.workflow_id for ticket in spent])
