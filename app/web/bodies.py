"""Request bodies, read under their limits whatever their Content-Type says."""

import codecs
import zlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import anyio
import pydantic_core
from fastapi import Request, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, ValidationError
from starlette.requests import ClientDisconnect

from app.settings import Config
from app.web.problems import invalid_request
from core.errors import InputError, LimitError
from core.tables.nesting import nests_deeper

Shape = TypeVar("Shape", bound=BaseModel)

_BLOCK_BYTES = 2 << 20  # Enough to be worth the hand-over to a thread.
_GZIP_OR_DEFLATE = 32 + zlib.MAX_WBITS


async def read_json(request: Request, config: Config) -> bytes:
    """The bytes of a JSON body."""
    chunks, size = [], 0
    while True:
        message = await request.receive()
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        chunks.append(message.get("body", b""))
        size += len(chunks[-1])
        more = message.get("more_body", False)
        if (max(size, _declared_size(request)) if more else size) > config.max_json_bytes:
            raise _too_large_for_json(config)
        if not more:
            return b"".join(chunks)


async def save_upload(request: Request, path: Path, config: Config) -> None:
    """Streams a body to a file."""
    too_large = LimitError(
        "too_large",
        f"The upload is over the limit of {config.max_upload_bytes:,} bytes. "
        "Send a smaller file, or raise LINEAL_MAX_UPLOAD_BYTES.",
    )
    if _declared_size(request) > config.max_upload_bytes:
        raise too_large
    size, written, waiting = 0, 0, []
    async with await anyio.open_file(path, "wb") as file:
        async for chunk in request.stream():
            size += len(chunk)
            if size > config.max_upload_bytes:
                raise too_large
            waiting.append(chunk)
            if size - written >= _BLOCK_BYTES:
                await file.writelines(waiting)
                written, waiting = size, []
        await file.writelines(waiting)


async def read_packed(request: Request, config: Config) -> bytes:
    """`read_json` for a body that may have a Content-Encoding. The limit holds once unpacked."""
    body = await read_json(request, config)
    encoding = request.headers.get("content-encoding", "identity")
    if encoding == "identity":
        return body
    return await anyio.to_thread.run_sync(_unpacked, body, encoding, config)


def _unpacked(body: bytes, encoding: str, config: Config) -> bytes:
    unpacker = zlib.decompressobj(wbits=_GZIP_OR_DEFLATE)
    try:
        plain = unpacker.decompress(body, config.max_json_bytes + 1)
    except zlib.error:
        plain = b""
    if len(plain) > config.max_json_bytes:
        raise _too_large_for_json(config)
    if not unpacker.eof or unpacker.unused_data:
        detail = f"The body cannot be unpacked as '{encoding[:40]}'. Use gzip or deflate, or none."
        raise InputError("invalid_encoding", detail)
    return plain


def parse_json(body: bytes, config: Config) -> Any:
    """NaN and Infinity get through, so that what reads the rows can say where they stand."""
    try:
        value = pydantic_core.from_json(body.removeprefix(codecs.BOM_UTF8))
    except ValueError as error:
        if "recursion limit" in str(error):  # The parser's own, which is above any of ours.
            raise _too_deep(config) from error
        detail = f"The body is not valid JSON: {error}. Send one JSON object, in UTF-8."
        raise InputError("invalid_json", detail) from error
    openers = len(body) - len(body.replace(b"{", b"").replace(b"[", b""))  # Quicker than `count`.
    if nests_deeper(value, config.max_json_depth, most_nests=openers):
        raise _too_deep(config)
    return value


def parse_shape(shape: type[Shape], body: bytes, config: Config) -> Shape:
    return as_shape(shape, parse_json(body, config))


def as_shape(shape: type[Shape], value: object) -> Shape:
    if not isinstance(value, dict):
        names = ", ".join(field.alias or name for name, field in shape.model_fields.items())
        raise InputError("invalid_request", f"The body must be a JSON object. Its keys: {names}.")
    try:
        return shape.model_validate(value)
    except ValidationError as error:
        raise invalid_request(error.errors()) from None


def json_response(content: bytes | str) -> Response:
    """For JSON that is already written."""
    return Response(content, media_type="application/json")


def file_response(path: Path, media_type: str, headers: dict[str, str]) -> Response:
    """The file is opened at once, so its folder may be removed before it is sent."""
    file, size = path.open("rb"), path.stat().st_size

    def blocks() -> Iterator[bytes]:
        with file:
            yield from iter(partial(file.read, _BLOCK_BYTES), b"")

    return StreamingResponse(blocks(), 200, headers | {"Content-Length": str(size)}, media_type)


def _too_large_for_json(config: Config) -> LimitError:
    return LimitError(
        "too_large",
        f"The body is over the limit of {config.max_json_bytes:,} bytes for JSON. Send "
        "fewer rows, upload them to /datasets, or raise LINEAL_MAX_JSON_BYTES.",
    )


def _too_deep(config: Config) -> LimitError:
    return LimitError(
        "too_deep",
        f"The JSON nests deeper than {config.max_json_depth} levels. "
        "Send flat records, or raise LINEAL_MAX_JSON_DEPTH.",
    )


def _declared_size(request: Request) -> int:
    return int(request.headers.get("content-length", 0))
