"""Import decisions made in production, and human reviews of them. A file counts whole or not at all."""

import re
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import sqlalchemy as sa

from governance.data.dataset import require_columns
from governance.data.dates import read_times
from governance.data.rows import Floats, Mask
from governance.data.tables import Table
from governance.errors import InputError
from governance.pipeline.accountants import rehearse
from governance.pipeline.scoring import read_rows, refuse_rows
from governance.records import Record
from governance.registry.ledger import Ledger
from governance.registry.versions import Version, open_version
from governance.serving.decision import DecisionRule
from governance.serving.version import Layout
from governance.spec.audit import Format
from governance.subjects.outcomes import after_review, follow_rule, read_outcomes
from governance.subjects.store import Decision, Store, fingerprint
from governance.subjects.tables import DECISIONS, REVIEWS, moment_of, stamp
from governance.subjects.values import pack, stored_columns
from governance.wording import counted
from governance.workspace import Workspace

_OF_A_DECISION = ("score", "outcome", "decided_at", "model_version")
_OF_A_REVIEW = ("review_outcome", "reviewed_at", "review_note")
_SAY_WHAT_IT_MEANS = "Write adverse or favourable, or explain your words with --adverse WORD and --favourable WORD"


@dataclass(frozen=True)
class Reading:
    """How to take a file of decisions."""

    adverse: Sequence[str] = ()
    favourable: Sequence[str] = ()
    date_format: str | None = None
    # Whether a decision replaces any that is stored for the same person and time.
    replace: bool = False


class Recording(Record):
    """What an import did, in counts alone."""

    name: str
    added: int
    already_recorded: int
    replaced: int
    reviews_added: int
    notes: list[str]


def recordable(version: Version) -> tuple[Layout, str, DecisionRule]:
    """The version's layout, id column and decision rule, without which there is no decision about a person."""
    layout, rule, which = version.record.layout, version.record.decision, f"Version {version.number} of {version.name}"
    if layout is None or layout.id is None:
        raise InputError(f"{which} has no id column, so people cannot be found. Set 'data.id' and run its audit again.")
    if rule is None:
        raise InputError(f"{which} has no adverse outcome. Set 'data.positive' and 'decision', and audit it again.")
    return layout, layout.id, rule


def record_file(workspace: Workspace, name: str, path: Path, reading: Reading) -> Recording:
    if not path.is_file():
        raise InputError(f"{path}: no such file. Name a CSV or Parquet file.")
    layout, id_column, _ = recordable(open_version(workspace, name))
    # A model may have an input of its own called "score".
    headers = {f"{key} (decision)" if key in stored_columns(layout) else key: key for key in _OF_A_DECISION}
    numeric = [header for header, key in headers.items() if key in ("score", "model_version")]
    known = [*headers, *_OF_A_REVIEW]
    read = read_rows(path, layout.model_copy(update={"numeric": numeric}), [], optional=known)
    only_reviews = "review_outcome" in read.frame and numeric[0] not in read.frame
    require_columns(read, dict.fromkeys([] if only_reviews else headers, "the list of what a decision needs"))
    if "review_outcome" in read.frame:
        require_columns(read, {"reviewed_at": "the list of what a review needs"})
    frame = (
        read.frame.reindex(columns=known).rename(columns=headers).assign(subject=read.frame[id_column].astype("str"))
    )

    # A review may stand on its decision's line, or on a line of its own.
    is_review = frame.review_outcome.notna()
    refuse_rows(
        _part(read, frame), "review_outcome", (~is_review & frame.reviewed_at.notna()).to_numpy(), "is empty", "Fill it"
    )
    notes = list(read.source.notes)
    decisions = _decisions(workspace, name, _part(read, frame[frame.score.notna() | ~is_review]), reading, notes)
    reviews = _part(read, frame.assign(decision=decisions.fingerprint)[is_review])
    return _keep(workspace, name, decisions, reviews, reading, notes)


def record_scored(workspace: Workspace, version: Version, table: Table, score: Floats) -> int:
    """Dated by the file's `decided_at`, or else by the day, so that scoring a file twice adds nothing."""
    layout, id_column, rule = recordable(version)
    today = stamp(datetime.now(UTC).replace(hour=0, minute=0, second=0))
    columns = {
        "subject": table.frame[id_column].astype("str"),
        "decided_at": _times(table, "decided_at", layout.format.date) if "decided_at" in table.frame else today,
        "model_version": version.number,
        "score": score,
        "adverse": rule.is_adverse(score),
        "inputs": pack(table.frame, layout),
    }
    return _keep(workspace, version.name, _fingerprinted(pd.DataFrame(columns)), None, Reading(), []).added


