"""Score a file with a registered version, and mark the rows that lie outside its domain of use."""

import os
import re
import uuid
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from governance.data.dataset import require_columns
from governance.data.rows import Floats, Mask
from governance.data.tables import Table, is_numeric, read_table
from governance.data.target import Target
from governance.domain.guard import REASONS, Assessment
from governance.errors import InputError
from governance.labels import map_distinct
from governance.models.served import Scorer
from governance.records import Record
from governance.registry.versions import Version, open_version
from governance.serving.model import ServedModel
from governance.serving.version import Layout
from governance.wording import counted
from governance.workspace import Workspace

ROW_COLUMN = "row"
_PARQUET = (".parquet", ".pq")
# How a spreadsheet knows a formula. A sign before plain letters and digits can call nothing.
_FORMULA = r"(?s)[=@\t\r].*|[+-].*[^\w.\-].*"
# Keeps the scored rows as decisions, and says how many were new.
Recorder = Callable[[Version, Table, Floats], int]


class ScoredModel(Record):
    name: str
    version: int
    approved: bool


class Scoring(Record):
    """What a scoring did, in counts alone."""

    model: ScoredModel
    rows: int
    in_domain: int
    out_of_domain: int
    reasons: dict[str, int]
    # The decisions that --record added.
    recorded: int | None = None
    notes: list[str]
    files: dict[str, Path]


def score_file(
    workspace: Workspace, name: str, data: Path, out: Path, *, trust_code: bool = False, record: Recorder | None = None
) -> Scoring:
    """Score with the champion, or without one the latest version. `out` appears whole or not at all."""
    _check_paths(data, out, workspace)
    version = open_version(workspace, name)
    scorer, domain, layout = version.scorer(trust_code=trust_code), version.record.domain, version.record.layout
    if domain is None or layout is None:
        raise InputError(f"Version {version.number} of {name} has no domain of use. Run its audit again.")
    table = read_rows(data, layout, [*(each.name for each in scorer.inputs), *domain.columns], ["decided_at"])
    assessment = domain.assess(table.frame)
    answers = score_rows(table.frame, version, scorer, assessment)
    if layout.id and out.suffix.lower() not in _PARQUET:
        formulas = table.frame[layout.id].astype("str").str.fullmatch(_FORMULA).to_numpy(dtype=bool)
        remedy = "Ids are never altered, so name a .parquet file in --out"
        refuse_rows(table, layout.id, formulas, "holds what a spreadsheet would run as a formula", remedy)
    ids = table.frame[layout.id] if layout.id else table.frame.index.to_series(name=ROW_COLUMN)
    answers.insert(0, f"{ids.name} (id)" if ids.name in answers else ids.name, ids.array)
    # First, so that no score is acted on without a record of it.
    recorded = record(version, table, answers["score"].to_numpy()) if record else None
    _write(answers, out)

    inside = int(assessment.inside.sum())
    return Scoring(
        model=ScoredModel(name=name, version=version.number, approved=version.approved),
        rows=len(answers),
        in_domain=inside,
        out_of_domain=len(answers) - inside,
        reasons={reason: count for reason in REASONS if (count := int(assessment.because(reason).sum()))},
        recorded=recorded,
        notes=table.source.notes,
        files={"scores": out.resolve()},
    )


@dataclass(frozen=True)
class _AllButNumbers(Collection[str]):
    """The columns to leave as text. It includes any that the version never saw, so that those cannot be refused."""

    layout: Layout

    def __contains__(self, name: object) -> bool:
        return name not in self.layout.numeric

    def __iter__(self) -> Iterator[str]:
        return iter(self.layout.text)

    def __len__(self) -> int:
        return len(self.layout.text)


