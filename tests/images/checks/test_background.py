import numpy as np
import pytest
from PIL import Image

from tests.images.scenes import BOX, SIDE, analysed, write_scenes
from tests.support import analyse, loans

CODE = "explanation.background"


def tables(judgement):
    return {each.title: each.rows for each in judgement.checks[0].exhibits}


@pytest.mark.parametrize("seed", [2, 3, 4])
def test_a_planted_shortcut_is_flagged_and_its_clean_twin_is_not(tmp_path, seed):
    shortcut, clean = (analysed(write_scenes(tmp_path / str(each), 60, each, seed=seed)) for each in (1.0, 0.5))
    # Accuracy cannot tell the two apart.
    assert min(each.judge("performance.discrimination").metrics["accuracy"].value for each in (shortcut, clean)) > 0.95
    flagged, passed = shortcut.judge(CODE), clean.judge(CODE)
    assert (flagged.findings[0].status, passed.findings[0].status) == ("warn", "pass")

    for judgement, relies in ((flagged, True), (passed, False)):
        found = tables(judgement)
        _, same_class, other_class = (row[2].value for row in found["Accuracy with swapped backgrounds"])
        assert (same_class - other_class > 0.5) == relies
        for *_, of_object, of_background in found["The game of object and background"][2:]:
            assert (of_background.value > of_object.value) == relies
        assert (found["Evidence outside the object"][1][4].value > -0.05) == relies


def test_masks_give_what_the_same_boxes_do(tmp_path):
    def with_masks(table):
        for name, (left, top, right, bottom) in zip(table.file, table[BOX].to_numpy(), strict=True):
            region = np.zeros((SIDE, SIDE), dtype=bool)
            region[top:bottom, left:right] = True
            Image.fromarray(region).save(tmp_path / f"mask-{name}")
        return table.assign(outline="mask-" + table.file)

    by_box = analysed(write_scenes(tmp_path, 24)).judge(CODE)
    by_mask = analysed(write_scenes(tmp_path, 24, change=with_masks, images={"box": None, "mask": "outline"}))
    assert by_mask.judge(CODE) == by_box


@pytest.mark.parametrize(
    ("settings", "status"),
    [
        ({"count": 5}, "inconclusive"),
        ({"count": 60, "agreement": 0.5, "change": lambda table: table[table.label == "rust"]}, "inconclusive"),
        ({"count": 30, "change": lambda table: table.assign(left=0, top=0, right=SIDE, bottom=SIDE)}, "inconclusive"),
        ({"count": 30, "change": lambda table: table.assign(**dict.fromkeys(BOX))}, "inconclusive"),
        ({"count": 30, "images": {"box": None}}, "not_applicable"),
    ],
)
def test_what_cannot_be_measured_does_not_pass(tmp_path, settings, status):
    assert analysed(write_scenes(tmp_path, **settings)).finding(CODE).status == status


def test_a_table_has_no_background(tmp_path):
    assert (
        analyse(tmp_path, loans(200), model={"score": "risk"}, data={"exclude": []}).finding(CODE).status
        == "not_applicable"
    )
