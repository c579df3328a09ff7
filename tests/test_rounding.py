import pytest

from tests.rounding import up_to_rounding

ANSWER = {"rows": 10**15, "label": "a", "scores": [(0.3, 0.0)]}


def test_the_last_digits_may_differ_at_any_depth():
    found = ANSWER | {"scores": [(0.1 + 0.2, 0.1 + 0.2 - 0.3)]}
    assert found == up_to_rounding(ANSWER)


@pytest.mark.parametrize(
    "change",
    [
        {"scores": [(0.3 + 1e-11, 0.0)]},
        {"scores": [(0.3, 1e-13)]},
        {"scores": [(0.3, None)]},
        {"scores": []},
        {"rows": 10**15 + 1},
        {"label": "b"},
        {"more": None},
    ],
    ids=str,
)
def test_nothing_else_may_differ(change):
    assert ANSWER | change != up_to_rounding(ANSWER)
