"""The command that scores a file."""

import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from .options import DebugOption, JsonOption, NameArgument, TrustOption, WorkspaceOption
from .session import session

if TYPE_CHECKING:
    from governance.pipeline.scoring import Scoring


def score(
    name: NameArgument,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The rows to score, as CSV or Parquet.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The .csv or .parquet file to write.")],
    record: Annotated[bool, typer.Option("--record", help="Also keep each row as a decision, for `explain`.")] = False,
    trust_model_code: TrustOption = False,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
    debug: DebugOption = False,
) -> None:
    """Score rows, and mark those outside the model's domain of use."""
    # The session sends whatever else is printed to standard error.
    stdout = sys.stdout
    with session(as_json=as_json, debug=debug):
        from governance.pipeline.recording import record_scored
        from governance.pipeline.scoring import score_file
        from governance.workspace import Workspace

        place = Workspace.at(workspace)
        recorder = partial(record_scored, place) if record else None
        scoring = score_file(place, name, file, out, trust_code=trust_model_code, record=recorder)
        print(scoring.model_dump_json(ensure_ascii=True) if as_json else _in_words(scoring), file=stdout)


def _in_words(scoring: "Scoring") -> str:
    from governance.wording import counted, percent

    model, outside = scoring.model, scoring.out_of_domain
    standing = "the champion" if model.approved else "unapproved"
    lines = [
        f"Scored {counted(scoring.rows, 'row')} with {model.name}, version {model.version} ({standing}).",
        f"Outside its domain of use: {outside:,} ({percent(outside / scoring.rows)})."
        + (" Have a person review them." if outside else ""),
        *(f"  {reason + ':':<25}{count:,}" for reason, count in scoring.reasons.items()),
        *([] if scoring.recorded is None else [f"Recorded {counted(scoring.recorded, 'new decision')}."]),
        *(f"Note: {note}" for note in scoring.notes),
        f"Scores: {scoring.files['scores']}",
    ]
    return "\n".join(lines)
