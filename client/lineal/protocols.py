"""The routes that are meant for other tools' clients, in their own JSON."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal, cast

from lineal.answers import Json
from lineal.routes import route

if TYPE_CHECKING:
    from lineal.connection import Connection


class OpenInference:
    def __init__(self, http: "Connection") -> None:
        self._http = http

    def health(self, probe: Literal["live", "ready"] = "ready") -> Json:
        return cast(Json, self._http.call("GET", route("v2", "health", probe)))

    def metadata(self, ref: str | None = None) -> Json:
        """Of a model, or else of the server."""
        return cast(Json, self._http.call("GET", "/v2" if ref is None else _v2(ref)))

    def ready(self, ref: str) -> Json:
        return cast(Json, self._http.call("GET", _v2(ref, "ready")))

    def infer(self, ref: str, request: Mapping[str, Any]) -> Json:
        path = _v2(ref, "infer")
        return cast(Json, self._http.call("POST", path, body=request, safety="prediction"))


def _v2(ref: str, *steps: str) -> str:
    name, _, version = ref.partition("@")
    return route("v2", "models", name, *(("versions", version) if version else ()), *steps)


class Mlflow:
    def __init__(self, http: "Connection") -> None:
        self._http = http

    def probe(self, ref: str, what: Literal["ping", "health", "version"] = "ping") -> str:
        return self._http.read(route("models", ref, what)).decode()

    def invoke(self, ref: str, request: Mapping[str, Any]) -> Json:
        path = route("models", ref, "invocations")
        return cast(Json, self._http.call("POST", path, body=request, safety="prediction"))
