import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.settings import Config
from app.web.bodies import parse_json
from core.errors import LimitError

CONFIG = Config(max_json_depth=3)
TRICKY_TEXT = st.text('[]{}"\\a', max_size=6)
VALUES = st.recursive(
    st.integers() | TRICKY_TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TRICKY_TEXT, inner, max_size=3),
)


def depth(value):
    if isinstance(value, dict):
        value = list(value.values())
    return 1 + max(map(depth, value), default=0) if isinstance(value, list) else 0


@given(VALUES)
@settings(derandomize=True, max_examples=300, deadline=None)
def test_only_real_nesting_counts_as_depth(value):
    body = json.dumps(value).encode()
    if depth(value) <= CONFIG.max_json_depth:
        assert parse_json(body, CONFIG) == value
    else:
        with pytest.raises(LimitError):
            parse_json(body, CONFIG)


def test_the_highest_limit_is_within_the_parsers_own():
    config = Config(max_json_depth=128)
    assert depth(parse_json(b"[" * 128 + b"]" * 128, config)) == 128
    with pytest.raises(LimitError):
        parse_json(b"[" * 129 + b"]" * 129, config)


def test_brackets_that_never_close_are_too_deep():
    with pytest.raises(LimitError):
        parse_json(b"[" * 100_000, CONFIG)


def test_a_long_code_keeps_its_digits():
    assert parse_json(b"99999999999999999999999", CONFIG) == 10**23 - 1
