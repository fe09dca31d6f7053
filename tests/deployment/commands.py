"""The installed command, in processes of its own."""

import json
import subprocess
import sys
from pathlib import Path

from tests.deployment.forks import PATIENCE

COMMAND = str(Path(sys.executable).with_name("governance"))


def governance(*arguments, variables=None, expect=(0,)):
    command = [COMMAND, *map(str, arguments)]
    result = subprocess.run(command, env=variables, capture_output=True, text=True, timeout=PATIENCE)
    assert result.returncode in expect, result.stderr
    return result


def audited(audit_file, *options, variables=None):
    """What `run --json` prints. So few rows may well fail a check, which is not the point here."""
    return json.loads(governance("run", audit_file, "--json", *options, variables=variables, expect=(0, 1)).stdout)
