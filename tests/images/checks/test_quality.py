import numpy as np
import pytest

from governance.images.checks.quality import FAULTS
from tests.images.scenes import analysed, features, scenes, trained, write_scenes

CODE = "robustness.noise"


def test_a_model_that_reads_brightness_is_flagged_for_that_alone(tmp_path):
    findings = analysed(write_scenes(tmp_path, agreement=0.5)).judge(CODE).findings
    statuses = {each.message.partition(":")[0]: each.status for each in findings}
    assert statuses == {"Brightness": "warn", "Blur": "pass", "Noise": "pass", "JPEG compression": "pass"}
    pixels, model = scenes(80, 0.5, seed=2)[0], trained(0.5)
    changed = [
        np.mean(model.predict(features(np.round(pixels * factor).clip(0, 255))) != model.predict(features(pixels)))
        for factor in (0.9, 1.1)
    ]
    assert findings[0].figure.value == pytest.approx(max(changed))


@pytest.mark.parametrize(("count", "status"), [(80, "pass"), (30, "inconclusive")])
def test_a_steady_model_passes_given_enough_pictures(tmp_path, count, status):
    assert analysed(write_scenes(tmp_path, count)).finding(CODE).status == status


@pytest.mark.parametrize("fault", FAULTS, ids=lambda fault: fault.name)
def test_each_fault_alters_a_picture_and_more_so_when_strong(fault):
    pixels, random = np.kron(scenes(1, 1, seed=0)[0][0], np.ones((8, 8, 1), np.uint8)), np.random.default_rng(0)
    mild, strong = (
        np.abs(fault.apply(pixels, level, random).astype(int) - pixels).mean()
        for level in (fault.mild[0], fault.strong[0])
    )
    assert 0 < mild < strong
