from typing import get_args

from app.audit.wording import WORDS
from core.artifact.diagnostics import CheckName
from core.settings import ModelType, Task


def test_every_type_and_check_has_words():
    assert set(get_args(ModelType)) <= WORDS.types.keys()
    assert set(get_args(CheckName)) <= WORDS.checks.keys()


def test_every_task_has_key_metrics_with_words():
    for task in get_args(Task):
        assert set(WORDS.key_metrics[task]) <= WORDS.metrics.keys()
