"""Cut a delimited text file into named columns of text."""

import csv
import io
import re
from collections.abc import Collection
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.csv

from governance.errors import InputError
from governance.labels import name_key
from governance.spec.audit import Format
from governance.wording import counted

SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "vertical bars"}
# Exports put titles or a second header above the names, but never more than a few lines.
HEADER_SEARCH_LINES = 20


def read_delimited(
    path: Path, form: Format, expected: Collection[str]
) -> tuple[list[str], list[pa.ChunkedArray], list[str]]:
    """The names, the columns, and notes on how the file was read."""
    text = _decode(path, form.encoding)
    if form.comment:
        text = re.sub(rf"(?m)^{re.escape(form.comment)}.*\n?", "", text)
    text = text.lstrip("\n")
    lines = list(islice(io.StringIO(text[:1_000_000]), HEADER_SEARCH_LINES))
    if not lines:
        raise InputError(f"{path}: the file is empty. Export the table again.")
    line, separator = _find_header(lines, form, expected)
    skipped = 0 if form.columns else line + 1
    names = form.columns or _fields(lines[line], separator)
    notes = [f"Fields are separated by {SEPARATORS.get(separator, repr(separator))}."]
    if skipped > 1:
        notes.append(f"{counted(line, 'line')} above the column names skipped.")
    body = text[sum(map(len, lines[:skipped])) :]
    return names, _columns(path, body, len(names), separator, skipped), notes


def _decode(path: Path, encoding: str) -> str:
    try:
        with pa.input_stream(str(path), compression="detect") as stream:
            text = io.TextIOWrapper(io.BytesIO(stream.read()), encoding=encoding).read()
    except UnicodeError:
        raise InputError(
            f"{path}: not {encoding} text. Save it as a UTF-8 CSV or as Parquet, "
            "or set 'data.format.encoding' (such as cp1252 or utf-16)."
        ) from None
    except LookupError:
        raise InputError(f"'data.format.encoding': no encoding is called '{encoding}'.") from None
    return text.removeprefix("\ufeff")


def _fields(line: str, separator: str) -> list[str]:
    return next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True), [])


def _find_header(lines: list[str], form: Format, expected: Collection[str]) -> tuple[int, str]:
    """The line and separator that show most of the columns that the audit needs, then most fields."""
    wanted = {name_key(name) for name in expected}

    def fit(candidate: tuple[int, str]) -> tuple[int, int]:
        fields = _fields(lines[candidate[0]], candidate[1])
        found = len(wanted & {name_key(field) for field in fields})
        return found, len(fields) if found or candidate[0] == 0 else 0

    separators = [form.separator] if form.separator else list(SEPARATORS)
    searched = 1 if form.columns else len(lines)
    return max(((line, separator) for line in range(searched) for separator in separators), key=fit)


def _columns(path: Path, body: str, width: int, separator: str, skipped: int) -> list[pa.ChunkedArray]:
    ragged: list[pyarrow.csv.InvalidRow] = []

    def on_ragged(row: pyarrow.csv.InvalidRow) -> str:
        if not row.text.strip(f" \t\x1a{separator}"):
            return "skip"
        ragged.append(row)
        return "error"

    positions = [str(position) for position in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader((body + "\n").encode()),
            # Only the single-threaded reader knows the number of a bad row.
            read_options=pyarrow.csv.ReadOptions(column_names=positions, use_threads=False, block_size=1 << 24),
            parse_options=pyarrow.csv.ParseOptions(
                delimiter=separator, newlines_in_values=True, invalid_row_handler=on_ragged
            ),
            convert_options=pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(positions, pa.string())),
        )
    except pa.ArrowInvalid:
        # Arrow's own message quotes the row, which is personal data.
        cause = "a quotation mark is never closed"
        if ragged:
            cause = f"row {ragged[0].number + skipped} has {ragged[0].actual_columns} fields, not {width}"
        raise InputError(
            f"{path}: {cause}. Mend or remove that row; "
            "if the whole file is misread, set 'data.format.separator' or 'data.format.columns'."
        ) from None
    return list(table.columns)
