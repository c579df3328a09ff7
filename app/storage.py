"""The files: a folder, or an S3 prefix. A file is written once and never changed."""

import errno
import fcntl
import io
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path
from tempfile import mkdtemp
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
        """A local folder for work in progress: locked while in use, and removed afterwards."""
        parent = self.data_dir / "scratch"
        with naming_a_full_disk(), ExitStack() as stack:
            with _locked(parent, fcntl.LOCK_SH):  # So that no sweep sees it before it is locked.
                folder = Path(mkdtemp(dir=parent))
                stack.enter_context(_locked(folder, fcntl.LOCK_SH))
            stack.callback(shutil.rmtree, folder, ignore_errors=True)
            yield folder

    def sweep_scratch(self) -> None:
        """Removes the folders of processes that were killed, since their locks died with them."""
        with _locked(self.data_dir / "scratch", fcntl.LOCK_EX):
            folders = list((self.data_dir / "scratch").iterdir())
        for folder in folders:
            with suppress(OSError), _locked(folder, fcntl.LOCK_EX | fcntl.LOCK_NB):
                shutil.rmtree(folder)

    def put(self, key: str, content: Path | bytes) -> None:
        """Returns once the file would survive a power cut. A path may be moved, not copied."""
        path = self.data_dir / "files" / key
        with _named_failures():
            if not (self.url is None and isinstance(content, Path) and _moved(content, path)):
                self._store.put(key, content)
            if self.url is None:
                _sync(path, path.parent, path.parent.parent)

    def sync(self) -> None:
        """Makes the data folder itself, and the names in it, survive a power cut."""
        _sync(self.data_dir, self.data_dir.parent)

    def get(self, key: str) -> bytes:
        with _named_failures(key):
            return bytes(self._store.get(key).bytes())

    def download(self, key: str, path: Path) -> None:
        with self.open(key) as source, path.open("wb") as target:
            shutil.copyfileobj(source, target, 16 << 20)

    def open(self, key: str) -> IO[bytes]:
        with _named_failures(key):
            if self.url is None:
                return (self.data_dir / "files" / key).open("rb")
            return io.BufferedReader(_RemoteFile(_bucket(self.url), key))

    def written(self, folder: str) -> dict[str, datetime]:
        """Each key in the folder, and when it was written."""
        if self.url:
            with _named_failures():
                files = _bucket(self.url).list(folder).collect()
            return {file["path"]: file["last_modified"] for file in files}
        times = {}
        for path in (self.data_dir / "files" / folder).glob("*"):  # obstore hides partial files.
            with suppress(FileNotFoundError):
                times[f"{folder}/{path.name}"] = datetime.fromtimestamp(path.stat().st_mtime, UTC)
        return times

    def discard(self, key: str) -> None:
        """For a file that no record names. If this fails, a later sweep removes it."""
        with suppress(BaseError, OSError):
            if self.url:
                _bucket(self.url).delete(key)
            else:
                (self.data_dir / "files" / key).unlink()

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


def _moved(source: Path, target: Path) -> bool:
    """False if it needs copying, as it does between file systems."""
    try:
        target.parent.mkdir(exist_ok=True)
        source.rename(target)
    except OSError:
        return False
    return True


@contextmanager
def _descriptor(path: Path) -> Iterator[int]:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


@contextmanager
def _locked(path: Path, how: int) -> Iterator[None]:
    with _descriptor(path) as descriptor:
        fcntl.flock(descriptor, how)
        yield


def _sync(*paths: Path) -> None:
    for path in paths:
        with _descriptor(path) as descriptor:
            os.fsync(descriptor)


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
def _named_failures(reading: str | None = None) -> Iterator[None]:
    try:
        with naming_a_full_disk():
            yield
    except (FileNotFoundError, BaseError) as error:
        if reading and isinstance(error, FileNotFoundError):  # Else it is the bucket that is gone.
            detail = f"The stored file '{reading}' is missing. Restore it from a backup."
            missing = DamagedError("missing_file", detail)
            missing.missing_key = reading
            raise missing from error
        detail = "The file store cannot be reached, or refuses Lineal. Try again shortly."
        raise UnavailableError("storage_unavailable", detail) from error
