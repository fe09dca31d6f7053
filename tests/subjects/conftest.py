import shutil

import pytest

from tests.subjects.bank import Bank


@pytest.fixture(scope="session")
def founded(tmp_path_factory):
    return Bank.found(tmp_path_factory.mktemp("bank"))


@pytest.fixture
def bank(founded, tmp_path):
    """A copy of its own for each test."""
    shutil.copytree(founded.workspace.root, tmp_path / "workspace")
    return Bank(tmp_path, founded.decisions)
