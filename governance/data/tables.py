"""The one reader of tables. Every column comes out as int64, float64, text or dates."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from governance.data.delimited import read_delimited
from governance.data.numbers import read_numbers
from governance.data.packed import UNPACKING_ERRORS, require_narrow
from governance.data.workbooks import read_workbook
from governance.errors import InputError
from governance.labels import MISSING_MARKERS, label_text, map_distinct, name_key
from governance.records import Record, file_digest
from governance.spec.audit import Format
from governance.wording import counted, listed

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_PARQUET = (".parquet", ".pq")
_SAS = (".sas7bdat", ".xpt")


# The names, the columns, and notes on how the file was read.
Columns = tuple[list[str], list[Any], list[str]]


class Source(Record):
    """A file that was read, and how."""

    name: str
    sha256: str
    rows: int
    notes: list[str]


@dataclass(frozen=True)
class Table:
    path: Path
    # Indexed by data row, counted from 1, which is how error messages point at a row.
    frame: pd.DataFrame
    source: Source


def read_table(
    path: Path,
    form: Format,
    *,
    expected: Collection[str],
    text: Collection[str] = (),
    numeric: Collection[str] = (),
) -> Table:
    """Read CSV or TSV (also gzipped or zipped), Excel, Parquet or SAS.

    Columns take the spelling that they have in `expected`. Those in `text` are never read as numbers,
    and those in `numeric` have to be numbers.
    """
    if not path.is_file():
        raise InputError(f"{path}: no such file. Correct the path in the audit file, or pass --data.")
    states_types = path.suffix.lower() in _PARQUET + _SAS
    try:
        names, arrays, notes = _read_columns(path, form, expected)
    except (OSError, pa.ArrowException, *UNPACKING_ERRORS) as error:
        cause = "permission is denied" if isinstance(error, PermissionError) else "it is damaged or cut short"
        raise InputError(f"{path}: cannot be read: {cause}. Check the file, or export it again.") from None

    columns = [_plain(array, form) for array in arrays]
    frame = _named(path, names, columns, expected)
    frame = _without_empty_rows(frame, notes)
    if frame.empty:
        raise InputError(f"{path}: the table has no rows. Export it again with its data.")

    for name in frame.columns.intersection(list(text)):
        if pd.api.types.is_float_dtype(frame[name]):
            frame[name] = map_distinct(frame[name], label_text).astype("str")
    # Parquet and SAS state their types, so their text stays text unless the audit needs numbers.
    unsettled = {
        name: frame[name]
        for name in frame.columns
        if is_text(frame[name]) and name not in text and (name in numeric or not states_types)
    }
    numbers, number_notes = read_numbers(path, unsettled, form.decimal, numeric)
    frame = pd.DataFrame({name: numbers.get(name, frame[name]) for name in frame.columns})
    source = Source(name=path.name, sha256=file_digest(path), rows=len(frame), notes=notes + number_notes)
    return Table(path, frame, source)


def is_text(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.StringDtype)


def is_numeric(column: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(column)


def _read_columns(path: Path, form: Format, expected: Collection[str]) -> Columns:
    suffix = path.suffix.lower()
    if suffix in _WORKBOOKS:
        return read_workbook(path, form, expected)
    if suffix in _SAS:
        return _read_sas(path, form)
    return _read_parquet(path) if suffix in _PARQUET else read_delimited(path, form, expected)


def _read_sas(path: Path, form: Format) -> Columns:
    try:
        table = pa.Table.from_pandas(pd.read_sas(path, encoding=form.encoding), preserve_index=False)
    except (ValueError, LookupError):
        raise InputError(
            f"{path}: not a SAS file in {form.encoding}. Set 'data.format.encoding' (such as cp1252), or export a CSV."
        ) from None
    require_narrow(path, table.num_columns)
    return table.column_names, table.columns, ["Read as a SAS data set."]


def _read_parquet(path: Path) -> Columns:
    file = pyarrow.parquet.ParquetFile(path)
    require_narrow(path, file.metadata.num_columns)
    table = file.read()
    # pandas stores a nameless index as a column; it is not part of the user's data.
    table = table.select([i for i, name in enumerate(table.column_names) if not name.startswith("__index_level_")])
    if nested := [field.name for field in table.schema if pa.types.is_nested(field.type)]:
        raise InputError(f"{path}: column {listed(nested)} holds lists or records. Export flat columns.")
    return table.column_names, table.columns, ["Read as Parquet."]


def _plain(array: pa.ChunkedArray, form: Format) -> pd.Series:
    kind = array.type.value_type if pa.types.is_dictionary(array.type) else array.type
    array = array.cast(kind)
    column: pd.Series
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        column = array.to_pandas(date_as_object=False)
    elif pa.types.is_floating(kind):
        column = array.cast(pa.float64()).to_pandas()
    elif pa.types.is_signed_integer(kind) or pa.types.is_boolean(kind) or kind in (pa.uint8(), pa.uint16()):
        column = array.cast(pa.int64()).to_pandas()
    elif pa.types.is_decimal(kind) or pa.types.is_integer(kind):
        # Through text, so that a 20-digit id keeps every digit.
        column = array.cast(pa.string()).to_pandas()
        if not column.str.fullmatch(r"\d{16,}").any():
            column = pd.to_numeric(column)
    else:
        column = array.cast(pa.string()).to_pandas().astype("str").str.strip()
        markers = [*MISSING_MARKERS, *(marker.strip().lower() for marker in form.missing)]
        return column.mask(column.str.lower().isin(markers))
    if is_numeric(column) and form.missing:
        column = column.mask(column.isin(pd.to_numeric(pd.Series(form.missing), errors="coerce")))
    return column


def _named(path: Path, names: list[str], columns: list[pd.Series], expected: Collection[str]) -> pd.DataFrame:
    names = [name.strip() for name in names]
    spelling = {name_key(name): name for name in expected if name not in names}
    named: dict[str, pd.Series] = {}
    for position, (name, column) in enumerate(zip(names, columns, strict=True), start=1):
        if not name and column.isna().all():
            continue  # Spreadsheets leave separators at the end of each line.
        name = name if name in expected else spelling.get(name_key(name), name or f"unnamed_{position}")
        if name in named:
            raise InputError(
                f"{path}: column {position} has the same name as an earlier one. Rename it; "
                "if the file has no header line, list the names in 'data.format.columns'."
            )
        named[name] = column
    frame = pd.DataFrame(named)
    return frame.set_axis(np.arange(1, len(frame) + 1))


def _without_empty_rows(frame: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    empty = frame.isna().all(axis="columns")
    if not empty.any():
        return frame
    notes.append(f"{counted(int(empty.sum()), 'empty row')} skipped.")
    return frame[~empty]
