"""Opening a database and bringing its schema up to date."""

from __future__ import annotations

import sqlite3
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import URL, Connection, Engine, create_engine, event, inspect, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError
from sqlalchemy.orm import Session

from dualvcr_db.schema.table_rewriter import TableRewriter
from dualvcr_db.schema.tables import Base
from dualvcr_replay.errors import UserError, first_line

_WRITES = "dualvcr_writes"
"""The execution option that marks a transaction as one that will write."""

_SQLITE_PRAGMAS = (
    "foreign_keys = ON",
    "synchronous = FULL",  # A step is acknowledged once committed, so a commit must survive a power cut.
    "secure_delete = ON",
)

SECONDS_FOR_A_LOCK = 30


class StorageError(UserError):
    """The database is full, locked or out of reach. Nothing was written, and trying again may work."""


class Database:
    """A connection pool to a migrated database.

    Transactions that write take turns, so what one has read still holds when it commits.
    """

    def __init__(self, location: str | Path, *, create: bool) -> None:
        self.engine = _open(location, create=create)
        self.name = _display_name(self.engine.url)
        self._rewriter = TableRewriter(self.engine, Base.metadata.tables)

    @contextmanager
    def transaction(self, *, writes: bool = False) -> Iterator[Session]:
        """Open a transaction that commits on exit. Raise StorageError if the database fails."""
        try:
            with Session(self.engine.execution_options(**{_WRITES: writes}), expire_on_commit=False) as db, db.begin():
                yield db
        except DBAPIError as error:
            raise StorageError(f"{self.name}: {first_line(error.orig or error)}") from error

    def erase_deleted(self) -> None:
        """Remove from the database's files what committed transactions have deleted or overwritten."""
        if self.engine.dialect.name == "postgresql":
            self._rewriter.request()
        # SQLite overwrites deleted rows, but its write-ahead log keeps copies of them until it is emptied.
        _run_pragma(self.engine, "wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        """Finish erasing, and close the connections."""
        self._rewriter.close()
        self.engine.dispose()


def _open(location: str | Path, *, create: bool) -> Engine:
    """Connect to a file or an SQLAlchemy URL, migrate it, and return the engine.

    A missing SQLite file is made only if `create` is set.
    """
    url = _url(str(location))
    name = _display_name(url)
    try:
        engine = _sqlite_engine(url, create) if url.get_backend_name() == "sqlite" else _server_engine(url)
        _migrate(engine, name)
        if engine.dialect.name == "sqlite":
            _restrict_permissions(Path(str(url.database)))
    except ImportError as error:
        remedy = "install it, as `pip install 'dualvcr[postgresql]'` does for PostgreSQL"
        raise UserError(f"{name}: the driver {error.name} is missing; {remedy}") from error
    except (DBAPIError, sqlite3.Error, ArgumentError, OSError) as error:
        cause = first_line(getattr(error, "orig", error))
        raise UserError(f"{name}: cannot open the database ({cause}); check --db") from error
    return engine


def _display_name(url: URL) -> str:
    """Return a name for the database that is safe to show, as it holds no password."""
    is_file = url.get_backend_name() == "sqlite"
    return url.database or ":memory:" if is_file else url.set(query={}).render_as_string()


def _url(location: str) -> URL:
    if "://" not in location:
        return URL.create("sqlite", database=str(Path(location).expanduser()))
    try:
        url = make_url(location)
    except (ArgumentError, ValueError) as error:
        raise UserError("--db is neither a path nor an SQLAlchemy URL") from error
    return url.set(drivername="postgresql+psycopg") if url.drivername in ("postgres", "postgresql") else url


def _server_engine(url: URL) -> Engine:
    engine = create_engine(url, pool_pre_ping=True, hide_parameters=True)

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        options = connection.get_execution_options()
        if engine.dialect.name != "postgresql" or options.get("isolation_level") == "AUTOCOMMIT":
            return
        # As in SQLite, a reader sees the store as it was when it began.
        connection.exec_driver_sql(
            "SELECT pg_advisory_xact_lock(hashtext('dualvcr'))"
            if options.get(_WRITES)
            else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
        )

    return engine


def _sqlite_engine(url: URL, create: bool) -> Engine:
    if url.database in (None, "", ":memory:"):
        raise UserError("a database in memory would lose the recording; give --db a file")
    path = Path(str(url.database))
    if not path.exists():
        if not create:
            raise UserError(f"{path}: no such database; record or import something first, or check --db")
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        path.touch(mode=0o600)  # SQLite gives its log the same mode.
    arguments = {"timeout": SECONDS_FOR_A_LOCK, "isolation_level": None}
    engine = create_engine(url, connect_args=arguments, hide_parameters=True)

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        for pragma in _SQLITE_PRAGMAS:
            connection.execute(f"PRAGMA {pragma}")
        # SQLite's own knows only ASCII.
        connection.create_function("lower", 1, lambda text: text and str(text).lower(), deterministic=True)
        connection.create_function("translate", 3, _translate, deterministic=True)

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        # A transaction that reads first and writes later fails at once under contention, instead of waiting.
        connection.exec_driver_sql("BEGIN IMMEDIATE" if connection.get_execution_options().get(_WRITES) else "BEGIN")

    return engine


def _translate(text: str | None, old: str, new: str) -> str | None:
    """Replace each character of `old` with its counterpart in `new`, as PostgreSQL's `translate` does."""
    return text and str(text).translate(str.maketrans(old, new))


def _restrict_permissions(path: Path) -> None:
    """Make a world-readable store private to its owner. A store that only a group can read is left as it is."""
    for file in (path, Path(f"{path}-wal"), Path(f"{path}-shm")):
        with suppress(OSError):  # It is missing, or another user's.
            if (mode := file.stat().st_mode) & stat.S_IROTH:
                file.chmod(mode & stat.S_IRWXU)


def _run_pragma(engine: Engine, pragma: str) -> None:
    """Run a pragma that SQLite allows only outside a transaction. Other databases need none."""
    if engine.dialect.name == "sqlite":
        connection = engine.raw_connection()
        try:
            connection.cursor().execute(f"PRAGMA {pragma}")
        finally:
            connection.close()


def _migrate(engine: Engine, name: str) -> None:
    config = Config()
    config.set_main_option("script_location", "dualvcr_db.schema:migrations")
    scripts = ScriptDirectory.from_config(config)
    with engine.connect() as connection:
        revision = MigrationContext.configure(connection).get_current_revision()
        if revision is None and inspect(connection).get_table_names():
            raise UserError(f"{name}: this database belongs to another program; choose another --db")
    if revision == scripts.get_current_head():
        return
    if revision and revision not in {script.revision for script in scripts.walk_revisions()}:
        raise UserError(f"{name}: written by a newer dualvcr or another program; upgrade dualvcr, or check --db")
    _run_pragma(engine, "journal_mode = WAL")
    with engine.execution_options(**{_WRITES: True}).connect() as connection:
        if engine.dialect.name == "sqlite":
            # To alter a table SQLite drops it, which would cascade: https://sqlite.org/lang_altertable.html#otheralter
            connection.connection.cursor().execute("PRAGMA foreign_keys = OFF")
            connection.detach()  # It must not go back into the pool like this.
        with connection.begin():
            config.attributes["connection"] = connection
            command.upgrade(config, "head")