def _part(table: Table, frame: pd.DataFrame) -> Table:
    return Table(table.path, frame, table.source)


def _decisions(workspace: Workspace, name: str, table: Table, reading: Reading, notes: list[str]) -> pd.DataFrame:
    frame = table.frame
    for column in _OF_A_DECISION:
        refuse_rows(table, column, frame[column].isna().to_numpy(), "is empty", "Fill it, or remove the row")
    number, score = frame.model_version.to_numpy(dtype=float), frame.score.to_numpy(dtype=float)
    refuse_rows(table, "score", np.isinf(score), "is infinite", "Mend it")
    refuse_rows(table, "model_version", (number < 1) | (number % 1 != 0), "is not a version's number", "Mend it")
    inputs, by_rule = np.empty(len(frame), dtype=object), np.zeros(len(frame), dtype=bool)
    tables: dict[str, pd.DataFrame] = {}
    for each in np.unique(number):
        (layout, _, rule), rows = recordable(open_version(workspace, name, int(each))), number == each
        if (key := layout.model_dump_json()) not in tables:
            tables[key] = read_rows(table.path, layout, stored_columns(layout)).frame
        inputs[rows] = pack(tables[key].loc[frame.index[rows]], layout)
        by_rule[rows] = rule.is_adverse(score[rows])
    columns = {
        "subject": frame.subject,
        "decided_at": _times(table, "decided_at", reading.date_format),
        "model_version": number.astype(int),
        "score": score,
        "adverse": _adverse(table, by_rule, reading, notes),
        "inputs": inputs,
    }
    return _fingerprinted(pd.DataFrame(columns))


def _adverse(table: Table, by_rule: Mask, reading: Reading, notes: list[str]) -> Mask:
    outcomes = read_outcomes(table.frame.outcome, reading.adverse, reading.favourable)
    if np.isnan(outcomes).all() and follow_rule(table.frame.outcome, by_rule):
        notes.append("The two outcomes follow the threshold in every row, and take their meaning from it.")
        return by_rule
    refuse_rows(table, "outcome", np.isnan(outcomes), "holds an unknown outcome", _SAY_WHAT_IT_MEANS)
    if differing := int((outcomes != by_rule).sum()):
        notes.append(
            f"In {counted(differing, 'row')}, the outcome is not the one that the score gives. Letters say so."
        )
    return np.asarray(outcomes == 1)


def _times(table: Table, name: str, pattern: str | None) -> pd.Series:
    cells = table.frame[name]
    if cells.empty:
        return cells.astype("str")
    if pd.api.types.is_numeric_dtype(cells):
        cells = cells.astype("str")
    try:
        times = read_times(_part(table, cells.to_frame()), name, Format(date=pattern))
    except InputError as error:
        row = re.search(r" in data row \d+", str(error))
        raise InputError(
            f"{table.path}: column '{name}' holds an unreadable or ambiguous date{row[0] if row else ''}. Write dates "
            'like 2026-12-31, or give their pattern to `governance record` with --date-format, such as "%d/%m/%Y".'
        ) from None
    times = pd.to_datetime(times, utc=True)
    # A day's grace, for a time that names no zone.
    late = (times > datetime.now(UTC) + timedelta(days=1)).to_numpy()
    refuse_rows(table, name, late, "lies in the future", "Mend it, or check --date-format")
    return pd.Series(times.dt.tz_localize(None).to_numpy().astype("datetime64[s]").astype(str), index=cells.index)


def _fingerprinted(decisions: pd.DataFrame) -> pd.DataFrame:
    # In float32, so that the same score is the same whichever way it was exported.
    parts = decisions.assign(score=decisions.score.astype("float32")).drop(columns="subject")
    return decisions.assign(fingerprint=list(map(fingerprint, *(parts[name].tolist() for name in parts))))


def _records(frame: pd.DataFrame) -> Iterator[dict[str, Any]]:
    return (
        dict(zip(frame.columns, row, strict=True))
        for row in zip(*(frame[name].tolist() for name in frame), strict=True)
    )


