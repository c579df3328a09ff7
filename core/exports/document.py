"""The JSON export: a whole model, which any Lineal can check and serve."""

import json
import sys
from collections.abc import Callable
from copy import deepcopy
from hashlib import sha256

from pydantic import ValidationError

from core.artifact.model import Model
from core.artifact.upgrade import FORMAT, upgraded
from core.errors import InputError
from core.exports.envelope import KIND, Export
from core.exports.soundness import check_soundness


def to_document(model: Model) -> bytes:
    plain = json.loads(model.model_dump_json())
    export = {"format": KIND, "version": FORMAT, "sha256": checksum(plain), "model": plain}
    return json.dumps(export, ensure_ascii=False, separators=(",", ":")).encode()


def from_document(document: object, *uses: Callable[[Model], object]) -> Model:
    """From parsed JSON that may come from anywhere. Each of `uses` is tried on the model."""
    if not isinstance(document, dict) or document.get("format") != KIND:
        raise _refusal(f'it has no "format": "{KIND}"')
    try:
        if isinstance(version := document.get("version"), int) and version > FORMAT:
            detail = f"The export is of a later version than {FORMAT}, the last that this reads."
            raise InputError("newer_format", f"{detail} Upgrade Lineal.")
        export = Export.model_validate(document, strict=True)
        if export.version < 1:
            raise ValueError(f"its 'version' is not from 1 to {FORMAT}")
        if export.sha256 != checksum(export.model):
            raise ValueError("it has changed since it was exported, for 'sha256' does not match")
        try:
            model = upgraded(deepcopy(export.model), export.version)
        except (KeyError, TypeError, AttributeError):
            raise ValueError(f"its model is not one of version {export.version}") from None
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
