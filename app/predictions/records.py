"""The records in a JSON request."""

from app.predictions.schemas import PredictRequest
from app.settings import Config
from app.web.bodies import as_shape, parse_json
from core.errors import InputError, LimitError

_FOR_A_FILE = "For a file, give its Content-Type, such as text/csv."


class DatasetId(str):
    """What a request names in place of rows."""


def rows_or_dataset(body: bytes, config: Config) -> list[object] | DatasetId:
    try:
        asked = parse_json(body, config)
    except InputError as error:
        raise InputError(error.code, f"{error.detail} {_FOR_A_FILE}") from None
    if type(asked) is not dict or not ("rows" in asked or "dataset" in asked):
        raise InputError(
            "invalid_request", 'Send the records as {"rows": [{...}, {...}]}, or {"dataset": ID}.'
        )
    # The scorer checks every record itself, so plain rows can do without the schema.
    if len(asked) > 1 or type(asked.get("rows")) is not list:
        dataset = as_shape(PredictRequest, asked).dataset
        if dataset is not None:
            return DatasetId(dataset)
    rows: list[object] = asked["rows"]
    check_row_count(len(rows), config)
    return rows


def check_row_count(count: int, config: Config) -> None:
    if count > config.max_predict_rows:
        raise LimitError(
            "too_many_rows",
            f"{count:,} rows are over the limit of {config.max_predict_rows:,} for one request. "
            "Send them in parts or as a file, or raise LINEAL_MAX_PREDICT_ROWS.",
        )
