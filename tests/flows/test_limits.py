"""Past a stated limit, the command refuses within a cap on memory and processor time."""

import gzip
import resource
import subprocess
import sys
import zipfile

import pytest

AUDIT = "name: a\ntask: binary\ndata: {path: %s, target: y}\n"
MEGABYTE = b"0,0\n" * 250_000


def aliases(folder):
    lines = [f"    l{n}: &l{n} [{', '.join([f'*l{n - 1}'] * 9)}]" for n in range(1, 12)]
    return AUDIT % "t.csv" + "model:\n  params:\n    l0: &l0 [0]\n" + "\n".join(lines)


def nesting(folder):
    return AUDIT % "t.csv" + "rules: " + "[" * 30 + "]" * 30


def long_file(folder):
    return AUDIT % "t.csv" + "#" * 2_000_000


def wide(folder):
    (folder / "t.csv").write_text(",".join(["y", *(f"c{n}" for n in range(50_000))]) + "\n")
    return AUDIT % "t.csv"


def gzip_bomb(folder):
    (folder / "t.csv.gz").write_bytes(gzip.compress(MEGABYTE) * 4000)
    return AUDIT % "t.csv.gz"


def zip_bomb(folder):
    with zipfile.ZipFile(folder / "t.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", MEGABYTE * 120)
    return AUDIT % "t.xlsx"


def huge_model(folder):
    with (folder / "m.json").open("wb") as file:
        file.truncate(3 * 10**9)
    return AUDIT % "t.csv" + "model: {path: m.json}"


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (2 * 10**9,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (20,) * 2)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("write", "message"),
    [
        (aliases, "aliases written out"),
        (nesting, "nested more than 20 deep"),
        (long_file, "larger than 1 MB"),
        (wide, "more than 5,000 columns"),
        (gzip_bomb, "200 times its size"),
        (zip_bomb, "200 times its size"),
        (huge_model, "larger than 2 GB"),
    ],
)
def test_oversized_input_is_refused(tmp_path, write, message):
    (tmp_path / "audit.yaml").write_text(write(tmp_path))
    command = [sys.executable, "-m", "governance.flows.cli", "run", "audit.yaml"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, preexec_fn=capped)
    assert result.returncode == 2
    assert message in result.stderr
