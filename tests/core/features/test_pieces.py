import numpy as np
import pytest

from core.terms.pieces import Pieces


@pytest.mark.parametrize("seed", range(8))
def test_the_table_finds_what_a_binary_search_does(seed):
    random = np.random.default_rng(seed)
    x = random.normal(size=5_000)
    x = [x, np.exp(8 * x), x.round(1) + 1e15, x * 1e-320, x.clip(-1, 1) * 1.7e308][seed % 5]
    points = np.unique(random.choice(x, 100))
    near = [np.nextafter(points, towards) for towards in (-np.inf, np.inf)]
    x = np.concatenate([x, points, *near, [-np.inf, np.inf]])
    assert (Pieces(points).of(x) == points.searchsorted(x, side="right")).all()
