"""Write what is known about single people. It belongs in the workspace's erasable store, and nowhere else."""

from pathlib import Path

import numpy as np
import pandas as pd

from governance.data.dataset import Dataset
from governance.portfolio.attributions import PortfolioAttributions
from governance.serving.scoring import Scores
from governance.spec.audit import AuditSpec

ATTRIBUTIONS_FILE = "attributions.parquet"
BACKGROUND_FILE = "background.parquet"
SCORES_FILE = "scores.parquet"
ROW_COLUMN = "row"


def write_attributions(folder: Path, attributions: PortfolioAttributions, spec: AuditSpec) -> None:
    """One line per explained row. With several classes, it explains the positive or else the likeliest one."""
    explained, classes = attributions.explained, attributions.scorer.classes
    rows = np.arange(len(explained.rows))
    columns = _identifier(explained.rows.frame, spec)
    output = np.zeros(len(rows), dtype=int)
    if attributions.values.shape[2] > 1:
        output = explained.predictions.argmax(axis=1) if attributions.focus is None else output + attributions.focus
        columns["class"] = np.array(classes)[output]
    columns |= {"base_value": attributions.base[rows, output], "output": attributions.output[rows, output]}
    for position, player in enumerate(attributions.players):
        # An input may itself be called "output".
        columns[f"{player} (input)" if player in columns else player] = attributions.values[rows, position, output]
    pd.DataFrame(columns).to_parquet(folder / ATTRIBUTIONS_FILE, index=False)


def write_background(folder: Path, dataset: Dataset, spec: AuditSpec) -> None:
    """The training rows, against which a letter explains a decision just as the card did."""
    frame = dataset.train.frame
    (ids,) = _identifier(frame, spec).values()
    inputs = {name: frame[name].array for name in filter(None, [*dataset.features, spec.data.weight])}
    pd.DataFrame({"(id)": ids} | inputs).to_parquet(folder / BACKGROUND_FILE, index=False)


def write_scores(folder: Path, dataset: Dataset, scores: Scores, spec: AuditSpec) -> None:
    """Each row's score and decision, with its file and its side of the split, so that figures can be redone."""
    role = "portfolio" if dataset.portfolio_is_separate else "data"
    parts = [(role, dataset.sides().to_numpy(), scores.portfolio)]
    if dataset.portfolio_is_separate and dataset.train is not dataset.test:
        parts.append(("data", np.array("train"), scores.train))
    if dataset.portfolio_is_separate or "test" in dataset.sources:
        parts.append(("test" if "test" in dataset.sources else "data", np.array("test"), scores.test))

    classes = dataset.target.classes
    decisions = np.array(["favourable", "adverse"] if scores.rule else classes)
    frames = []
    for file, side, scored in parts:
        columns = {"file": file, "split": side if side.ndim else str(side), "score": scored.score}
        columns["decision"] = decisions[scored.decision]
        if scored.predictions.shape[1] > 1:
            columns |= {f"probability {name}": scored.predictions[:, at] for at, name in enumerate(classes)}
        frames.append(pd.DataFrame(columns | _identifier(scored.rows.frame, spec)))
    table = pd.concat(frames, ignore_index=True)
    identifier = table.pop(spec.data.id or ROW_COLUMN)
    table.insert(0, identifier.name, identifier.astype("str") if identifier.dtype == object else identifier)
    table.to_parquet(folder / SCORES_FILE, index=False)


def _identifier(frame: pd.DataFrame, spec: AuditSpec) -> dict[str, object]:
    """The id column, or else the number of the data row. Ids are numbers only where that loses nothing."""
    if spec.data.id is None:
        return {ROW_COLUMN: frame.index.to_numpy()}
    ids = frame[spec.data.id].astype("str")
    return {spec.data.id: (ids.astype("int64") if ids.str.fullmatch(r"0|[1-9]\d{0,14}").all() else ids).array}
