"""The Open Inference Protocol's messages, and the columns that their tensors hold."""

import math
import struct
from collections.abc import Iterator
from typing import Annotated, Any, Literal, TypeAlias

import numpy as np
from pydantic import BaseModel, Field, StrictBool, StrictInt

from app.predictions.records import check_row_count
from app.protocols.columns import invalid
from app.settings import Config

Datatype: TypeAlias = Literal[
    "BOOL", "UINT8", "UINT16", "UINT32", "UINT64", "INT8", "INT16", "INT32", "INT64",
    "FP16", "FP32", "FP64", "BYTES",
]  # fmt: skip
Count: TypeAlias = Annotated[StrictInt, Field(ge=0, lt=2**63)]

_LENGTH = struct.Struct("<I")


class TensorMetadata(BaseModel):
    name: str
    datatype: Datatype
    shape: list[int]


class InputParameters(BaseModel):
    binary_data_size: Count | None = None


class InputTensor(BaseModel):
    """One column, of shape [N] or [N, 1]."""

    name: str
    datatype: Datatype
    shape: list[Count] = Field(max_length=8)
    parameters: InputParameters | None = None
    data: list[Any] | None = None


class RequestedOutput(BaseModel):
    name: str


class InferenceParameters(BaseModel):
    strict: StrictBool = Field(False, description="Refuse a row that would get a warning.")


class InferenceRequest(BaseModel):
    id: str | None = None
    parameters: InferenceParameters | None = None
    inputs: list[InputTensor] = Field(min_length=1)
    outputs: list[RequestedOutput] | None = None


class OutputTensor(TensorMetadata):
    data: list[Any]
    parameters: dict[str, str] | None = Field(
        None, description="For `probabilities`: `classes`, a JSON list in the order of the columns."
    )


class InferenceResponse(BaseModel):
    model_name: str
    model_version: str
    id: str | None = None
    parameters: dict[str, str] | None = Field(
        None, description="`warnings`, a JSON list with one for each code and column."
    )
    outputs: list[OutputTensor]


def columns_of(tensors: list[InputTensor], binary: memoryview, config: Config) -> list[list[Any]]:
    """`binary` is what follows the JSON: the tensors that have no `data`, one after another."""
    columns, start = [], 0
    for tensor in tensors:
        check_row_count(tensor.shape[0] if tensor.shape else 1, config)
        size = tensor.parameters.binary_data_size if tensor.parameters else None
        if size is None:
            columns.append(_checked(tensor, _from_json(tensor)))
            continue
        if start + size > len(binary):
            raise invalid(
                f"The body ends before the binary data of '{tensor.name}' does. "
                "Check 'binary_data_size' and the header Inference-Header-Content-Length."
            )
        columns.append(_checked(tensor, _from_bytes(tensor, binary[start : start + size])))
        start += size
    if start < len(binary):
        raise invalid(f"{len(binary) - start:,} bytes follow the last tensor's binary data.")
    return columns


def _checked(tensor: InputTensor, values: list[Any]) -> list[Any]:
    if math.prod(tensor.shape[1:]) != 1:
        raise invalid(
            f"'{tensor.name}' has the shape {tensor.shape}. Send one tensor for each column, "
            "named after it, of shape [N] or [N, 1]."
        )
    if len(values) != math.prod(tensor.shape):
        raise invalid(f"'{tensor.name}' has the shape {tensor.shape} but {len(values):,} values.")
    return values


def _from_json(tensor: InputTensor) -> list[Any]:
    if tensor.data is None:
        raise invalid(f"'{tensor.name}' needs 'data', or the parameter 'binary_data_size'.")
    return [cell[0] if type(cell) is list and len(cell) == 1 else cell for cell in tensor.data]


def _from_bytes(tensor: InputTensor, data: memoryview) -> list[Any]:
    try:
        if tensor.datatype == "BYTES":
            return list(_texts(data))
        dtype = np.dtype(tensor.datatype.lower().replace("fp", "float")).newbyteorder("<")
        return list(np.frombuffer(data, dtype).tolist())
    except UnicodeDecodeError:
        raise invalid(f"'{tensor.name}' holds text that is not UTF-8.") from None
    except (ValueError, struct.error):
        detail = f"The binary data of '{tensor.name}' ends within a {tensor.datatype} element."
        raise invalid(detail) from None


def _texts(data: memoryview) -> Iterator[str]:
    end = 0
    while end < len(data):
        start = end + _LENGTH.size
        end = start + _LENGTH.unpack_from(data, end)[0]
        if end > len(data):
            raise ValueError
        yield str(data[start:end], "utf-8")
