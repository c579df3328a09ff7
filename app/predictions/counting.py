"""Where every prediction is counted, whichever route asked for it."""

from collections.abc import Awaitable
from typing import TypeVar

from app.predictions.tally import Tally
from app.service import Service
from app.state.scorers import Served

T = TypeVar("T")


async def counted(service: Service, served: Served, scoring: Awaitable[tuple[T, Tally]]) -> T:
    """The answer of `scoring`. That may run in a child, so its tally comes back to the meters."""
    answer, tally = await scoring
    service.meters.count_predictions(served.version.model, tally.rows, tally.codes)
    return answer
