"""The model file: built-in values and arrays only, under the number of their format."""

import io

import joblib

from core.artifact.model import Model
from core.artifact.upgrade import FORMAT, upgraded
from core.errors import LinealError


def dump(model: Model) -> bytes:
    file = io.BytesIO()
    joblib.dump({"format": FORMAT, "model": model.model_dump()}, file)
    return file.getvalue()


def load(data: bytes) -> Model:
    """Unpickles, so `data` must be a file of our own whose checksum has been verified."""
    stored = joblib.load(io.BytesIO(data))
    if stored["format"] > FORMAT:
        raise LinealError(
            "newer_format",
            f"The model is stored in format {stored['format']}, and this release of Lineal "
            f"reads up to format {FORMAT}. Upgrade Lineal.",
        )
    return upgraded(stored["model"], stored["format"])