def read_rows(path: Path, layout: Layout, columns: Collection[str], optional: Collection[str] = ()) -> Table:
    """Read rows as the version's own audit read them. The target need not be there."""
    needed = dict.fromkeys(columns, "this version's inputs or rules")
    needed |= {layout.id: "this version's 'data.id'"} if layout.id else {}
    text = _AllButNumbers(layout)

    def read(header: list[str] | None) -> Table:
        form = layout.format.model_copy(update={"columns": header})
        table = read_table(path, form, expected=[*needed, *optional], text=text, numeric=layout.numeric)
        require_columns(table, needed)
        return table

    table = None
    if layout.format.columns:
        # The audited file had no header line, but this one may.
        with suppress(InputError):
            table = read(None)
    table = table or read(layout.format.columns)
    for name in needed:
        if is_numeric(cells := table.frame[name]):
            # Tree libraries compute in float32, where anything larger is infinite.
            refuse_rows(table, name, np.abs(cells.to_numpy()) > 3e38, "is infinite", "Mend it or leave it empty")
    if layout.id:
        refuse_rows(
            table, layout.id, table.frame[layout.id].isna().to_numpy(), "is empty", "Fill it, or remove the row"
        )
    return table


def score_rows(frame: pd.DataFrame, version: Version, scorer: Scorer, assessment: Assessment) -> pd.DataFrame:
    """One line for each row, in order. A row outside the domain is still scored."""
    classes, positive, rule = scorer.classes, version.record.positive, version.record.decision
    target = Target("", tuple(classes), None if positive is None else classes.index(positive))
    model = ServedModel("registry", "", target, scorer)
    predictions = model.predict(frame)
    score = model.score(predictions)
    words, chosen = (
        (["favourable", "adverse"], rule.is_adverse(score)) if rule else (classes, predictions.argmax(axis=1))
    )
    answers = {
        "score": score,
        "decision": pd.array(words, dtype="str").take(chosen.astype(np.intp)),
        "in_domain": assessment.inside,
        "reason": assessment.reasons(),
        "detail": assessment.details(),
    }
    if predictions.shape[1] > 1:
        answers |= {f"probability {name}": predictions[:, at] for at, name in enumerate(classes)}
    return pd.DataFrame(answers | {"model_version": version.number, "approved": version.approved})


def _check_paths(data: Path, out: Path, workspace: Workspace) -> None:
    if not data.is_file():
        raise InputError(f"{data}: no such file. Name a CSV or Parquet file.")
    if out.exists() and out.samefile(data):
        raise InputError(f"--out {out} is the file to be scored, which is never overwritten. Name another.")
    if out.suffix.lower() not in (".csv", *_PARQUET) or out.is_dir():
        raise InputError(f"--out {out}: name a file that ends in .csv or .parquet.")
    if out.resolve().is_relative_to(workspace.personal) or out.resolve().is_relative_to(workspace.root / "models"):
        raise InputError(f"--out {out} is among the workspace's own records. Name a file elsewhere.")


def refuse_rows(table: Table, name: str, bad: Mask, problem: str, remedy: str) -> None:
    if bad.any():
        raise InputError(
            f"{table.path}: column '{name}' {problem} in data row {table.frame.index[bad][0]} "
            f"({counted(int(bad.sum()), 'row')} in all). {remedy}."
        )


def _write(answers: pd.DataFrame, out: Path) -> None:
    staged = out.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        if out.suffix.lower() in _PARQUET:
            answers.to_parquet(staged, index=False)
        else:
            # Class labels, column names and rules come from outside too.
            words = {name: map_distinct(answers[name], _as_text) for name in ("decision", "detail")}
            answers.assign(**words).rename(columns=_as_text).to_csv(staged, index=False)
        staged.replace(out)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else "its folder does not exist"
        raise InputError(f"--out {out} cannot be written: {cause}. Name another place.") from None
    finally:
        with suppress(OSError):
            staged.unlink()


def _as_text(cell: object) -> str:
    return f"'{cell}" if re.fullmatch(_FORMULA, str(cell)) else str(cell)
