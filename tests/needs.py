import os

import pytest


def lacking(reason):
    """Skip a test whose data or tool is not on this machine. CI has to have them all, so there it fails."""
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)