def _keep(
    workspace: Workspace, name: str, decisions: pd.DataFrame, reviews: Table | None, reading: Reading, notes: list[str]
) -> Recording:
    store, replaced = Store(workspace, name), 0
    with store.lock(), store.engine.begin() as connection:
        first = not connection.scalar(sa.select(sa.exists().where(DECISIONS.c.model == name)))
        if reading.replace:
            for (subject, time), prints in decisions.groupby(["subject", "decided_at"]).fingerprint:
                same = DECISIONS.c.subject == subject, DECISIONS.c.decided_at == time
                replaced += store.remove(connection, DECISIONS, *same, DECISIONS.c.fingerprint.not_in(list(prints)))
        added = store.add(connection, DECISIONS, _records(decisions))
        reviewed = _add_reviews(store, connection, reviews, reading) if reviews else 0
    if added or replaced or reviewed:
        counts = {"added": added, "replaced": replaced, "reviews": reviewed}
        Ledger.existing(workspace).append("decisions.recorded", uuid.uuid4().hex, name, counts)
    if first:
        _rehearse(workspace, name, decisions)
    return Recording(
        name=name,
        added=added,
        already_recorded=len(decisions) - added,
        replaced=replaced,
        reviews_added=reviewed,
        notes=notes,
    )


def _rehearse(workspace: Workspace, name: str, decisions: pd.DataFrame) -> None:
    """On the adverse decision in the middle, because an extreme one may lie outside the domain and need no search."""
    adverse = decisions[decisions.adverse.to_numpy(dtype=bool)].sort_values("score")
    for row in _records(adverse.iloc[len(adverse) // 2 :].head(1)):
        decision = Decision("", moment_of(row["decided_at"]), row["model_version"], row["score"], True, row["inputs"])
        rehearse(Ledger.existing(workspace), name, decision)


def _add_reviews(store: Store, connection: sa.Connection, table: Table, reading: Reading) -> int:
    """Two reviews of one time have no order, so a letter could not say which outcome stands."""
    added = 0
    for row, review in zip(table.frame.index, _reviews(connection, store.model, table, reading), strict=True):
        same = [REVIEWS.c[key] == review[key] for key in ("subject", "decided_at", "reviewed_at")]
        # Not those of another decision of the same time.
        others = sa.select(DECISIONS.c.fingerprint).where(
            DECISIONS.c.model == store.model,
            DECISIONS.c.subject == review["subject"],
            DECISIONS.c.fingerprint != review["decision"],
        )
        same.append(REVIEWS.c.decision.not_in(others))
        contrary = sa.exists().where(REVIEWS.c.model == store.model, *same, REVIEWS.c.adverse != review["adverse"])
        if reading.replace:
            store.remove(connection, REVIEWS, *same, REVIEWS.c.fingerprint != review["fingerprint"])
        elif connection.scalar(sa.select(contrary)):
            raise InputError(
                f"{table.path}: the review in data row {row} contradicts another of the same time. "
                "Give each its time of day in 'reviewed_at', or correct the first with --replace."
            )
        added += store.add(connection, REVIEWS, [review])
    return added


def _reviews(connection: sa.Connection, name: str, table: Table, reading: Reading) -> Iterator[dict[str, Any]]:
    """Each review belongs to the decision on its line, or else to the person's only one of that time, or before it."""
    frame = table.frame
    frame = frame.assign(
        reviewed_at=_times(table, "reviewed_at", reading.date_format),
        decided_at=_times(_part(table, frame[frame.decided_at.notna()]), "decided_at", reading.date_format),
        meaning=read_outcomes(frame.review_outcome, reading.adverse, reading.favourable),
    )
    for row, line in zip(frame.index, _records(frame), strict=True):
        where = f"{table.path}: the review in data row {row}"
        query = DECISIONS.select().where(DECISIONS.c.model == name, DECISIONS.c.subject == line["subject"])
        candidates = [each for each in connection.execute(query) if each.decided_at[:10] <= line["reviewed_at"][:10]]
        if not pd.isna(line["decision"]):
            candidates = [each for each in candidates if each.fingerprint == line["decision"]]
        elif not pd.isna(line["decided_at"]):
            day_or_time = line["decided_at"].removesuffix("T00:00:00")
            candidates = [each for each in candidates if each.decided_at.startswith(day_or_time)]
        if not candidates:
            raise InputError(f"{where} follows no recorded decision. Record that first, or mend the id or the dates.")
        if len(candidates) > 1:
            raise InputError(f"{where} fits several decisions. Give 'decided_at', or the decision's whole line.")
        decision, note = candidates[0], "" if pd.isna(line["review_note"]) else str(line["review_note"])
        adverse = after_review(line["review_outcome"], line["meaning"], decision.adverse)
        if adverse is None:
            raise InputError(f"{where} has an unknown 'review_outcome'. Write upheld or overturned.")
        yield {
            "subject": line["subject"],
            "fingerprint": fingerprint(decision.decided_at, decision.inputs, line["reviewed_at"], adverse, note),
            "decision": decision.fingerprint,
            "decided_at": decision.decided_at,
            "reviewed_at": line["reviewed_at"],
            "adverse": adverse,
            "note": note,
        }
