from dataclasses import replace

from app.jobs.training import live_positive
from app.state.model_files import save
from tests.core.helpers import fit


def test_it_comes_from_the_record_or_else_from_the_file(storage):
    live = save(storage, fit({"x": [1, 2, 4], "y": ["good", "good", "bad"]}, "naive_bayes"))
    earlier = replace(live, headline=live.headline.model_copy(update={"positive": None}))
    assert [live_positive(storage, one, "y") for one in (live, earlier)] == ["bad", "bad"]
    assert live_positive(storage, live, "another target") is None
    storage.discard(live.file.key)
    assert [live_positive(storage, one, "y") for one in (live, earlier)] == ["bad", None]
