"""The one handler behind POST /models/{ref}/predict, by either way in."""

import orjson
from anyio import to_thread
from fastapi import Request, Response
from starlette.exceptions import HTTPException

from app.datasets.routes import find_dataset
from app.errors import ForbiddenError
from app.predictions.bulk.answering import answer_file, answer_in_bulk
from app.predictions.counting import counted
from app.predictions.records import DatasetId, rows_or_dataset
from app.predictions.schemas import PredictOptions
from app.predictions.tally import Tally
from app.service import Service
from app.settings import Config
from app.state.datasets import Dataset
from app.state.scorers import Served
from app.web import formats
from app.web.bodies import json_response, read_json
from app.web.security import FULL_ACCESS


async def predict(
    service: Service,
    request: Request,
    headers: dict[bytes, bytes],
    ref: str,
    options: PredictOptions,
) -> Response:
    served = await service.scorers.get(ref)
    wanted = formats.answer_type(headers.get(b"accept", b""))
    if formats.is_file(headers.get(b"content-type", b"")):
        return await answer_file(service, request, served, options, _required(wanted))
    options.refuse_without_a_file()
    body = await read_json(request, service.config)
    as_they_are = wanted in (formats.JSON, None) and not options.keep and options.errors != "rows"
    scoring = service.for_body(body, _score, served, body, options, as_they_are, service.config)
    match await counted(service, served, scoring):
        case bytes() as answer:
            return json_response(answer)
        case DatasetId() as dataset_id:
            dataset = await _dataset(service, request, dataset_id)
            return await answer_in_bulk(service, dataset, served, options, _required(wanted))
        case _:
            return await answer_in_bulk(service, body, served, options, wanted or formats.JSON)


def _score(
    served: Served, body: bytes, options: PredictOptions, as_they_are: bool, config: Config
) -> tuple[bytes | DatasetId | None, Tally]:
    """The answer, if the body holds rows whose predictions can be sent as they are."""
    rows = rows_or_dataset(body, config)
    if isinstance(rows, DatasetId):
        return rows, Tally()
    if not as_they_are:
        return None, Tally()
    predictions = served.scorer.predict(
        rows, strict=options.strict, explain=options.explain, interval=options.interval
    )
    return orjson.dumps({**served.heading, "predictions": predictions}), Tally.of(predictions)


async def _dataset(service: Service, request: Request, dataset_id: str) -> Dataset:
    # Kept columns, explanations and even refusals would show what the dataset holds.
    if not request.scope[FULL_ACCESS]:
        raise ForbiddenError(
            "forbidden",
            "This key may score only the rows that it sends. "
            "For a stored dataset, use one of LINEAL_API_KEYS.",
        )
    return await to_thread.run_sync(find_dataset, service, dataset_id)


def _required(answer_type: str | None) -> str:
    if answer_type is None:
        raise HTTPException(406, f"Accept must allow one of: {', '.join(formats.ANSWER_TYPES)}")
    return answer_type
