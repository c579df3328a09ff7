"""uvicorn's HTTP connection, with what it lacks: a deadline for the caller's turn, and a cap.

Each connection looks at itself once a second, so a request pays for no timer.
"""

import asyncio
import resource
import socket
from contextlib import suppress
from http import HTTPStatus
from operator import attrgetter

from uvicorn.protocols.http.zttp_impl import ZttpProtocol
from zttp import Event

from app.errors import OverloadedError, StalledError
from app.logs import fields, log
from app.settings import Config
from app.web.problems import response_to
from core.errors import LinealError

GIVEN_UP = "lineal.given_up"  # The key in a request's scope of why its body is awaited no longer.

_MOST_AHEAD = 1 << 20  # Bytes of further requests, which the parser keeps until their turn.
_MOST_UNSENT = 128 << 10  # In the kernel. Behind its usual megabytes, a slow reader looks stalled.
_STALLS_TO_DISCARD = 10  # So many stall times is the longest that a refused body may go on.
_LAST_CALL_SECONDS = 1
_MOST_FILES = 10_240  # macOS refuses more, even where its hard limit is infinite.
_OWN_FILES = 200  # For the database, the store and child processes.
_FILES_FOR_A_PLACE = 8  # In all lanes together: scratch folders, a body and an answer.


