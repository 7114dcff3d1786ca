"""Opening a database and bringing its schema up to date."""

from __future__ import annotations

import sqlite3
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import URL, Connection, Engine, create_engine, event, inspect, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError

from dualvcr_replay.errors import UserError, first_line

WRITES = "dualvcr_writes"
"""The execution option that marks a transaction as one that will write."""

_SQLITE_PRAGMAS = (
    "foreign_keys = ON",
    "synchronous = FULL",  # A step is acknowledged once committed, so a commit must survive a power cut.
    "secure_delete = ON",
)


def open_database(location: str | Path, *, create: bool) -> Engine:
    """Connect to a file or an SQLAlchemy URL. A missing SQLite file is made only if `create` is set."""
    url = _url(str(location))
    name = display_name(url)
    try:
        engine = _sqlite_engine(url, create) if url.get_backend_name() == "sqlite" else create_engine(url)
        _migrate(engine, name)
    except (DBAPIError, sqlite3.Error, ArgumentError, ImportError, OSError) as error:
        cause = first_line(getattr(error, "orig", error))
        raise UserError(f"{name}: cannot open the database ({cause}); check --db") from error
    return engine


def display_name(url: URL) -> str:
    return url.database or ":memory:" if url.get_backend_name() == "sqlite" else url.render_as_string()


def _url(location: str) -> URL:
    if "://" not in location:
        return URL.create("sqlite", database=str(Path(location).expanduser()))
    try:
        return make_url(location)
    except (ArgumentError, ValueError) as error:
        raise UserError("--db is neither a path nor an SQLAlchemy URL") from error


def _sqlite_engine(url: URL, create: bool) -> Engine:
    if url.database in (None, "", ":memory:"):
        raise UserError("a database in memory would lose the recording; give --db a file")
    path = Path(str(url.database))
    if create:
        path.parent.mkdir(parents=True, exist_ok=True)
    elif not path.exists():
        raise UserError(f"{path}: no such database; record or import something first, or check --db")
    engine = create_engine(url, connect_args={"timeout": 30, "isolation_level": None}, hide_parameters=True)

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        for pragma in _SQLITE_PRAGMAS:
            connection.execute(f"PRAGMA {pragma}")

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        # A transaction that reads first and writes later fails at once under contention, instead of waiting.
        connection.exec_driver_sql("BEGIN IMMEDIATE" if connection.get_execution_options().get(WRITES) else "BEGIN")

    return engine


def run_pragma(engine: Engine, pragma: str) -> None:
    """Run a pragma that SQLite allows only outside a transaction. Other databases need none."""
    if engine.dialect.name == "sqlite":
        connection = engine.raw_connection()
        try:
            connection.cursor().execute(f"PRAGMA {pragma}")
        finally:
            connection.close()


def _migrate(engine: Engine, name: str) -> None:
    config = Config()
    config.set_main_option("script_location", "dualvcr_db:migrations")
    scripts = ScriptDirectory.from_config(config)
    with engine.connect() as connection:
        revision = MigrationContext.configure(connection).get_current_revision()
        if revision is None and inspect(connection).get_table_names():
            raise UserError(f"{name}: this database belongs to another program; choose another --db")
    if revision == scripts.get_current_head():
        return
    if revision and revision not in {script.revision for script in scripts.walk_revisions()}:
        raise UserError(f"{name}: written by a newer dualvcr or another program; upgrade dualvcr, or check --db")
    run_pragma(engine, "journal_mode = WAL")
    with engine.execution_options(**{WRITES: True}).begin() as connection:
        config.attributes["connection"] = connection
        command.upgrade(config, "head")
