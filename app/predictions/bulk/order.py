"""What the serving process hands to the child that scores a table, and what it gets back."""

from pathlib import Path
from typing import NamedTuple, TypeAlias

from app.datasets.sources import Upload
from app.predictions.schemas import PredictOptions
from app.settings import Config
from app.state.datasets import Dataset
from app.state.scorers import Served
from app.storage import Storage
from core.base import Notice

MLFLOW = "mlflow"  # An answer type beside the media types: JSON, in MLflow's shape.


Source: TypeAlias = Upload | Dataset | bytes  # The bytes of a JSON body with rows.


class Order(NamedTuple):
    source: Source
    served: Served
    options: PredictOptions
    answer_type: str
    destination: Path
    storage: Storage
    config: Config

    @property
    def columns(self) -> list[str]:
        """Those that have to be read."""
        return list(dict.fromkeys([*self.served.scorer.inputs.fields, *self.options.keep]))


class Receipt(NamedTuple):
    """What the headers say of an answer."""

    rows: int
    failed: int
    warnings: list[Notice]
