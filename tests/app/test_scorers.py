import pickle
from types import SimpleNamespace

import numpy as np

from app.state.scorers import Served
from tests.core.helpers import NO_VALIDATION, fit


def test_a_child_is_sent_the_covariance_only_for_intervals():
    shops = [f"shop {chr(97 + n % 20)}{chr(97 + n // 20 % 10)}" for n in range(1_000)]
    y = np.random.default_rng(0).normal(size=1_000)
    model = fit({"shop": shops, "y": y}, "linear", **NO_VALIDATION)
    served = Served(SimpleNamespace(model="shops", number=1), model.predictor)
    lean, whole = (pickle.dumps(served.to_send(interval)) for interval in (None, 0.9))
    assert len(lean) < 8 * 200**2 / 10 and len(whole) > 8 * 200**2
    rows = [{"shop": shops[0]}]
    [plain] = pickle.loads(lean).scorer.predict(rows)
    [ranged] = pickle.loads(whole).scorer.predict(rows, interval=0.9)
    assert np.isclose(plain["value"], y[::200].mean()) and "interval" in ranged
