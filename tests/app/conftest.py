import pytest

from app.database import Database
from app.settings import Config


@pytest.fixture
def database(tmp_path):
    database = Database(Config(data_dir=tmp_path, database_url=None))
    database.migrate()
    yield database
    database.engine.dispose()
