"""The API on a socket."""

import socket
import sys

import uvicorn

from app import logs
from app.gateway import Gateway
from app.logs import fields, log
from app.main import PRELOADED, create_api
from app.processes import forks
from app.service import Service
from app.settings import Config
from app.web.security import is_loopback
from core.errors import InputError

_DRAIN_SECONDS = 20


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, service: Service) -> None:
        super().__init__(config)
        self._service = service

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        host, port = self.servers[0].sockets[0].getsockname()[:2]
        url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        log.info("serving", extra=fields(url=url, docs=f"{url}/docs"))

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._service.draining = True
        await super().shutdown(sockets)


def serve(config: Config, host: str, port: int, *, with_worker: bool) -> None:
    if not config.has_keys and not is_loopback(host):
        raise InputError(
            "keys_required",
            f"Listening on '{host}' would open Lineal to anyone who can reach it. "
            "Set LINEAL_API_KEYS, or leave --host at 127.0.0.1.",
        )
    logs.configure(config.log_level)
    forks.start_server(PRELOADED)
    sys.setswitchinterval(0.001)  # How long a thread may keep the event loop waiting.
    service = Service(config)
    service.storage.prepare()
    service.database.migrate()
    service.catalog.refresh()
    options = uvicorn.Config(
        Gateway(create_api(service, with_worker=with_worker), service),
        host=host,
        port=port,
        lifespan="on",
        http="httptools",
        ws="none",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=75,
        timeout_graceful_shutdown=_DRAIN_SECONDS,
    )
    _Server(options, service).run()
