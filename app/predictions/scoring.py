"""The one handler behind POST /models/{ref}/predict, by either way in."""

import orjson
from fastapi import Request, Response

from app.predictions.schemas import PredictOptions, PredictRequest
from app.predictions.scorers import Served
from app.service import Service
from app.settings import Config
from app.web.bodies import as_shape, json_response, parse_json, read_json
from core.errors import InputError, LimitError


async def predict(
    service: Service, request: Request, ref: str, options: PredictOptions
) -> Response:
    served = await service.scorers.get(ref)
    body = await read_json(request, service.config)
    answer, rows, warning_codes = await service.for_body(
        body, _score, served, body, options, service.config
    )
    service.meters.count_predictions(served.version.model, rows, warning_codes)
    return json_response(answer)


def _score(
    served: Served, body: bytes, options: PredictOptions, config: Config
) -> tuple[bytes, int, list[str]]:
    predictions = served.scorer.predict(
        _rows(body, config),
        strict=options.strict,
        explain=options.explain,
        interval=options.interval,
    )
    answer = {
        "model": served.version.model,
        "version": served.version.number,
        **served.scorer.header,
        "predictions": predictions,
    }
    codes = [warning["code"] for each in predictions for warning in each.get("warnings", ())]
    return orjson.dumps(answer), len(predictions), codes


def _rows(body: bytes, config: Config) -> list[object]:
    asked = parse_json(body, config)
    if type(asked) is not dict or "rows" not in asked:
        raise InputError("invalid_request", 'Send the records as {"rows": [{...}, {...}]}.')
    # The scorer checks every record itself, so the schema is needed only to word a refusal.
    if len(asked) > 1 or type(asked["rows"]) is not list:
        as_shape(PredictRequest, asked)
    rows: list[object] = asked["rows"]
    if len(rows) > config.max_predict_rows:
        raise LimitError(
            "too_many_rows",
            f"{len(rows):,} rows are over the limit of {config.max_predict_rows:,} for one "
            "request. Send them in parts, or raise LINEAL_MAX_PREDICT_ROWS.",
        )
    return rows
