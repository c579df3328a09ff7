import os

SEEDS = range(int(os.environ.get("LINEAL_TEST_SEEDS", "4")))
IS_LONG = len(SEEDS) >= 100


def at_most(share, outcomes):
    """Of a few seeds, one may go wrong by chance."""
    outcomes = list(outcomes)
    print(f"{sum(outcomes)} of {len(outcomes)}")
    return sum(outcomes) <= max(share * len(outcomes), not IS_LONG)
