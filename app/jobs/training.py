"""What a job's child process does."""

import time

from app.datasets.files import table_of
from app.datasets.schemas import Dataset
from app.jobs.schemas import Progress
from app.models.files import SavedModel, save
from app.processes import children
from app.storage import Storage
from core.settings import Settings

PRELOADED = (__name__, "core.training")

_TELL_SECONDS = 0.1


def train_and_save(
    storage: Storage, dataset: Dataset, settings: Settings, memory: int
) -> SavedModel:
    from core.passes import Runner
    from core.training import train

    told = 0.0

    def progress(stage: str, fraction: float) -> None:
        nonlocal told
        if time.monotonic() - told >= _TELL_SECONDS:
            told = time.monotonic()
            children.tell(Progress(stage=stage, fraction=fraction))

    model = train(table_of(storage, dataset), settings, Runner(progress=progress, memory=memory))
    return save(storage, model)
