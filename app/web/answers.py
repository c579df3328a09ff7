"""Answers that are already written. A large one is sent no faster than it is read."""

from collections.abc import AsyncIterator, Callable, Mapping
from pathlib import Path

from anyio import to_thread
from fastapi import Response
from fastapi.responses import StreamingResponse
from starlette.background import BackgroundTask
from starlette.types import Receive, Scope, Send

from app.web.callers import FREE_BYTES, caller

_BLOCK_BYTES = 512 << 10


class _Written(Response):
    """It sets its own headers, since Starlette's way would slow a small prediction."""

    status_code, background = 200, None

    def __init__(self, content: bytes | str, media_type: bytes = b"application/json") -> None:
        self.body = content.encode() if isinstance(content, str) else content
        size = len(self.body)
        self.raw_headers = [(b"content-length", b"%d" % size), (b"content-type", media_type)]
        if size > FREE_BYTES:
            caller.get().buffer("answers", size)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
        last = self.body
        # Sent whole, it would lie in the connection's buffer, uncounted, once the request ended.
        if len(last) > FREE_BYTES:
            for start in range(0, len(last), _BLOCK_BYTES):
                block = last[start : start + _BLOCK_BYTES]
                await send({"type": "http.response.body", "body": block, "more_body": True})
            last = b""
        await send({"type": "http.response.body", "body": last})


json_response: Callable[[bytes | str], Response] = _Written


def written_response(content: bytes | str, media_type: str, headers: Mapping[str, str]) -> Response:
    charset = "; charset=utf-8" if media_type.startswith("text/") else ""
    response = _Written(content, f"{media_type}{charset}".encode())
    response.headers.update(headers)
    return response


def file_response(path: Path, media_type: str, headers: Mapping[str, str]) -> Response:
    """The file is opened at once, so its folder may be removed before it is sent."""
    file, size = path.open("rb"), path.stat().st_size

    async def blocks() -> AsyncIterator[bytes]:
        # No read looks for the end: meanwhile, the caller's next request would count as pipelined.
        for _ in range(0, size, _BLOCK_BYTES):
            yield await to_thread.run_sync(file.read, _BLOCK_BYTES)

    headers = {**headers, "Content-Length": str(size)}
    return StreamingResponse(blocks(), 200, headers, media_type, BackgroundTask(file.close))
