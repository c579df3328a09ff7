"""Answers that need a whole model. They run in child processes, and give finished text."""

from app.state.catalog import Version
from app.state.datasets import Dataset
from app.state.model_files import ModelFile
from app.storage import Storage

REPORT_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; "
    "base-uri 'none'; form-action 'none'"
)
"""The report runs nothing and fetches nothing. The page says so too, for when it is saved."""


def diagnostics_json(storage: Storage, file: ModelFile) -> str:
    return file.load(storage).audit.diagnostics.model_dump_json()


def report_html(storage: Storage, version: Version, dataset: Dataset | None) -> str:
    from app.audit.report import Report

    return Report(version.file.load(storage), version, dataset).html(REPORT_POLICY)
