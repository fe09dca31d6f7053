import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from governance.checks.catalogue import built_in_checks
from governance.starters.mortgages import generate_mortgages
from tests.needs import as_another_account
from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def test_every_link_leads_to_a_file():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())]
    assert len(links) > 20
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []


def test_every_check_has_its_entry():
    text = " ".join(page.read_text() for page in PAGES)
    assert [check.code for check in built_in_checks() if check.code not in text] == []


@pytest.mark.slow
def test_the_tutorial_runs_as_written(tmp_path):
    generate_mortgages().to_csv(tmp_path / "loans.csv", index=False)
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    blocks = re.findall(r"```(sh|yaml)\n(.*?)```", (ROOT / "docs" / "tutorial.md").read_text(), re.DOTALL)
    printed = ""
    for language, block in blocks:
        if language == "yaml":
            (tmp_path / "audit.yaml").write_text(block)
            continue
        for words in map(shlex.split, block.splitlines()):
            command = [*as_another_account(), *words] if words[1] == "approve" else words
            result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
            assert result.returncode == 0, f"{words}: {result.stdout}{result.stderr}"
            printed += result.stdout
    assert all(each in printed for each in ("Verdict: warn", "fairness.proxy", "is the champion", "Verified"))
