"""A bulk answer is written to a file first, so that a bad row can still make it an error."""

from typing import NamedTuple

from fastapi import Request, Response

from app.predictions import formats
from app.predictions.bulk.order import MLFLOW, Order, Source, Upload
from app.predictions.counting import counted
from app.predictions.schemas import PredictOptions
from app.predictions.tally import Tally, as_header
from app.service import Service
from app.state.scorers import Served
from app.web.bodies import file_response, save_upload
from core.base import Notice


class Receipt(NamedTuple):
    """What the headers say of an answer."""

    rows: int
    warnings: list[Notice]


async def answer_file(
    service: Service, request: Request, served: Served, options: PredictOptions, answer_type: str
) -> Response:
    async with service.scratch() as folder:
        upload = Upload(folder / "body", request.headers["content-type"])
        await save_upload(request, upload.body, service.config)
        return await answer_in_bulk(service, upload, served, options, answer_type)


async def answer_in_bulk(
    service: Service, source: Source, served: Served, options: PredictOptions, answer_type: str
) -> Response:
    async with service.scratch() as folder:
        path = folder / "answer"
        order = Order(source, served, options, answer_type, path, service.storage, service.config)
        receipt = await counted(service, served, service.in_child(_fulfil, order))
        headers = {
            "Lineal-Model": f"{served.version.model}@{served.version.number}",
            "Lineal-Rows": str(receipt.rows),
            "Lineal-Warnings": as_header(receipt.warnings),
        }
        return file_response(path, formats.JSON if answer_type == MLFLOW else answer_type, headers)


def _fulfil(order: Order) -> tuple[Receipt, Tally]:
    from app.predictions.bulk.run import run  # Here in the child, since it loads Arrow.

    tally, notices = run(order)
    return Receipt(tally.rows, notices + tally.summary), tally
