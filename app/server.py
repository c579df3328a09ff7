"""The API on a socket."""

import asyncio
import os
import signal
import socket
import sys
from contextlib import suppress
from functools import partial
from types import FrameType
from typing import Any

import uvicorn
from fastapi import FastAPI

from app import logs
from app.gateway import Gateway
from app.logs import fields, log
from app.main import PRELOADED, create_api
from app.processes import forks
from app.service import Service
from app.settings import Config
from app.web.connections import connection_type, within_open_files
from app.web.security import is_loopback
from core.errors import InputError

_DRAIN_SECONDS = 5  # For a load balancer to see a probe fail.
_FINISH_SECONDS = 20  # For the requests under way when the port closes.


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, api: FastAPI) -> None:
        super().__init__(config)
        self._api = api

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        host, port = self.servers[0].sockets[0].getsockname()[:2]
        url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        log.info("serving", extra=fields(url=url, docs=f"{url}/docs"))

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        if sig == signal.SIGINT:  # Ctrl-C comes from a person, who has no balancer to wait for.
            self.config.timeout_lame_duck = 0
        super().handle_exit(sig, frame)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """The probes fail at once. All else goes on until the port closes."""
        self._api.state.stopping = True
        asyncio.get_running_loop().call_later(self.config.timeout_lame_duck, self._end_waits)
        late = (self._serve_the_last(one) for one in self.servers if self.config.timeout_lame_duck)
        await asyncio.gather(*late, super().shutdown(sockets))

    async def _serve_the_last(self, server: asyncio.Server) -> None:
        """Closing a port resets the callers in its queue, and a proxy cannot send a POST again."""
        loop, callers = asyncio.get_running_loop(), []
        ports = [socket.socket(fileno=os.dup(one.fileno())) for one in server.sockets]
        while server.is_serving():
            await asyncio.sleep(0.01)
        for port in ports:
            with port, suppress(OSError):
                port.setblocking(False)
                while True:
                    callers.append(port.accept()[0])
        states = {"server_state": self.server_state, "app_state": self.lifespan.state}
        kind: Any = self.config.http_protocol_class
        protocol = partial(kind, config=self.config, **states)
        for caller in callers:
            _, connection = await loop.connect_accepted_socket(protocol, caller)
            connection.shutdown()

    def _end_waits(self) -> None:
        self._api.state.service.draining = True


def serve(config: Config, host: str, port: int, *, with_worker: bool) -> None:
    if not config.has_keys and not is_loopback(host):
        raise InputError(
            "keys_required",
            f"Listening on '{host}' would open Lineal to anyone who can reach it. "
            "Set LINEAL_API_KEYS, or leave --host at 127.0.0.1.",
        )
    logs.configure(config.log_level)
    forks.start_server(PRELOADED, config.start_method)
    sys.setswitchinterval(0.001)  # How long a thread may keep the event loop waiting.
    config = within_open_files(config)
    service = Service(config)
    service.storage.prepare()
    service.database.migrate()
    service.catalog.refresh()
    api = create_api(service, with_worker=with_worker)
    options = uvicorn.Config(
        Gateway(api, service),
        host=host,
        port=port,
        lifespan="on",
        http=connection_type(config),
        ws="none",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=config.keep_alive_seconds,
        timeout_lame_duck=_drain_seconds(config, host),
        timeout_graceful_shutdown=_FINISH_SECONDS,
    )
    _Server(options, api).run()


def _drain_seconds(config: Config, host: str) -> int:
    if config.drain_seconds is not None:
        return config.drain_seconds
    return 0 if is_loopback(host) else _DRAIN_SECONDS
