"""HTTP, with retries. Every failure becomes a LinealError."""

import json
import os
import secrets
import time
import weakref
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from email.utils import parsedate_to_datetime
from itertools import count, islice
from tempfile import SpooledTemporaryFile
from typing import IO, Any, Literal, TypeAlias

import httpx

from lineal.errors import LinealError
from lineal.progress import Report, progress
from lineal.routes import ANY_FILE, JSON
from lineal.tables.cells import plain, to_json

Safety: TypeAlias = Literal["safe", "keyed", "prediction", "unsafe"]
"""What a repeat would do. `keyed` is safe by its Idempotency-Key. A prediction may be logged."""

_BLOCK_BYTES = 1 << 20
_PAGE = 1000
_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 60
_NOT_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout)
_NOT_STARTED = ("unreachable", "overloaded", "queue_full")


class Connection:
    def __init__(self, url: str, key: str | None, timeout: float | None, retries: int) -> None:
        self._base = _address(url)
        self.url = str(self._base.copy_with(userinfo=b"")).rstrip("/")
        """Without a password, so that it can be shown."""
        self._headers = httpx.Headers(_authorization(key))
        self._timeout = httpx.Timeout(timeout, connect=5, pool=None)
        self._retries = retries
        self._pools: dict[int, httpx.Client] = {}

    def __getstate__(self) -> dict[str, Any]:
        """A copy in another process, as under joblib, opens connections of its own."""
        return vars(self) | {"_pools": {}}

    def close(self) -> None:
        if pool := self._pools.pop(os.getpid(), None):
            pool.close()

    def call(self, method: str, path: str, **request: Any) -> Any:
        """The JSON of the answer. The arguments are those of `answer`."""
        with self.answer(method, path, **request) as (content, headers):
            text = content.read()
            if method == "DELETE" and not text:
                return None
            if headers.get("content-type", "").startswith(JSON):
                with suppress(ValueError):
                    return json.loads(text)
            raise self.stranger()

    def read(self, path: str, **request: Any) -> bytes:
        with self.answer("GET", path, **request) as (content, _):
            return content.read()

    def items(self, path: str, limit: int | None = None, page: int = _PAGE, **params: Any) -> Any:
        """The list of the items on all pages, or of the first `limit`."""

        def every(cursor: str | None = None) -> Iterator[Any]:
            while True:
                asked = params | {"limit": min(limit or page, page), "cursor": cursor}
                found = self.call("GET", path, params=asked)
                yield from found["items"]
                if not (cursor := found["next"]):
                    return

        return list(islice(every(), limit))

    @contextmanager
    def answer(
        self,
        method: str,
        path: str,
        *,
        params: Mapping[str, Any] | None = None,
        body: Mapping[str, Any] | bytes | IO[bytes] | None = None,
        accept: str = "*/*",
        safety: Safety | None = None,
        stage: str | None = None,
        patient: bool = False,
    ) -> Iterator[tuple[IO[bytes], Mapping[str, str]]]:
        """The whole answer, and its headers. A `body` that is no file is JSON.

        `stage` names the wait for a progress bar. A `patient` request outlasts a restart.
        """
        safety = safety or ("safe" if method in ("GET", "PUT") else "unsafe")
        body = to_json(body) if isinstance(body, Mapping) else body
        headers = {"Accept": accept}
        if body is not None:
            headers["Content-Type"] = JSON if isinstance(body, bytes) else ANY_FILE
        if safety == "keyed":
            headers["Idempotency-Key"] = secrets.token_hex(16)
        query = {name: plain(value) for name, value in (params or {}).items() if value is not None}
        file = None if body is None or isinstance(body, bytes) else body

        retries = self._retries * (3 if patient else 1)
        with SpooledTemporaryFile(16 * _BLOCK_BYTES) as content:
            with progress(stage) if stage else _unreported() as report:
                for attempt in count():
                    sent = _blocks(file, report, stage or "") if file else body
                    error, given = self._try(method, path, query, headers, sent, content)
                    if error is None:
                        break
                    pause = _retry_after(given) or _FIRST_PAUSE * 2 ** min(attempt, 5)
                    is_spent = attempt >= retries or (file and not file.seekable())
                    if is_spent or pause > _LONGEST_PAUSE or not _may_repeat(error, safety):
                        raise error
                    time.sleep(pause)
            content.seek(0)
            yield content, given

    def _try(
        self,
        method: str,
        path: str,
        params: Mapping[str, Any],
        headers: Mapping[str, str],
        sent: Any,
        content: IO[bytes],
    ) -> tuple[LinealError | None, Mapping[str, str]]:
        content.seek(0)
        content.truncate()
        try:
            with self._pool().stream(
                method, path, params=params, headers=headers, content=sent
            ) as response:
                if not response.is_success:
                    return self._refusal(response), response.headers
                for block in response.iter_bytes():
                    content.write(block)
                return None, response.headers
        except _NOT_SENT as error:
            detail = (
                f"No service answers at {self.url} ({error}). "
                "Start one with 'lineal serve', or give its address in LINEAL_URL."
            )
            return LinealError("unreachable", detail), {}
        except httpx.TimeoutException:
            return LinealError("no_answer", f"{self.url} did not answer within the timeout."), {}
        except httpx.RequestError as error:
            detail = f"The connection to {self.url} broke off ({type(error).__name__})."
            return LinealError("no_answer", detail), {}
        except UnicodeEncodeError:
            return LinealError(
                "invalid_request", "An option is not valid text. Give it in UTF-8."
            ), {}

    def _pool(self) -> httpx.Client:
        """One for each process: a fork that shared a socket would get its parent's answers."""
        if (pid := os.getpid()) not in self._pools:
            self._pools[pid] = httpx.Client(
                base_url=self._base,
                headers=self._headers,
                timeout=self._timeout,
                # Loading the certificates takes 30 ms, and plain HTTP has no use for them.
                verify=self._base.scheme == "https",
            )
            weakref.finalize(self, self._pools[pid].close)  # Few scripts close their client.
        return self._pools[pid]

    def _refusal(self, response: httpx.Response) -> LinealError:
        status = response.status_code
        try:
            problem = json.loads(response.read())
        except ValueError:
            return self.stranger(status)
        match problem:
            case {"code": "unauthorized"}:
                detail = "The key is missing or unknown. Give one in LINEAL_API_KEY."
                return LinealError("unauthorized", detail, status)
            case {"code": str(code), "detail": str(detail)}:
                if status == 500:
                    detail += f" X-Request-ID: {response.headers.get('x-request-id')}"
                return LinealError(code, detail, status, problem.get("errors", ()))
            # The errors of the other protocols have no code of ours.
            case {"error": str(detail)} | {"error_code": _, "message": str(detail)} if (
                "x-request-id" in response.headers
            ):
                code = response.reason_phrase.lower().replace(" ", "_")
                return LinealError(code, detail, status)
        return self.stranger(status)

    def stranger(self, status: int | None = None) -> LinealError:
        given = f" (HTTP {status})" if status else ""
        detail = (
            f"What answers at {self.url} does not seem to be Lineal{given}. "
            "Check the address, and any proxy on the way."
        )
        return LinealError("not_lineal", detail, status)


