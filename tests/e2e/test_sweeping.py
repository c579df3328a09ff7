from datetime import timedelta

from dbos import DBOSClient

from app import sweeping
from app.database import Database, new_id
from app.state.queue import JobQueue
from tests.e2e.harness import eventually, ok


def test_orphans_and_spent_tickets_go_and_all_else_stays(deployment, monkeypatch):
    api = deployment.serve().api
    dataset = api.train_houses("houses")["dataset"]
    database, storage = Database(deployment.config), deployment.storage
    named = {*storage.written("models"), *storage.written("datasets")}
    storage.put(f"models/{new_id('model')}.joblib", b"orphan")

    monkeypatch.setattr(sweeping, "_GRACE", timedelta(minutes=-1))
    sweeping.sweep_orphans(database, storage)
    assert {*storage.written("models"), *storage.written("datasets")} == named
    for path in ("/models/houses", f"/datasets/{dataset}/rows"):
        ok(api.get(path))

    queue, tickets = JobQueue(database), DBOSClient(system_database_engine=database.engine)
    eventually(lambda: queue.sweep() or not tickets.list_workflows())
