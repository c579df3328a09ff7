"""Keeps the fuzzer's targets in working order without atheris."""

from itertools import cycle, islice

import pytest

from tests.fuzz.targets import COLUMN_CELLS, RULES, SEEDS, TARGETS


@pytest.mark.parametrize("name", TARGETS)
def test_the_seeds_hold(name):
    seeds = SEEDS[name]
    for seed in islice(cycle(seeds), COLUMN_CELLS) if name in RULES else seeds:
        TARGETS[name](seed.encode())