def _address(url: str) -> httpx.URL:
    with suppress(httpx.InvalidURL):
        address = httpx.URL(url if "://" in url else f"http://{url}")
        if address.scheme in ("http", "https") and address.host and (address.port or 0) < 2**16:
            return address
    raise LinealError("invalid_url", "The address must look like http://localhost:8000.")


def _authorization(key: str | None) -> dict[bytes, bytes]:
    if not (key := (key or "").strip()):
        return {}
    if not key.isprintable():  # httpx would refuse it too, but quote it.
        raise LinealError("invalid_key", "The key holds a line break or a control character.")
    return {b"Authorization": f"Bearer {key}".encode()}


@contextmanager
def _unreported() -> Iterator[Report]:
    yield lambda stage, fraction: None


def _blocks(file: IO[bytes], report: Report, then: str) -> Iterator[bytes]:
    size = sent = 0
    if file.seekable():
        size = file.seek(0, os.SEEK_END)
        file.seek(0)
    while block := file.read(_BLOCK_BYTES):
        yield block
        sent += len(block)
        report("Uploading", sent / size if size else None)
    report(then, None)


def _may_repeat(error: LinealError, safety: Safety) -> bool:
    if error.code in _NOT_STARTED:
        return True
    if error.status in (429, 503):
        return safety != "unsafe"
    may_be_done = error.code == "no_answer" or error.status in (502, 504)
    return may_be_done and safety in ("safe", "keyed")


def _retry_after(headers: Mapping[str, str]) -> float | None:
    given = headers.get("retry-after", "")
    with suppress(ValueError):
        if given.isdigit():
            return int(given)
        return max(parsedate_to_datetime(given).timestamp() - time.time(), 0)
    return None
