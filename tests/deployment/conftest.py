import uuid

import pytest

from governance.workspace import Workspace
from tests.support import ROOT


@pytest.fixture
def workspace(tmp_path):
    return Workspace.at(tmp_path / "workspace")


@pytest.fixture(scope="module")
def services():
    """PostgreSQL is running, with its three databases. A test starts what else it needs."""
    from tests.deployment.services import Services

    services = Services()
    try:
        services.start("postgres")
        services.as_superuser("sh", ROOT / "infra/create-databases.sh")
        yield services
    finally:
        services.close()


@pytest.fixture
def shared_database(services, monkeypatch):
    """The address of an empty database, which is also in GOVERNANCE_DATABASE_URL."""
    services.as_superuser("createdb", "--owner", "governance", name := f"test_{uuid.uuid4().hex}")
    monkeypatch.setenv("GOVERNANCE_DATABASE_URL", url := services.database_url(name))
    return url
