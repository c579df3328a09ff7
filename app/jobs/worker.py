"""A worker process: it runs queued jobs, and takes over those of workers that have died."""

import os
import signal
import threading
import time
from contextlib import suppress
from typing import NoReturn

from dbos import DBOS

from app import logs
from app.database import Database, new_id
from app.jobs import heartbeats, ownership, queue, training
from app.jobs.runs import JobRunner
from app.logs import fields, log
from app.processes import children
from app.settings import Config
from app.storage import Storage
from core.errors import LinealError

_BEAT_SECONDS = 1


def work(config: Config) -> NoReturn:
    """Runs until SIGTERM, Ctrl-C or the end of a supervising process."""
    logs.configure(config.log_level)
    worker = Worker(config)
    for stop in (signal.SIGTERM, signal.SIGINT):
        signal.signal(stop, lambda *_: worker.stopping.set())
    children.when_parent_ends(worker.stopping.set)
    children.preload(training.PRELOADED)
    worker.start()
    worker.keep_watch()
    worker.leave()
    os._exit(0)  # The jobs' threads must not finish, and their processes end with this one.


class Worker:
    def __init__(self, config: Config) -> None:
        self.id = new_id("worker")
        self.stopping = threading.Event()
        self._config = config
        self._database = Database(config)
        self._storage = Storage(config.data_dir, config.storage_url)
        self._runner = JobRunner(self.id, config, self._database, self._storage)

    def start(self) -> None:
        self._storage.prepare()
        self._database.migrate()
        queue.JobQueue(self._database).register(self._config.worker_jobs)
        self._beat()
        DBOS(
            config={
                "name": queue.APPLICATION,
                "application_version": queue.APPLICATION_VERSION,
                "executor_id": self.id,
                "system_database_url": self._database.url,
                "run_migrations": False,
                "log_level": "WARNING",
            }
        )

        # Attempts are counted in the job's record, which can then say why it failed.
        @DBOS.workflow(name=queue.WORKFLOW, max_recovery_attempts=None)
        def train(job_id: str) -> None:
            self._runner.run(job_id)
            if self.stopping.is_set():
                # The job may have been handed back, and to return would take it off the queue.
                threading.Event().wait()

        DBOS.launch()
        log.info("worker started", extra=fields(worker=self.id, pid=os.getpid()))

    def keep_watch(self) -> None:
        judge_from = 0.0
        while not self.stopping.wait(_BEAT_SECONDS):
            try:
                self._beat()
                if time.monotonic() >= judge_from:
                    self._requeue_jobs_of_the_dead()
            except Exception as error:
                log.warning("heartbeat failed", extra=fields(error=type(error).__name__))
                # After an outage every worker looks dead, until it has had time to beat again.
                judge_from = time.monotonic() + self._config.worker_timeout_seconds

    def leave(self) -> None:
        # If this fails, the silence of its heartbeat says the same a little later.
        with suppress(LinealError), self._database.exclusive() as session:
            ownership.hand_back(session, self.id)
            heartbeats.leave(session, self.id)
        log.info("worker stopped", extra=fields(worker=self.id))

    def _beat(self) -> None:
        with self._database.session() as session:
            heartbeats.beat(session, self.id, self._config)

    def _requeue_jobs_of_the_dead(self) -> None:
        taken = DBOS.list_workflows(status="PENDING", load_input=False, load_output=False)
        holders = {workflow.executor_id for workflow in taken if workflow.executor_id}
        with self._database.session() as session:
            dead = sorted(holders - heartbeats.living(session, self._config) - {self.id})
        if dead:
            log.warning("taking over jobs", extra=fields(workers=dead))
            DBOS.recover_workflows(dead)
