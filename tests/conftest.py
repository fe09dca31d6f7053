from pathlib import Path

import pytest

from governance import environment
from tests.needs import lacking

environment.prepare()
environment.collect_rarely()

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """The folder of public data and outside answers, which is kept beside the checkout."""
    if not (SHARED / "data").is_dir():
        lacking("the public data sets are not in ../shared/data")
    return SHARED
