"""What the version list says of each version's quality.

It is not stored, so that it is always what `GET /models/{ref}` says under this release's rules.
A file never changes, so each API process opens it once.
"""

from collections.abc import Sequence
from typing import NamedTuple

from app.errors import UnavailableError
from app.state.catalog import Catalog
from app.state.model_files import ModelFile
from app.storage import Storage
from core.audit.standing import Standing, standing_of
from core.errors import LinealError
from core.evaluation.assessment import headline
from core.evaluation.figures import Headline


class Judgement(NamedTuple):
    standing: Standing
    headline: Headline | None


class Judgements:
    """Only the event loop touches it."""

    def __init__(self, catalog: Catalog) -> None:
        self.by_file: dict[ModelFile, Judgement] = {}
        self._catalog = catalog

    def drop_deleted(self) -> None:
        if self.by_file:
            entries = self._catalog.models.values()
            files = {version.file for entry in entries for version in entry.versions}
            self.by_file = {file: kept for file, kept in self.by_file.items() if file in files}


def judge_files(storage: Storage, files: Sequence[ModelFile]) -> dict[ModelFile, Judgement]:
    """For a child process. One that cannot be opened is left out, and harms no other."""
    found = {}
    for file in files:
        try:
            model = file.load(storage)
        except UnavailableError:
            break  # Each of the others would wait as long.
        except LinealError:
            continue
        found[file] = Judgement(standing_of(model), headline(model))
    return found
