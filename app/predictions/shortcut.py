"""Recognises a prediction without FastAPI, whose routing costs more than the scoring does."""

from functools import lru_cache

from pydantic import ValidationError
from starlette.datastructures import QueryParams

from app.predictions.schemas import PredictOptions

ROUTE = "/models/{ref}/predict"


@lru_cache(maxsize=1024)
def match(method: str, path: str, query: bytes) -> tuple[str, PredictOptions] | None:
    """The ref and the options. None leaves a request to FastAPI, which words any mistake."""
    match method, path.split("/"):
        case "POST", ["", "models", ref, "predict"] if ref:
            given = QueryParams(query)
            try:
                return ref, PredictOptions.model_validate({**given, "keep": given.getlist("keep")})
            except ValidationError:
                return None
    return None
