"""The JSON export: a whole model, which any Lineal can check and serve."""

import json
import sys
from collections.abc import Callable
from hashlib import sha256

from pydantic import ValidationError

from core.artifact.model import Model
from core.errors import InputError
from core.exports.envelope import FORMAT, VERSION, Export
from core.exports.soundness import check_soundness


def to_document(model: Model) -> bytes:
    plain = json.loads(model.model_dump_json())
    export = {"format": FORMAT, "version": VERSION, "sha256": checksum(plain), "model": plain}
    return json.dumps(export, ensure_ascii=False, separators=(",", ":")).encode()


def from_document(document: object, *uses: Callable[[Model], object]) -> Model:
    """From parsed JSON that may come from anywhere. Each of `uses` is tried on the model."""
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise _refusal(f'it has no "format": "{FORMAT}"')
    try:
        if isinstance(version := document.get("version"), int) and version > VERSION:
            detail = f"The export is of a later version than {VERSION}, the last that this reads."
            raise InputError("newer_format", f"{detail} Upgrade Lineal.")
        export = Export.model_validate(document, strict=True)
        if export.version != VERSION:
            raise ValueError(f"its 'version' is not {VERSION}")
        if export.sha256 != checksum(export.model):
            raise ValueError("it has changed since it was exported, for 'sha256' does not match")
        model = Model.model_validate(export.model)
        check_soundness(model, *uses)
    except ValidationError as error:
        mistake = error.errors()[0]
        place = ".".join(map(str, mistake["loc"]))[:200]
        raise _refusal(f"at '{place}': {mistake['msg'].removeprefix('Value error, ')}") from None
    except ValueError as error:
        raise _refusal(str(error)) from None
    return model


def checksum(model: object) -> str:
    """Unchanged by a tool that indents the file, sorts its keys or writes 1.0 as 1."""
    canonical = json.dumps(_as_floats(model), sort_keys=True)
    return sha256(canonical.encode()).hexdigest()


def _as_floats(value: object) -> object:
    if isinstance(value, list):
        return [*map(_as_floats, value)]
    if isinstance(value, dict):
        return {key: _as_floats(item) for key, item in value.items()}
    if isinstance(value, int | float) and not isinstance(value, bool):
        if not abs(value) <= sys.float_info.max:
            raise ValueError("it holds a number that is not finite")
        return value + 0.0  # Which also makes -0.0 plain 0.0.
    return value


def _refusal(reason: str) -> InputError:
    remedy = "Send the file as GET /models/{ref}/export?format=json gave it."
    return InputError("invalid_export", f"This is no valid export: {reason}. {remedy}")
