from types import SimpleNamespace

import pytest

from app.processes.children import _finds_room


@pytest.mark.parametrize(
    ("used", "seconds", "has_room"), [(0.05, 0.05, True), (0.1, 1, False), (0.01, 0.001, False)]
)
def test_only_a_child_that_has_had_a_core_becomes_idle(used, seconds, has_room):
    child = SimpleNamespace(cpu_times=lambda: SimpleNamespace(user=used, system=0))
    assert _finds_room(child, seconds) == has_room
