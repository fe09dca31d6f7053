"""The database behind a workspace: SQLite files inside it, or PostgreSQL through GOVERNANCE_DATABASE_URL.

Writers take turns through `Workspace.lock` with either, because they share the workspace's files as well.
"""

import os
import uuid
from pathlib import Path

import sqlalchemy as sa

from governance.errors import SetupError, TamperingError
from governance.workspace import Workspace, write_whole

VARIABLE = "GOVERNANCE_DATABASE_URL"
_BUSY_SECONDS = 120
_OWNER = sa.Table("governance_workspace", sa.MetaData(), sa.Column("id", sa.String(32), primary_key=True))


def open_database(workspace: Workspace, file: Path) -> sa.Engine:
    """The shared database where one is configured, else SQLite in `file`. Errors never quote a row's values."""
    if os.environ.get(VARIABLE):
        return _shared(workspace, os.environ[VARIABLE])
    if workspace.database_id.exists():
        raise SetupError(f"{workspace.root} keeps its records in PostgreSQL. Set {VARIABLE}.")
    if not file.exists():
        # SQLite would ignore the umask, and so lock a team's other accounts out.
        file.touch()
    url = sa.URL.create("sqlite", database=str(file))
    return sa.create_engine(url, poolclass=sa.NullPool, hide_parameters=True, connect_args={"timeout": _BUSY_SECONDS})


def migrate(engine: sa.Engine, workspace: Workspace, scripts: Path, version_table: str, revision: str) -> None:
    """Bring tables up to `revision`, wholly or not at all. Alembic's env.py gets the connection as an attribute.

    Current tables are only read, so an archive on a read-only disk can be opened.
    """
    if _revision(engine, version_table) == revision:
        return
    from alembic import command
    from alembic.config import Config
    from alembic.util import CommandError

    config = Config()
    config.set_main_option("script_location", str(scripts).replace("%", "%%"))
    with workspace.lock("migrations"), engine.begin() as connection:
        if engine.dialect.name == "sqlite":
            # Python's driver would commit each CREATE by itself, and a kill would leave half a schema.
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        config.attributes["connection"] = connection
        try:
            command.upgrade(config, revision)
        except CommandError:
            raise workspace.from_newer_release() from None


def _revision(engine: sa.Engine, version_table: str) -> str | None:
    try:
        with engine.connect() as connection:
            if not sa.inspect(connection).has_table(version_table):
                return None
            return connection.scalar(
                sa.select(sa.column("version_num", sa.String)).select_from(sa.table(version_table))
            )
    except sa.exc.DatabaseError as error:
        if engine.dialect.name != "sqlite" or isinstance(error, sa.exc.OperationalError):
            raise
        raise TamperingError(f"{engine.url.database} cannot be read. Restore it from a backup.") from None


def _shared(workspace: Workspace, address: str) -> sa.Engine:
    """No message quotes the address, or the driver: a password with a stray @ ends up in the host's name."""
    if workspace.ledger.exists():
        raise SetupError(
            f"{workspace.root} keeps its records in SQLite. Unset {VARIABLE}, or choose a new workspace for it."
        )
    try:
        url = sa.make_url(address)
    except (sa.exc.ArgumentError, ValueError):
        url = None
    if url is None or url.get_backend_name() not in ("postgresql", "postgres"):
        raise SetupError(f"{VARIABLE} must look like postgresql://USER:PASSWORD@HOST/DATABASE.")
    try:
        engine = sa.create_engine(url.set(drivername="postgresql+psycopg"), poolclass=sa.NullPool, hide_parameters=True)
    except ImportError:
        raise SetupError(f"{VARIABLE} needs the `postgres` extra. Install it with: pip install '.[postgres]'") from None
    try:
        engine.connect().close()
    except (sa.exc.DBAPIError, ValueError):
        raise SetupError(
            f"The database in {VARIABLE} cannot be reached, or refuses the login. Check the server and the setting."
        ) from None
    _pair(engine, workspace)
    return engine


def _pair(engine: sa.Engine, workspace: Workspace) -> None:
    """The ledger vouches for one workspace's files, so each of the two must refuse any other partner."""

    def owner() -> str | None:
        with engine.connect() as connection:
            return connection.scalar(_OWNER.select()) if sa.inspect(connection).has_table(_OWNER.name) else None

    def own_id() -> str | None:
        return workspace.database_id.read_text() if workspace.database_id.exists() else None

    if owner() is None and not workspace.has_records():
        with workspace.lock("migrations"), engine.begin() as connection:
            if owner() is None:
                if own_id() is None:
                    write_whole(workspace.database_id, uuid.uuid4().hex.encode())
                _OWNER.create(connection, checkfirst=True)
                connection.execute(_OWNER.insert().values(id=own_id()))
    if (paired := owner()) is None or paired != own_id():
        raise SetupError(
            f"The database in {VARIABLE} does not belong to {workspace.root}. Each workspace has a database of "
            "its own: correct the setting or --workspace, or restore the two together."
        )
