"""The model file: built-in values and arrays only, so that no refactoring can break it."""

import io

import joblib

from core.artifact.model import Model
from core.errors import LinealError

FORMAT = 1


def dump(model: Model) -> bytes:
    file = io.BytesIO()
    joblib.dump({"format": FORMAT, "model": model.model_dump()}, file)
    return file.getvalue()


def load(data: bytes) -> Model:
    """Unpickles, so `data` must be a file of our own whose checksum has been verified."""
    stored = joblib.load(io.BytesIO(data))
    if stored["format"] != FORMAT:
        raise LinealError(
            "newer_format",
            f"The model is stored in format {stored['format']}, and this release of Lineal "
            f"reads format {FORMAT}. Upgrade Lineal.",
        )
    return Model.model_validate(stored["model"])
