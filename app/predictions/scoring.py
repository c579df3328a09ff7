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
from app.processes import work
from app.service import Service
from app.settings import Config
from app.state.datasets import Dataset
from app.state.scorers import Served
from app.web import formats
from app.web.answers import json_response
from app.web.bodies import read_json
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
    cost = work.of_scoring_json(served.scorer, body, options.explain, options.interval)
    as_they_are = wanted in (formats.JSON, None) and not options.keep and options.errors != "rows"
    if not (as_they_are and cost <= work.MOST_IN_A_THREAD) and b"[" in body:  # Else, no rows.
        return await answer_in_bulk(service, body, served, options, wanted or formats.JSON)
    if cost <= work.MOST_ON_THE_LOOP:  # As `by_work` would, without the cost of a coroutine.
        scored = _score(served, body, options, service.config)
    else:
        scored = await service.by_work(cost, _score, served, body, options, service.config)
    answer = counted(service, served, scored)
    if isinstance(answer, bytes):
        service.recorder.add(served, body, answer, scored[1].rows)
        return json_response(answer)
    dataset = await _dataset(service, request, answer)
    return await answer_in_bulk(service, dataset, served, options, _required(wanted))


def _score(
    served: Served, body: bytes, options: PredictOptions, config: Config
) -> tuple[bytes | DatasetId, Tally]:
    """The answer, unless the body names a dataset."""
    rows = rows_or_dataset(body, config)
    if isinstance(rows, DatasetId):
        return rows, Tally()
    predictions = served.scorer.predict(
        rows, strict=options.strict, explain=options.explain, interval=options.interval
    )
    return orjson.dumps({**served.heading, "predictions": predictions}), Tally(predictions)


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
