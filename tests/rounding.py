"""Compares the results of two computations that may round differently."""

import pytest
from pydantic import BaseModel


def up_to_rounding(expected, rel=1e-12, abs=1e-14):
    """For `==`: floats at any depth may differ in their last digits, and nothing else may differ.

    `abs` is for sums that cancel to nearly 0, whose error is that of terms of about 1. Pydantic
    models are compared by their `model_dump()`, which the other side must call.
    """
    match expected:
        case float():
            return pytest.approx(expected, rel=rel, abs=abs)
        case BaseModel():
            return up_to_rounding(expected.model_dump(), rel, abs)
        case dict():
            return {key: up_to_rounding(value, rel, abs) for key, value in expected.items()}
        case list():
            return [up_to_rounding(item, rel, abs) for item in expected]
        case tuple():
            return tuple(up_to_rounding(item, rel, abs) for item in expected)
    return expected
