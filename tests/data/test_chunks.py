import sqlite3

import pandas as pd
import pytest

from governance.data.dataset import load_dataset
from governance.data.tables import read_chunks, read_table
from governance.errors import InputError
from governance.spec.audit import Format, read_audit
from tests.support import loans, write_audit

FRAME = loans(250).assign(job=lambda frame: frame.job.replace({"care": 'care,\n"night"', "trade": '5" pipes'}))


def written(folder, suffix, monkeypatch):
    path = folder / f"loans{suffix}"
    if suffix == ".sql":
        with sqlite3.connect(folder / "bank.db") as database:
            FRAME.to_sql("loans", database, index=False)
        monkeypatch.setenv("GOVERNANCE_SOURCE_URL", f"sqlite:///{folder / 'bank.db'}")
        path.write_text("select * from loans where id like 'P%' order by id")
    else:
        {".parquet": FRAME.to_parquet, ".xlsx": FRAME.to_excel}.get(suffix, FRAME.to_csv)(path, index=False)
    return path


@pytest.mark.parametrize("suffix", [".csv", ".csv.gz", ".parquet", ".xlsx", ".sql"])
def test_chunks_add_up_to_the_whole_table_and_end_with_its_source(tmp_path, monkeypatch, suffix):
    path = written(tmp_path, suffix, monkeypatch)
    whole, chunks = read_table(path, Format(), expected=[]), list(read_chunks(path, Format(), 37, expected=[]))
    pd.testing.assert_frame_equal(whole.frame.reset_index(drop=True).drop(columns="job"), FRAME.drop(columns="job"))
    assert whole.frame.job.str.split().tolist() == FRAME.job.str.split().tolist()
    pd.testing.assert_frame_equal(pd.concat(each.frame for each in chunks), whole.frame)
    assert max(len(each.frame) for each in chunks) <= 37
    assert chunks[-1].source == whole.source


def test_later_chunks_keep_the_decimal_mark_and_the_numbers_of_rows(tmp_path):
    path = tmp_path / "amounts.csv"
    path.write_text("a;b\n1,5;1\n2,5;2\n;\n;\n1,234;3\n")
    *_, last = read_chunks(path, Format(), 2, expected=[])
    assert last.frame.a.to_dict() == {5: 1.234}
    assert (last.source.rows, "2 empty rows skipped." in last.source.notes) == (3, True)
    path.write_text("a;b\n1;1\n2;2\n3;3\n4;4;4\n")
    with pytest.raises(InputError, match="row 5 has 3 fields"):
        list(read_chunks(path, Format(), 2, expected=[]))


def streamed(folder, portfolio, **keys):
    return load_dataset(read_audit(write_audit(folder, loans(300), portfolio=portfolio, data={"sample": 200}, **keys)))


def test_the_sample_is_seeded_and_drawn_from_the_whole_portfolio(tmp_path):
    portfolio = loans(2000, seed=1)
    first, again, other = (streamed(tmp_path, portfolio, seed=seed) for seed in (0, 0, 1))
    assert (len(first.portfolio), first.portfolio_rows) == (200, 2000)
    rows = first.portfolio.frame.index
    assert rows.equals(again.portfolio.frame.index) and not rows.equals(other.portfolio.frame.index)
    assert pd.Series((rows - 1) // 500).value_counts().between(30, 70).sum() == 4
    assert first.portfolio.frame.income.tolist() == portfolio.income[rows - 1].tolist()


def test_a_bad_row_outside_the_sample_is_refused_by_its_number(tmp_path):
    portfolio = loans(2000)
    portfolio.loc[1777, "debt"] = float("inf")
    with pytest.raises(InputError, match="'debt' is infinite in data row 1778"):
        streamed(tmp_path, portfolio)


def test_a_portfolio_that_changes_between_passes_is_refused(tmp_path):
    dataset = streamed(tmp_path, loans(500))
    loans(500, seed=1).to_parquet(tmp_path / "portfolio.parquet")
    with pytest.raises(InputError, match="gave other rows when it was read again"):
        list(dataset.stream.frames())


@pytest.mark.parametrize("query", ["delete from loans", "select * from lones", "select 1; drop table loans"])
def test_a_query_can_only_read(tmp_path, monkeypatch, query):
    path = written(tmp_path, ".sql", monkeypatch)
    (tmp_path / "bad.sql").write_text(query)
    with pytest.raises(InputError, match=r"bad\.sql: the query failed"):
        read_table(tmp_path / "bad.sql", Format(), expected=[])
    assert read_table(path, Format(), expected=[]).source.rows == len(FRAME)


def test_a_query_is_hashed_by_its_rows_and_names_its_variable(tmp_path, monkeypatch):
    path = written(tmp_path, ".sql", monkeypatch)
    before = read_table(path, Format(), expected=[]).source.sha256
    with sqlite3.connect(tmp_path / "bank.db") as database:
        database.execute("update loans set arrears = 9 where id = 'P000249x'")
    assert read_table(path, Format(), expected=[]).source.sha256 != before
    with pytest.raises(InputError, match="Set WAREHOUSE to its database"):
        read_table(path, Format(connection="WAREHOUSE"), expected=[])


def test_an_address_in_the_audit_file_is_refused_without_being_repeated(tmp_path):
    audit = write_audit(tmp_path, FRAME, data={"format": {"connection": "postgresql://me:hunter22@127.0.0.1/bank"}})
    with pytest.raises(InputError, match="name of an environment variable") as refusal:
        read_audit(audit)
    assert "hunter22" not in str(refusal.value)
