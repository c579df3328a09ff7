"""The records: SQLite in the data folder, or PostgreSQL."""

import secrets
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, ClassVar

from alembic import command
from alembic.config import Config as AlembicConfig
from dbos import DBOS
from sqlalchemy import JSON, URL, DateTime, Dialect, MetaData, create_engine, event, exc, make_url
from sqlalchemy import text as sql
from sqlalchemy.engine.interfaces import DBAPIConnection
from sqlalchemy.orm import DeclarativeBase, MappedAsDataclass, Session
from sqlalchemy.sql import Executable
from sqlalchemy.types import TypeDecorator

from app.errors import UnavailableError, disk_full
from app.logs import fields, log
from app.settings import Config
from core.errors import InputError

SQLITE_FILE = "lineal.sqlite"

_WRITE_LOCK = int.from_bytes(b"lineal")
_START_ATTEMPTS = 10
_POSTGRESQL_FULL = "53100"
_SQLITE_FULL = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_SHMSIZE)


class Moment(TypeDecorator[datetime]):
    """A time in UTC. SQLite would forget the zone."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


class Record(MappedAsDataclass, DeclarativeBase, kw_only=True):
    metadata = MetaData(
        naming_convention={
            "pk": "%(table_name)s_pk",
            "fk": "%(table_name)s_%(column_0_name)s_fk",
            "uq": "%(table_name)s_%(column_0_name)s_unique",
            "ix": "%(table_name)s_%(column_0_name)s_index",
        }
    )
    type_annotation_map: ClassVar = {datetime: Moment, dict[str, Any]: JSON}


def now() -> datetime:
    return datetime.now(UTC)


def new_id(kind: str) -> str:
    """Ids sort by age, so an id also serves as a cursor."""
    return f"{kind}_{time.time_ns() // 1000:014x}{secrets.token_hex(5)}"


class Database:
    def __init__(self, config: Config) -> None:
        if config.database_url:
            url = make_url(config.database_url).set(drivername="postgresql+psycopg")
            timeouts = {"connect_timeout": 3, "tcp_user_timeout": 10_000}
            self.engine = create_engine(
                url, hide_parameters=True, pool_pre_ping=True, connect_args=timeouts
            )
            event.listen(self.engine, "connect", _set_up_postgresql)
            self._take_lock = sql(f"SELECT pg_advisory_xact_lock({_WRITE_LOCK})")
            self._fix_view = sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        else:
            url = URL.create("sqlite", database=str(config.data_dir / SQLITE_FILE))
            self.engine = create_engine(url, hide_parameters=True, connect_args={"timeout": 30})
            event.listen(self.engine, "connect", _set_up_sqlite)
            self._take_lock = sql("BEGIN IMMEDIATE")
            self._fix_view = sql("BEGIN")
        self.url = url.render_as_string(hide_password=False)

    @contextmanager
    def session(self) -> Iterator[Session]:
        """A transaction for reading, or for a write that one statement decides."""
        with _named_failures(), Session(self.engine, expire_on_commit=False) as session:
            yield session
            session.commit()

    @contextmanager
    def exclusive(self) -> Iterator[Session]:
        """A transaction that reads and then writes. These run one at a time, on every replica."""
        with self.session() as session:
            session.execute(self._take_lock)
            yield session

    @contextmanager
    def snapshot(self) -> Iterator[Session]:
        """A transaction whose reads all see one moment. It holds up no writer."""
        with self.session() as session:
            session.execute(self._fix_view)
            yield session

    def holds(self, query: Executable, **values: object) -> bool:
        """Whether the query finds a row, at half the cost of a session."""
        with _named_failures(), self.engine.connect() as connection:
            return connection.execute(query, values).first() is not None

    def migrate(self) -> None:
        """Waits a little for a database that is starting, or that a replica is creating."""
        for _ in range(_START_ATTEMPTS - 1):
            try:
                return self._migrate()
            except UnavailableError as error:
                reason = str(error.__cause__)
                log.warning("waiting for the database", extra=fields(reason=reason))
                time.sleep(1)
        return self._migrate()

    def _migrate(self) -> None:
        alembic = AlembicConfig()
        alembic.set_main_option("script_location", str(Path(__file__).parent / "migrations"))
        with self.exclusive() as session:
            alembic.attributes["connection"] = session.connection()
            command.upgrade(alembic, "head")
        with _named_failures():
            DBOS.migrate(self.url)


def _set_up_postgresql(connection: DBAPIConnection, _: object) -> None:
    # So that a frozen process cannot keep its locks.
    connection.cursor().execute("SET idle_in_transaction_session_timeout = '5s'")
    connection.commit()


def _set_up_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.execute("PRAGMA journal_mode = WAL")
    connection.execute("PRAGMA foreign_keys = ON")


@contextmanager
def _named_failures() -> Iterator[None]:
    try:
        yield
    except exc.DataError as error:
        detail = "A name or an id holds a character that cannot be stored, such as NUL. Remove it."
        raise InputError("invalid_request", detail) from error
    except (exc.OperationalError, exc.InterfaceError, exc.InternalError, exc.TimeoutError) as error:
        cause = getattr(error, "orig", error)
        if getattr(cause, "sqlite_errorcode", None) in _SQLITE_FULL:
            raise disk_full() from cause
        if getattr(cause, "sqlstate", None) == _POSTGRESQL_FULL:
            raise disk_full() from cause
        detail = "The database cannot be reached. Try again shortly."
        raise UnavailableError("database_unavailable", detail) from cause
