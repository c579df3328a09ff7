"""How deep parsed JSON nests."""

import math
from collections.abc import Iterable
from itertools import chain
from typing import Any


def nests_deeper(value: object, limit: int, most_nests: float = math.inf) -> bool:
    """Goes down a level at a time, until it has met as many arrays and objects as there can be.

    With `most_nests` known, flat records are therefore not looked into.
    """
    if most_nests <= limit:
        return False
    nests, unmet = _nests_among([value]), most_nests
    for _ in range(limit):
        unmet -= len(nests)
        if not (nests and unmet):
            return False
        inside = (nest.values() if type(nest) is dict else nest for nest in nests)
        nests = _nests_among(chain.from_iterable(inside))
    return bool(nests)


def _nests_among(values: Iterable[object]) -> list[Any]:
    return [value for value in values if type(value) is dict or type(value) is list]
