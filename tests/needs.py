import os
import shutil
import subprocess

import pytest


def lacking(reason):
    """Skip a test whose data or tool is not on this machine. CI has to have them all, so there it fails."""
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


def as_another_account():
    """Put before a command, this runs it as the account `nobody`, with this one's access to files."""
    prefix = ("unshare", "--map-user=65534")
    if os.geteuid() == 65534 or not shutil.which("unshare") or subprocess.run([*prefix, "true"]).returncode:
        lacking("this needs unshare, and the right to make a user namespace")
    return prefix
