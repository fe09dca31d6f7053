import sqlite3
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from governance.errors import SetupError
from governance.registry.ledger import Base, Ledger
from governance.workspace import Workspace


@pytest.fixture
def workspace(tmp_path):
    workspace = Workspace.at(tmp_path / "100% odd? name")
    workspace.create()
    return workspace


def test_the_migrations_build_the_tables_that_the_code_expects(workspace):
    with Ledger(workspace).engine.connect() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": "ledger_version"})
        assert compare_metadata(context, Base.metadata) == []


def test_writers_at_once_leave_one_unbroken_chain(workspace):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda run: Ledger(workspace).append("run.started", str(run), "loans", {}), range(12)))
    entries = Ledger(workspace).entries()
    assert [entry.position for entry in entries] == list(range(1, 13))
    assert all(later.previous_hash == earlier.content_hash() for earlier, later in pairwise(entries))


def test_a_card_version_is_issued_once_per_model(workspace):
    ledger = Ledger(workspace)
    ledger.append("card.issued", "a", "loans", {}, card_version=1)
    assert (ledger.next_card_version("loans"), ledger.next_card_version("homes")) == (2, 1)
    with pytest.raises(sa.exc.IntegrityError):
        ledger.append("card.issued", "b", "loans", {}, card_version=1)


def test_a_newer_ledger_is_refused(workspace):
    Ledger(workspace)
    with sqlite3.connect(workspace.ledger) as connection:
        connection.execute("update ledger_version set version_num = '9999'")
    with pytest.raises(SetupError, match="newer release"):
        Ledger(workspace)
