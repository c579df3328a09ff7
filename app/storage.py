"""The files: a folder, or an S3 prefix. A file is written once and never changed."""

import errno
import io
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

from obstore.exceptions import BaseError
from obstore.store import LocalStore, S3Store

from app.errors import DamagedError, UnavailableError, disk_full


@dataclass(frozen=True)
class Storage:
    """Only an address, so that it can be sent to other processes."""

    data_dir: Path
    url: str | None = None

    def prepare(self) -> None:
        self.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        for name in ("files", "scratch"):
            (self.data_dir / name).mkdir(exist_ok=True)

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A local folder for work in progress, removed afterwards."""
        parent = self.data_dir / "scratch"
        with (
            naming_a_full_disk(),
            TemporaryDirectory(dir=parent, ignore_cleanup_errors=True) as folder,
        ):
            yield Path(folder)

    def put(self, key: str, content: Path | bytes) -> None:
        """Returns once the file would survive a power cut."""
        with _named_failures(key):
            self._store.put(key, content)
        if self.url is None:
            path = self.data_dir / "files" / key
            for written in (path, path.parent, path.parent.parent):
                _sync(written)

    def get(self, key: str) -> bytes:
        with _named_failures(key):
            return bytes(self._store.get(key).bytes())

    def open(self, key: str) -> IO[bytes]:
        with _named_failures(key):
            if self.url is None:
                return (self.data_dir / "files" / key).open("rb")
            return io.BufferedReader(_RemoteFile(_bucket(self.url), key))

    def discard(self, key: str) -> None:
        """For a file that no record names. If this fails, only space is lost."""
        with suppress(BaseError, OSError):
            self._store.delete(key)

    @property
    def _store(self) -> LocalStore | S3Store:
        return _bucket(self.url) if self.url else LocalStore(self.data_dir / "files")


@cache
def _bucket(url: str) -> S3Store:
    """Credentials, region and endpoint come from the usual AWS_ variables."""
    return S3Store.from_url(
        url,
        client_options={"allow_http": True, "connect_timeout": timedelta(seconds=3)},
        retry_config={"max_retries": 3, "retry_timeout": timedelta(seconds=10)},
    )


class _RemoteFile(io.RawIOBase):
    """Fetches just the ranges that are read."""

    def __init__(self, store: S3Store, key: str) -> None:
        self._store = store
        self._key = key
        self._size = store.head(key)["size"]
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        length = min(len(buffer), self._size - self._position)
        if length <= 0:
            return 0
        with _named_failures(self._key):
            buffer[:length] = self._store.get_range(self._key, start=self._position, length=length)
        self._position += length
        return length


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def naming_a_full_disk() -> Iterator[None]:
    try:
        yield
    except (OSError, BaseError) as error:
        # Libraries written in Rust or C++ keep the system's words but not its number.
        if os.strerror(errno.ENOSPC) in str(error):
            raise disk_full() from error
        raise


@contextmanager
def _named_failures(key: str) -> Iterator[None]:
    try:
        with naming_a_full_disk():
            yield
    except FileNotFoundError as error:
        detail = f"The stored file '{key}' is missing. Restore it from a backup."
        raise DamagedError("missing_file", detail) from error
    except BaseError as error:
        detail = "The file store cannot be reached, or refuses Lineal. Try again shortly."
        raise UnavailableError("storage_unavailable", detail) from error
