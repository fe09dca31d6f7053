"""The files of the demonstration."""

import shutil
from pathlib import Path

from governance.report.assets import TEMPLATES
from governance.report.pdf import require_weasyprint
from governance.starters.mortgages import generate_mortgages
from governance.workspace import Workspace


def write_demo(workspace: Workspace) -> Path:
    """Write the portfolio and its audit file, whose path is returned."""
    require_weasyprint()
    workspace.create()
    folder = workspace.demo_data.parent
    folder.mkdir(exist_ok=True)
    generate_mortgages().to_csv(workspace.demo_data, index=False)
    return shutil.copyfile(TEMPLATES / "demo.yaml", folder / "audit.yaml")
