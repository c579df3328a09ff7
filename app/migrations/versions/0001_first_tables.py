"""Datasets, jobs, workers, models, versions, aliases, and the database's identity."""

import secrets

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    _create_datasets()
    _create_jobs()
    _create_models()
    identity = op.create_table(
        "identity", sa.Column("id", sa.String), sa.PrimaryKeyConstraint("id", name="identity_pk")
    )
    op.bulk_insert(identity, [{"id": secrets.token_hex(12)}])


def _create_datasets() -> None:
    op.create_table(
        "datasets",
        sa.Column("id", sa.String),
        sa.Column("created", sa.DateTime, nullable=False),
        sa.Column("details", sa.JSON, nullable=False),
        sa.PrimaryKeyConstraint("id", name="datasets_pk"),
    )


def _create_jobs() -> None:
    op.create_table(
        "jobs",
        sa.Column("id", sa.String),
        sa.Column("model", sa.String, nullable=False),
        sa.Column("dataset", sa.String, nullable=False),
        sa.Column("settings", sa.JSON, nullable=False),
        sa.Column("promote", sa.Boolean, nullable=False),
        sa.Column("idempotency_key", sa.String),
        sa.Column("fingerprint", sa.String),
        sa.Column("status", sa.String, nullable=False),
        sa.Column("stage", sa.String, nullable=False),
        sa.Column("fraction", sa.Double, nullable=False),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.Column("owner", sa.String),
        sa.Column("version", sa.Integer),
        sa.Column("live", sa.Boolean, nullable=False),
        sa.Column("error", sa.JSON),
        sa.Column("created", sa.DateTime, nullable=False),
        sa.Column("started", sa.DateTime),
        sa.Column("finished", sa.DateTime),
        sa.PrimaryKeyConstraint("id", name="jobs_pk"),
        sa.UniqueConstraint("idempotency_key", name="jobs_idempotency_key_unique"),
        sa.Index("jobs_status_index", "status", "id"),
    )
    op.create_table(
        "workers",
        sa.Column("id", sa.String),
        sa.Column("heartbeat", sa.BigInteger, nullable=False),
        sa.PrimaryKeyConstraint("id", name="workers_pk"),
    )


def _create_models() -> None:
    op.create_table(
        "models",
        sa.Column("name", sa.String),
        sa.Column("last_version", sa.Integer, nullable=False),
        sa.Column("revision", sa.Integer, nullable=False),
        sa.PrimaryKeyConstraint("name", name="models_pk"),
        sa.Index("models_revision_index", "revision"),
    )
    op.create_table(
        "versions",
        sa.Column("model", sa.String),
        sa.Column("number", sa.Integer),
        sa.Column("file", sa.String, nullable=False),
        sa.Column("sha256", sa.String, nullable=False),
        sa.Column("dataset", sa.String),
        sa.Column("headline", sa.JSON, nullable=False),
        sa.Column("created", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("model", "number", name="versions_pk"),
        sa.ForeignKeyConstraint(["model"], ["models.name"], name="versions_model_fk"),
    )
    op.create_table(
        "aliases",
        sa.Column("model", sa.String),
        sa.Column("name", sa.String),
        sa.Column("version", sa.Integer, nullable=False),
        sa.PrimaryKeyConstraint("model", "name", name="aliases_pk"),
        sa.ForeignKeyConstraint(
            ["model", "version"], ["versions.model", "versions.number"], name="aliases_model_fk"
        ),
    )
