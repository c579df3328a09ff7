import os
import time
from datetime import timedelta

from app.database import Database, new_id, now
from app.settings import Config
from app.state.jobs import JobRecord
from app.sweeping import sign, sweep_orphans
from tests.app.versions import add_version


def aged(storage, key, hours):
    path = storage.data_dir / "files" / key
    path.parent.mkdir(exist_ok=True)
    path.touch()
    os.utime(path, (time.time() - 3600 * hours,) * 2)
    return key


def model_key():
    return f"models/{new_id('model')}.joblib"


def held(storage):
    return {*storage.written("models"), *storage.written("datasets")}


def test_only_old_files_of_ours_that_no_record_names_are_swept(database, storage):
    kept = {
        aged(storage, add_version(database, storage, "named"), hours=9),
        aged(storage, model_key(), hours=0.5),
        aged(storage, "models/someone-elses.joblib", hours=9),
    }
    for key in (model_key(), f"{model_key()}#1", f"datasets/{new_id('ds')}.parquet"):
        aged(storage, key, hours=2)
    sweep_orphans(database, storage)
    assert held(storage) == kept


def test_a_file_that_a_running_job_may_yet_publish_stays(database, storage):
    with database.session() as session:
        job = {"id": "job", "model": "m", "dataset": "d", "settings": {}, "promote": False}
        running = {"status": "running", "started": now() - timedelta(hours=5)}
        session.add(JobRecord(**job, **running, idempotency_key=None, fingerprint=None))
    waiting = aged(storage, model_key(), hours=4)
    aged(storage, model_key(), hours=7)
    sweep_orphans(database, storage)
    assert held(storage) == {waiting}


def test_a_new_database_does_not_sweep_the_files_of_another(database, storage, tmp_path_factory):
    sign(database, storage)
    key = aged(storage, add_version(database, storage, "precious"), hours=9)
    mistaken = Database(Config(data_dir=tmp_path_factory.mktemp("new"), database_url=None))
    mistaken.migrate()
    sweep_orphans(mistaken, storage)
    assert held(storage) == {key}


def test_scratch_in_use_is_not_swept(storage):
    abandoned = storage.data_dir / "scratch" / "abandoned"
    abandoned.mkdir()
    with storage.scratch() as folder:
        storage.sweep_scratch()
        assert (folder.exists(), abandoned.exists()) == (True, False)
    assert not folder.exists()
