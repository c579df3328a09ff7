import pytest

from app.database import Database
from app.settings import Config
from app.storage import Storage


@pytest.fixture
def database(tmp_path):
    database = Database(Config(data_dir=tmp_path, database_url=None))
    database.migrate()
    yield database
    database.engine.dispose()


@pytest.fixture
def storage(tmp_path):
    storage = Storage(tmp_path)
    storage.prepare()
    return storage
