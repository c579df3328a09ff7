"""What each input held in training, for a person or a form that is about to fill one in."""

from datetime import datetime, timedelta

from core.base import FrozenModel
from core.settings import Label
from core.tables.columns import ColumnType, Value
from core.tables.values import to_json
from core.terms.levels import Levels
from core.terms.numeric import Numeric
from core.terms.parts import EPOCH, GAP
from core.terms.plan import Encoder, Input, Plan
from core.terms.tokens import Tokens

_MOST_LEVELS = 200


class Seen(FrozenModel):
    levels: list[str]
    """The commonest values of a category, boolean or list, or else some of a list's items."""
    low: Label | None
    high: Label | None
    example: Label | None
    """A typical value."""


def seen_in_training(plan: Plan) -> dict[str, Seen]:
    own = {encoder.parts[0].column: encoder for encoder in plan.encoders if _holds_values(encoder)}
    return {given.column.name: _seen(given, own.get(given.column.name)) for given in plan.inputs}


def _holds_values(encoder: Encoder) -> bool:
    if isinstance(encoder, Numeric | Tokens):
        return encoder.part.view in ("number", "items")
    return isinstance(encoder, Levels) and (encoder.is_own or _is_of_whole_lists(encoder))


def _is_of_whole_lists(encoder: Levels) -> bool:
    """These come after a list's items, and make better examples."""
    return encoder.part.view == "level" and encoder.part.separator is not None


def _seen(given: Input, encoder: Encoder | None) -> Seen:
    if given.extent:
        low, high = given.extent
        typical = encoder.typical if isinstance(encoder, Numeric) else low
        is_whole = high - low > 20 or low % 1 == high % 1 == 0
        rounded = round(typical) if is_whole else float(f"{typical:.3g}")
        numbers = (low, high, float(min(max(rounded, low), high)))
        lowest, highest, example = (to_json(_value(n, given.column.type)) for n in numbers)
        return Seen(levels=[], low=lowest, high=highest, example=example)
    levels: list[str] = []
    if isinstance(encoder, Tokens):
        levels = list(encoder.vocabulary)
    elif isinstance(encoder, Levels):
        named = encoder.labels[:-1] if encoder.pooled else encoder.labels
        share = dict(zip(named, encoder.shares, strict=False))
        share |= dict.fromkeys(encoder.references, 1 - sum(encoder.shares))
        levels = sorted(share.keys() - {GAP}, key=lambda level: (-share[level], level))
    return Seen(levels=levels[:_MOST_LEVELS], low=None, high=None, example=next(iter(levels), None))


def _value(number: float, type: ColumnType) -> Value:
    """The reverse of `as_number`, to the second."""
    if type == "number":
        return number
    seconds = timedelta(seconds=round(number * {"date": 86_400, "time": 3_600}.get(type, 60)))
    if type == "duration":
        return seconds
    moment = EPOCH + min(seconds, datetime.max - EPOCH)
    return moment if type == "date" else moment.time()
