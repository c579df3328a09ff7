"""A bulk answer is written to a file first, so that a bad row can still make it an error."""

from anyio import to_thread
from fastapi import Request, Response

from app.datasets.sources import Upload
from app.predictions.bulk.order import MLFLOW, Order, Receipt, Source
from app.predictions.counting import counted
from app.predictions.schemas import PredictOptions
from app.predictions.tally import Tally, as_header
from app.service import Service
from app.state.scorers import Served
from app.web import formats
from app.web.answers import file_response
from app.web.bodies import save_upload


async def answer_file(
    service: Service, request: Request, served: Served, options: PredictOptions, answer_type: str
) -> Response:
    async with service.scratch() as folder:
        # The answer must line up with the file, and give back what is kept as it was written.
        reading = options.reading.model_copy(
            update={
                "keep_blank_rows": True,
                "text": options.keep,
                "mark_long_rows": options.errors == "rows",
            }
        )
        content_type, limits = request.headers["content-type"], service.config.read_limits
        upload = Upload(folder / "body", content_type, reading, limits)
        await save_upload(request, upload.body, service.config)
        return await answer_in_bulk(service, upload, served, options, answer_type)


async def answer_in_bulk(
    service: Service, source: Source, served: Served, options: PredictOptions, answer_type: str
) -> Response:
    async with service.scratch() as folder:
        path = folder / "answer"
        stamp = service.recorder.stamp(served)
        sent = served.to_send(options.interval)
        order = Order(
            source, sent, options, answer_type, path, service.storage, service.config, stamp
        )
        pool = service.pool_for(order.cost)
        receipt = counted(service, served, await pool.run(_fulfil, order))
        if receipt.logged:
            await to_thread.run_sync(service.recorder.outbox.take, folder, receipt.logged)
        headers = {
            "Lineal-Model": f"{served.version.model}@{served.version.number}",
            "Lineal-Rows": str(receipt.rows),
            "Lineal-Warnings": as_header(receipt.warnings),
        }
        if options.errors == "rows":
            headers["Lineal-Failed-Rows"] = str(receipt.failed)
        return file_response(path, formats.JSON if answer_type == MLFLOW else answer_type, headers)


def _fulfil(order: Order) -> tuple[Receipt, Tally]:
    from app.predictions.bulk.run import run  # Here in the child, since it loads Arrow.

    return run(order)
