import pytest

from app import backups
from app.database import Database
from app.errors import NotFoundError
from app.jobs.ownership import Claim
from app.settings import Config
from app.state import jobs, models
from app.state.catalog import Catalog
from app.state.queue import JobQueue
from app.storage import Storage
from tests.app.versions import add_version


def config_of(folder):
    return Config(data_dir=folder, database_url=None, storage_url=None)


def test_a_model_replaced_during_the_copy(database, storage, tmp_path_factory, monkeypatch):
    old, get = add_version(database, storage, "old"), Storage.get

    def get_too_late(self, key):
        if key == old:
            with database.exclusive() as session:
                models.delete_model(session, "old")
            storage.discard(old)
            add_version(database, storage, "new")
        return get(self, key)

    monkeypatch.setattr(Storage, "get", get_too_late)
    folder = tmp_path_factory.mktemp("backup")
    assert backups.back_up(config_of(storage.data_dir), folder).damaged == []

    catalog = Catalog(Database(config_of(folder)))
    assert catalog.resolve("new").file.read(Storage(folder)) == b"new"
    assert list(catalog.models) == ["new"]


def test_a_running_job_is_restored_as_queued(database, storage, tmp_path_factory):
    with database.exclusive() as session:
        job = {"id": "job", "model": "m", "dataset": "d", "settings": {}, "promote": False}
        session.add(jobs.JobRecord(**job, idempotency_key=None, fingerprint=None))
        Claim.new("job", "worker").take(session, max_attempts=1)
    target = config_of(tmp_path_factory.mktemp("restored"))
    backups.restore(storage.data_dir, target)

    restored = Database(target)
    with restored.session() as session:
        record = jobs.get(session, "job")
    assert (record.status, record.attempts) == ("queued", 0)
    assert JobQueue(restored).awaits("job")


def test_a_folder_with_no_database_is_neither_backed_up_nor_restored(tmp_path):
    with pytest.raises(NotFoundError, match="no Lineal database"):
        backups.back_up(config_of(tmp_path / "mistyped"), tmp_path / "backup")
    with pytest.raises(NotFoundError, match="no Lineal database"):
        backups.restore(tmp_path, config_of(tmp_path / "data"))
    assert list(tmp_path.iterdir()) == []
