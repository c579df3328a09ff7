"""A model's file in storage."""

from dataclasses import dataclass
from hashlib import sha256

from app.database import new_id
from app.errors import DamagedError
from app.storage import Storage
from core.artifact import stored
from core.artifact.model import Model


@dataclass(frozen=True)
class ModelFile:
    key: str
    sha256: str

    def load(self, storage: Storage) -> Model:
        return stored.load(self.read(storage))

    def read(self, storage: Storage) -> bytes:
        content = storage.get(self.key)
        if sha256(content).hexdigest() != self.sha256:
            raise DamagedError(
                "damaged_model",
                f"The stored file '{self.key}' has changed since it was written. "
                "Restore it from a backup, or train the model again.",
            )
        return content


@dataclass(frozen=True)
class SavedModel:
    """A stored model that is not yet a version, with the facts that lists show of it."""

    file: ModelFile
    headline: dict[str, str]


def save(storage: Storage, model: Model, **facts: str) -> SavedModel:
    content = stored.dump(model)
    file = ModelFile(f"models/{new_id('model')}.joblib", sha256(content).hexdigest())
    storage.put(file.key, content)
    target = model.predictor.target
    task = "classification" if target.classes else "regression"
    headline = {"type": model.record.type, "task": task, "target": target.column.name}
    return SavedModel(file, headline | facts)
