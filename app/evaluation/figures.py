"""Answers that need a whole model. They run in child processes, and give finished JSON."""

from pathlib import Path

from app.datasets.sources import rows_set_aside
from app.evaluation.schemas import Scoring
from app.state.datasets import Dataset
from app.state.model_files import ModelFile
from app.storage import Storage


def assessment_json(storage: Storage, file: ModelFile, scoring: Scoring) -> str:
    from core.evaluation.assessment import assess

    return assess(file.load(storage), scoring.beta, scoring.threshold).model_dump_json()


def evaluation_json(
    storage: Storage, file: ModelFile, source: Dataset | Path, scoring: Scoring
) -> str:
    from app.evaluation.frames import frames_for
    from core.evaluation.assessment import evaluate, evaluate_records
    from core.scoring.scorer import Scorer

    model, beta, threshold = file.load(storage), scoring.beta, scoring.threshold
    if isinstance(source, Path):
        return evaluate_records(model, rows_set_aside(source), beta, threshold).model_dump_json()
    frames = frames_for(
        Scorer(model.predictor).inputs, storage, source, target=model.predictor.target
    )
    return evaluate(model, frames, beta, threshold).model_dump_json()
