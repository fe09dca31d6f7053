import os
from pathlib import Path

import pytest

from governance import environment

environment.prepare()

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """The folder of public data and outside answers, which is kept beside the checkout."""
    if not (SHARED / "data").is_dir():
        reason = "the public data sets are not in ../shared/data"
        pytest.fail(reason) if os.environ.get("CI") else pytest.skip(reason)
    return SHARED