def within_open_files(config: Config) -> Config:
    """Raises this process's limit on open files. If that is not enough, lowers the caps to fit."""
    needed = config.max_connections + _FILES_FOR_A_PLACE * config.max_pending_requests
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    soft, hard = (_MOST_FILES if limit == resource.RLIM_INFINITY else limit for limit in limits)
    files = max(soft, min(hard, needed + _OWN_FILES))
    if files > soft:
        resource.setrlimit(resource.RLIMIT_NOFILE, (files, limits[1]))
    if files >= needed + _OWN_FILES:
        return config
    lowered = {
        name: max(1, getattr(config, name) * max(files - _OWN_FILES, files // 2) // needed)
        for name in ("max_connections", "max_pending_requests")
    }
    log.warning("limits lowered to fit ulimit -n", extra=fields(open_files=files, **lowered))
    return config.model_copy(update=lowered)


def connection_type(config: Config) -> type[asyncio.Protocol]:
    class Limited(_Connection):
        limits = config

    return Limited


class _Connection(ZttpProtocol):
    """On zttp, since httptools drops the body of a request that offers `Upgrade: h2c`."""

    limits: Config

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        with suppress(OSError):  # Not every sandbox has it.
            ours = transport.get_extra_info("socket")
            ours.setsockopt(socket.IPPROTO_TCP, socket.TCP_NOTSENT_LOWAT, _MOST_UNSENT)
        self.moved_at = self.loop.time()
        self._reads, self._ahead, self._quiet = 0, 0, 0.0
        self._progress: object = None
        self._refused_for, self._is_lingering = 0.0, False
        self._pause = min(1, self.limits.stall_seconds / 4)
        self._next_look = self.loop.call_later(self._pause, self._look)
        self._rest()
        if len(self.connections) > self.limits.max_connections:
            self._make_room()

    def connection_lost(self, exc: Exception | None) -> None:
        self._next_look.cancel()
        super().connection_lost(exc)
        if self.cycle:
            self.cycle.transport = self.transport  # Else each would keep the other in memory.

    def shutdown(self) -> None:
        if self.cycle is None and self.config.timeout_lame_duck:  # Its request may be on the way.
            self.loop.call_later(_LAST_CALL_SECONDS, ZttpProtocol.shutdown, self)
        else:
            super().shutdown()

    def data_received(self, data: bytes) -> None:
        self._reads += 1
        if self._is_lingering:
            self._unset_keepalive_if_required()
            return
        cycle = self.cycle
        if cycle is None or cycle.response_complete or cycle.more_body:
            self._ahead = 0
        else:
            self._ahead += len(data)
            if self._ahead > _MOST_AHEAD:  # A caller sends again what a closed connection lost.
                cycle.keep_alive = False
                return
        is_refused = self._is_refused()
        ZttpProtocol.data_received(self, data)
        if is_refused and self.cycle is cycle and not cycle.more_body:
            self._rest()

    def handle_events(self, event: Event) -> None:
        earlier = self.cycle
        ZttpProtocol.handle_events(self, event)
        if (cycle := self.cycle) is not earlier:
            self._refused_for = 0.0
            if cycle.scope["http_version"] == "1.0":  # uvicorn would keep it, and not say so.
                cycle.keep_alive = False
            if cycle.more_body:
                cycle.transport = _ClosedGently(self)  # type: ignore[assignment]

    def send_400_response(self, msg: str) -> None:
        limits = "The URL and each header may be 16 KiB long, and there may be 100 headers."
        super().send_400_response(f"{msg} {limits}")

    def close_gently(self) -> None:
        """Closing on a body that is still coming resets the connection, and loses the refusal."""
        if self._is_refused() and not self.transport.is_closing():
            self._is_lingering = True
            self.transport.write_eof()
        else:
            self.transport.close()

    def _is_refused(self) -> bool:
        """Whether the request was answered before its body had ended."""
        return self.cycle is not None and self.cycle.response_complete and self.cycle.more_body

    def _rest(self) -> None:
        """uvicorn does so only on an answer: not at first, nor when a refused body has ended."""
        self.timeout_keep_alive_task = self.loop.call_later(
            self.timeout_keep_alive, self.timeout_keep_alive_handler
        )

    def _look(self) -> None:
        self._next_look = self.loop.call_later(self._pause, self._look)
        unsent, is_idle = self.transport.get_write_buffer_size(), bool(self.timeout_keep_alive_task)
        # Only a body's bytes are progress: headers must end in time, however they trickle.
        is_in_body = self._awaits_body() or self._is_refused()
        progress = self.cycle, is_idle, unsent, is_in_body and self._reads
        if progress != self._progress:
            self._progress, self._quiet, self.moved_at = progress, 0.0, self.loop.time()
        elif unsent or (self.awaits_caller() and not is_idle):
            self._quiet += self._pause  # Not by the clock, which runs on while we are frozen.
        self._refused_for = self._refused_for + self._pause if self._is_refused() else 0.0
        if max(self._quiet, self._refused_for / _STALLS_TO_DISCARD) >= self.limits.stall_seconds:
            detail = (
                f"The request stalled for {self.limits.stall_seconds:g} seconds before it was "
                "complete. Send it again, or raise LINEAL_STALL_SECONDS."
            )
            self.give_up(StalledError("stalled", detail))

    def _make_room(self) -> None:
        """Whoever has kept us waiting longest gives way. If all are being served, the newcomer."""
        waited_for = (
            other
            for other in self.connections
            if isinstance(other, _Connection) and other is not self and other.awaits_caller()
        )
        detail = (
            f"This process is at its limit of {self.limits.max_connections:,} connections. "
            "Try again shortly, add replicas, or raise LINEAL_MAX_CONNECTIONS."
        )
        stalest = min(waited_for, key=attrgetter("moved_at"), default=self)
        stalest.give_up(OverloadedError("overloaded", detail))

    def awaits_caller(self) -> bool:
        if self.transport.get_write_buffer_size():
            return True
        is_between_requests = self.cycle is None or self.cycle.response_complete
        return (is_between_requests or self._awaits_body()) and not self.transport.is_closing()

    def _awaits_body(self) -> bool:
        cycle = self.cycle
        if cycle is None or not cycle.more_body or cycle.response_started:
            return False
        is_our_turn = self.flow.read_paused or cycle.waiting_for_100_continue
        return not is_our_turn and GIVEN_UP not in cycle.scope

    def give_up(self, error: LinealError) -> None:
        if self.transport.get_write_buffer_size():
            self.transport.abort()  # `close` would wait for it to be read.
        elif self._awaits_body():  # The route answers, in the words of its own protocol.
            self.cycle.scope[GIVEN_UP] = error  # type: ignore[literal-required]
            self.cycle.keep_alive, self.cycle.transport = False, self.transport
            self.cycle.message_event.set()
        else:
            if self.cycle is None or not self.cycle.more_body:  # Else it has had its refusal.
                self.transport.write(_last_answer(error))
            self.transport.close()


class _ClosedGently:
    """All that a request uses of its transport."""

    def __init__(self, connection: _Connection) -> None:
        self.write, self.is_closing = connection.transport.write, connection.transport.is_closing
        self.close = connection.close_gently


def _last_answer(error: LinealError) -> bytes:
    """Written by hand, since the parser answers only a request that it has read."""
    response = response_to(error, path="")
    status = f"HTTP/1.1 {response.status_code} {HTTPStatus(response.status_code).phrase}"
    headers = [b"%b: %b" % header for header in response.raw_headers]
    return b"\r\n".join([status.encode(), *headers, b"connection: close", b"", response.body])
