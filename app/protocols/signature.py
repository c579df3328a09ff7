"""A model's inputs and outputs as tensors."""

import orjson

from app.protocols.columns import invalid
from app.protocols.tensors import Datatype, OutputTensor, RequestedOutput, TensorMetadata
from core.scoring.scorer import Prediction, Scorer

_INPUT_TYPES: dict[str, Datatype] = {"number": "FP64", "boolean": "BOOL"}


def inputs_of(scorer: Scorer) -> list[TensorMetadata]:
    return [
        TensorMetadata(name=name, datatype=_INPUT_TYPES.get(field.column.type, "BYTES"), shape=[-1])
        for name, field in scorer.inputs.fields.items()
    ]


def outputs_of(scorer: Scorer) -> list[TensorMetadata]:
    classes = scorer.predictor.target.classes
    value = TensorMetadata(name="value", datatype=_datatype(classes), shape=[-1])
    if not classes:
        return [value]
    return [value, TensorMetadata(name="probabilities", datatype="FP64", shape=[-1, len(classes)])]


def output_tensors(
    scorer: Scorer, predictions: list[Prediction], asked: list[RequestedOutput] | None
) -> list[OutputTensor]:
    outputs = {output.name: output for output in outputs_of(scorer)}
    tensors = []
    for name in dict.fromkeys(output.name for output in asked) if asked else outputs:
        if name not in outputs:
            raise invalid(f"There is no output '{name[:100]}'. Ask for: {', '.join(outputs)}.")
        shape = [len(predictions), *outputs[name].shape[1:]]
        tensor = OutputTensor(name=name, datatype=outputs[name].datatype, shape=shape, data=[])
        if name == "value":
            tensor.data = [each["value"] for each in predictions]
        else:
            tensor.data = [p for each in predictions for p in each["probabilities"].values()]
            tensor.parameters = {"classes": orjson.dumps(scorer.predictor.target.classes).decode()}
        tensors.append(tensor)
    return tensors


def _datatype(classes: tuple[object, ...]) -> Datatype:
    kinds = set(map(type, classes))
    if kinds == {bool}:
        return "BOOL"
    if kinds == {int}:
        return "INT64"
    return "BYTES" if str in kinds else "FP64"
