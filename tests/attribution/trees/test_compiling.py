import os
import subprocess
import sys

import pytest

from governance.attribution.trees.compiling import in_parallel

MODULE = """
from governance.attribution.trees.compiling import kernel

@kernel
def double(x):
    return 2 * x

print(double(21))
"""


@pytest.mark.parametrize("has_cache_folder", [True, False])
def test_kernels_work_where_the_installation_cannot_be_written(has_cache_folder, tmp_path):
    (tmp_path / "installed.py").write_text(MODULE)
    # A file in a folder's place stops even the superuser, whom permissions do not.
    (tmp_path / "__pycache__").touch()
    cache = tmp_path / ("cache" if has_cache_folder else "__pycache__")
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    environment |= {"XDG_CACHE_HOME": str(cache), "HOME": str(cache)}
    run = subprocess.run([sys.executable, tmp_path / "installed.py"], env=environment, capture_output=True)
    assert run.stdout.strip() == b"42"
    assert any(tmp_path.rglob("*.nbc")) == has_cache_folder


def test_a_failure_in_one_thread_is_raised():
    with pytest.raises(ZeroDivisionError):
        in_parallel(lambda first, last: 1 / (first - 5), 0, 10, threads=2)
