"""Whole audits of pictures: the card, the registry, the ledger, and what is kept out of them."""

import base64
import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from pypdf import PdfReader

from governance.pipeline.reproduction import reproduce
from governance.records import file_digest
from governance.registry.verification import verify
from governance.workspace import Workspace
from tests.images.scenes import SIDE, features, save_network, scenes, trained, write_scenes
from tests.report.test_standards import assert_archival_and_accessible
from tests.support import ROOT, pdf_text, run

pytestmark = pytest.mark.slow


def pictures_in(card):
    return [each for page in PdfReader(card).pages for each in page.images if each.image.size == (SIDE, SIDE)]


def test_pictures_reach_the_card_only_with_leave_and_versions_follow_the_model(tmp_path):
    workspace = Workspace.at(tmp_path / "workspace")
    private = run(write_scenes(tmp_path, 40, data={"id": "file"}))
    assert (private.model.task, private.model.library) == ("image", "ONNX")
    assert private.lineage.model_sha256 == file_digest(tmp_path / "damage.onnx")
    assert "Accuracy with swapped backgrounds" in pdf_text(private.files.card)
    assert not pictures_in(private.files.card)
    for path in workspace.root.rglob("*"):
        if path.is_file() and "personal" not in path.relative_to(workspace.root).parts:
            assert not [each for each in (b"claim-00", b'"overlays"', b"data:image") if each in path.read_bytes()], path

    lines = pd.read_parquet(private.files.attributions).query("`class` == 'rust'")
    pixels = scenes(40, 1.0, seed=2)[0][lines.file.str[6:10].astype(int)]
    total = lines.base_value + lines.object + lines.background
    assert len(lines) == 2 * 20
    assert total.to_numpy() == pytest.approx(trained(1.0).predict_proba(features(pixels))[:, 1], abs=1e-5)

    shown = run(write_scenes(tmp_path, 40, data={"id": "file"}, images={"show": 2}))
    assert (shown.card_version, shown.model.version, len(shown.attribution.exhibits)) == (2, 1, 2)
    assert pictures_in(shown.files.card) and "claim-00" not in pdf_text(shown.files.card)
    embedded = np.asarray(Image.open(io.BytesIO(base64.b64decode(shown.attribution.exhibits[0].picture))), dtype=int)
    assert np.abs(embedded - pixels[0]).mean() < 12
    assert_archival_and_accessible(shown.files.card)

    save_network(tmp_path / "damage.onnx", 0.5)
    assert reproduce(workspace, "damage", 2).reproduced
    assert run(tmp_path / "audit.yaml").model.version == 2
    assert verify(workspace).valid
    Image.new("RGB", (SIDE, SIDE)).save(tmp_path / "claim-0003.png")
    assert "data.fingerprint" in {each.figure for each in reproduce(workspace, "damage", 2).differences}


def test_an_audit_of_a_table_imports_nothing_for_pictures(tmp_path):
    script = (
        "import sys, pathlib, governance.pipeline.stages; from tests.support import analyse, loans;"
        "analyse(pathlib.Path(sys.argv[1]), loans(200), model={'train': 'linear'});"
        "assert not {'governance.images', 'onnxruntime', 'transformers', 'torch'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path], cwd=ROOT, check=True)
