"""The HTTP API, with every failure turned into a plain message."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any
from urllib.parse import quote

import httpx

from app.client.failures import CommandError, Exit
from app.client.terminal import progress

_BLOCK_BYTES = 1 << 20
_EXITS = {401: Exit.NOT_ALLOWED, 403: Exit.NOT_ALLOWED, 429: Exit.UNAVAILABLE}


def model_path(ref: str, *steps: str) -> str:
    return "/".join(["/models", *(quote(step, safe="@") for step in (ref, *steps))])


class Connection:
    def __init__(self, url: str, key: str | None) -> None:
        self._url = url if "://" in url else f"http://{url}"
        self._headers = {b"Authorization": f"Bearer {key.strip()}".encode()} if key else {}
        # The service limits how long its own work may take.
        self._http = httpx.Client(timeout=httpx.Timeout(None, connect=5))

    def call(self, method: str, path: str, **request: Any) -> Any:
        with self._answer(method, path, **request) as response:
            if response.status_code == httpx.codes.NO_CONTENT:
                return None
            if _media_type(response) != "application/json":
                raise self._stranger(response)
            response.read()
            return response.json()

    def items(self, path: str) -> Iterator[dict[str, Any]]:
        """Of every page."""
        page = self.call("GET", path)
        yield from page["items"]
        while page["next"]:
            page = self.call("GET", path, params={"cursor": page["next"]})
            yield from page["items"]

    def download(self, method: str, path: str, **request: Any) -> tuple[IO[bytes], httpx.Headers]:
        """The whole answer, in a temporary file: no output is touched until it has all come."""
        file = TemporaryFile()  # noqa: SIM115
        with self._answer(method, path, **request) as response:
            file.writelines(response.iter_bytes())
        file.seek(0)
        return file, response.headers

    @contextmanager
    def _answer(
        self, method: str, path: str, headers: dict[str, str] | None = None, **request: Any
    ) -> Iterator[httpx.Response]:
        address = self._url.rstrip("/") + path
        sent = httpx.Headers(self._headers)
        sent.update(headers)
        try:
            with self._http.stream(method, address, headers=sent, **request) as response:
                if not response.is_success:
                    raise self._refusal(response)
                yield response
        except (httpx.InvalidURL, httpx.UnsupportedProtocol, httpx.LocalProtocolError) as error:
            message = "Check --url and --key. An address looks like http://localhost:8000."
            raise CommandError(message, Exit.USAGE) from error
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            raise CommandError(
                f"No service answers at {self._url}. Start one with 'lineal serve', "
                f"or give its address with --url or LINEAL_URL.\nCause: {error}",
                Exit.UNAVAILABLE,
            ) from error
        except httpx.TransportError as error:
            message = f"The connection to {self._url} broke off. Try again."
            raise CommandError(message, Exit.UNAVAILABLE) from error

    def _refusal(self, response: httpx.Response) -> CommandError:
        if _media_type(response) != "application/problem+json":
            return self._stranger(response)
        response.read()
        problem, status = response.json(), response.status_code
        lines = [problem["detail"]]
        if status == httpx.codes.UNAUTHORIZED:
            lines = ["The key is missing or unknown. Give one with LINEAL_API_KEY or --key."]
        if status == httpx.codes.INTERNAL_SERVER_ERROR:
            lines.append(f"X-Request-ID: {response.headers.get('x-request-id')}")
        faults = [fault for fault in problem.get("errors", ()) if fault["row"] is not None]
        lines += [f"  Row {fault['row']}: {fault['message']}" for fault in faults[1:]]
        usual = Exit.UNAVAILABLE if response.is_server_error else Exit.REFUSED
        return CommandError("\n".join(lines), _EXITS.get(status, usual))

    def _stranger(self, response: httpx.Response) -> CommandError:
        return CommandError(
            f"What answers at {self._url} does not seem to be Lineal "
            f"(HTTP {response.status_code}). Check --url or LINEAL_URL.",
            Exit.UNAVAILABLE,
        )


def _media_type(response: httpx.Response) -> str:
    return str(response.headers.get("content-type", "")).partition(";")[0]


@contextmanager
def sending(path: Path, then: str) -> Iterator[Iterator[bytes]]:
    """A file's blocks, behind a progress bar. `then` names what is waited for after the last."""
    with path.open("rb") as file, progress("Uploading") as report:
        size = path.stat().st_size

        def blocks() -> Iterator[bytes]:
            while block := file.read(_BLOCK_BYTES):
                yield block
                report("Uploading", file.tell() / size if size else None)
            report(then, None)

        yield blocks()
