"""A streamed portfolio gives the files and contract counts that the same portfolio gives in memory."""

import pandas as pd
import pytest

from governance.pipeline.reproduction import reproduce
from governance.portfolio.streaming import in_this_process, write_portfolio
from governance.workspace import Workspace
from tests.support import analyse, loans, pdf_text, run, write_audit

LINEAR = {"train": "linear"}


def stored(folder, frame, portfolio, sample, data=None, **keys):
    data = {"sample": sample} | (data or {})
    audited = analyse(folder / str(sample), frame, portfolio=portfolio, data=data, **keys).audited
    parts = (audited.dataset, audited.model, audited.scores, audited.attributions, audited.spec)
    write_portfolio(out := folder / str(sample), *parts, in_this_process)
    return audited, {path.stem: pd.read_parquet(path) for path in out.glob("[sa]*.parquet")}


@pytest.mark.parametrize(
    ("keys", "files"),
    [
        ({"model": {"params": {"n_estimators": 10}}}, {"scores", "attributions"}),
        ({"model": LINEAR, "task": "multiclass", "data": {"target": "job"}}, {"scores", "attributions"}),
        ({"model": {"score": "risk"}, "data": {"exclude": []}}, {"scores"}),
    ],
    ids=["trees", "classes", "vendor"],
)
def test_streaming_changes_no_line_and_no_count(tmp_path, keys, files):
    # Only the last chunk shows that the ids are not all numbers, and only it has gaps.
    portfolio = loans(450, seed=1).assign(id=[*map(str, range(449)), "007"])
    portfolio.loc[430:, "arrears"] = None
    frame = loans(300).assign(id=list(map(str, range(1000, 1300))))
    (streamed, chunked), (held, whole) = (stored(tmp_path, frame, portfolio, size, **keys) for size in (200, 450))

    assert streamed.dataset.stream and not held.dataset.stream
    assert streamed.validation.results == held.validation.results
    assert set(chunked) == files
    for name in files:
        pd.testing.assert_frame_equal(chunked[name], whole[name], atol=1e-9)
        assert chunked[name].id[:450].tolist() == portfolio.id.tolist()


def test_beyond_the_budget_every_row_is_scored_and_a_sample_explained(tmp_path):
    def model(rows):
        return 1 / (1 + 2 ** (3 - rows.debt * rows.arrears))

    keys = {"fitted": model, "data": {"features": ["debt", "arrears"]}, "attribution": {"budget": 1}}
    _, files = stored(tmp_path, loans(300), loans(900, seed=1), 300, **keys)
    assert (files["scores"].file == "portfolio").sum() == 900
    assert len(files["attributions"]) == 200


@pytest.mark.slow
def test_the_card_says_what_rests_on_the_sample_and_can_be_reproduced(tmp_path):
    evidence = run(write_audit(tmp_path, loans(300), portfolio=loans(1200, seed=1), data={"sample": 500}, model=LINEAR))
    assert evidence.data.portfolio_rows == len(pd.read_parquet(evidence.files.attributions)) == 1200
    text = pdf_text(evidence.files.card)
    assert "All 1,200 rows of the portfolio were explained" in text
    assert "rests on a seeded random sample of 500" in text
    assert reproduce(Workspace.at(tmp_path / "workspace"), "loans", 1).differences == []
