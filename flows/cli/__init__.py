"""The `governance` command. Commands import what they need when they run, so that help comes at once."""

import gc
import json
import sys

import typer

from governance import environment

from . import audits, operations, records, scoring, subjects

app = typer.Typer(
    help="Audit a model on a whole portfolio, and issue a PDF model card.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

for command in (
    audits.demo,
    audits.init,
    audits.run,
    scoring.score,
    records.history,
    records.diff,
    records.verify,
    records.reproduce,
    records.approve,
    records.waive,
    subjects.record,
    subjects.explain,
    subjects.erase,
    subjects.expire,
    subjects.hold,
    operations.monitor,
    operations.schedule,
    operations.inventory,
    operations.ui,
):
    app.command()(command)


def main() -> None:
    environment.collect_rarely()
    try:
        app()
    except SystemExit as end:
        # A mistake in the command line itself is reported before any command runs.
        if "--json" in sys.argv and (describe := getattr(end.__context__, "format_message", None)):
            print(json.dumps({"error": describe()}))
        raise
    finally:
        # Spares the last search for garbage, just before the system frees everything anyway.
        gc.freeze()
