"""A version's request, made again on another table."""

from dataclasses import dataclass
from typing import Self

from app.errors import ConflictError
from app.state.datasets import Dataset
from app.state.model_files import ModelFile
from app.storage import Storage
from core.settings import Settings


@dataclass(frozen=True)
class Earlier:
    settings: Settings
    marks: dict[str, list[str]]
    """By column, the values that its caller said mean missing, such as -200."""

    @classmethod
    def of(cls, storage: Storage, file: ModelFile, of_its_job: Settings | None) -> Self:
        model = file.load(storage)
        if (settings := of_its_job or model.record.asked) is None:
            raise ConflictError(
                "request_unknown",
                "This version was trained by 0.1.0, which kept the request only with its job, and "
                "that job is not here. Send its 'settings' to /train.",
            )
        predictor = model.predictor
        columns = [predictor.target.column, *(given.column for given in predictor.plan.inputs)]
        marks = {one.name: [w for w in one.gap_words if w not in one.dropped] for one in columns}
        return cls(settings, marks)

    def settings_for(self, dataset: Dataset) -> Settings:
        """What was left out of another table, or tuned in it, need not be in this one."""
        asked, present = self.settings, {column.name: column for column in dataset.columns}
        columns = {name: own for name, own in asked.columns.items() if name in present}
        for name in filter(present.__contains__, self.marks):
            given = asked.of(name).missing or []
            known = {*present[name].gap_words, *map(str, given)}
            if lost := [mark for mark in self.marks[name] if mark not in known]:
                columns[name] = asked.of(name).model_copy(update={"missing": [*given, *lost]})
        exclude = [name for name in asked.exclude if name in present]
        return asked.model_copy(update={"exclude": exclude, "columns": columns})
