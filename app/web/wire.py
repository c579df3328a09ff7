"""uvicorn's HTTP, with a response's head and body sent together.

Apart, they take two system calls and two packets, and the second costs a tenth of a prediction.
"""

import asyncio
from typing import Any, cast

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol


class Http(HttpToolsProtocol):
    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._holder = _HeadHolder(transport)
        self.transport = cast(asyncio.Transport, self._holder)

    def on_response_complete(self) -> None:
        self._holder.release()  # The answer to HEAD has no body to wait for.
        super().on_response_complete()


class _HeadHolder:
    """A transport that keeps the head of a success back until its body is written."""

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport = transport
        self._head = b""
        self.is_closing = transport.is_closing

    def write(self, data: bytes) -> None:
        if self._head:
            data, self._head = self._head + data, b""
            self._transport.write(data)
        elif data.startswith(b"HTTP/1.1 200 "):
            self._head = data
        else:
            self._transport.write(data)

    def release(self) -> None:
        if self._head and not self.is_closing():
            self.write(b"")

    def close(self) -> None:
        self.release()
        self._transport.close()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)
