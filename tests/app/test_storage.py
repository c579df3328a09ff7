import errno
from pathlib import Path

import pytest

from app.errors import UnavailableError
from app.storage import Storage


@pytest.fixture
def storage(tmp_path):
    storage = Storage(tmp_path / "data")
    storage.prepare()
    return storage


@pytest.fixture
def table(tmp_path):
    (tmp_path / "table").write_bytes(b"cells")
    return tmp_path / "table"


def test_a_file_is_moved_into_place(storage, table):
    storage.put("datasets/one", table)
    assert storage.get("datasets/one") == b"cells"
    assert not table.exists()


def test_a_file_on_another_file_system_is_copied(storage, table, monkeypatch):
    def refuse(*_):
        raise OSError(errno.EXDEV, "Invalid cross-device link")

    monkeypatch.setattr(Path, "rename", refuse)
    storage.put("datasets/one", table)
    assert storage.get("datasets/one") == b"cells"


def test_a_store_that_takes_no_file_is_unavailable(storage, table):
    (storage.data_dir / "files" / "datasets").write_text("Not a folder.")
    with pytest.raises(UnavailableError):
        storage.put("datasets/one", table)
    assert table.read_bytes() == b"cells"
