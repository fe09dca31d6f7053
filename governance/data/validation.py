"""Hold rows to a contract, with Great Expectations."""

from typing import Any

import great_expectations as gx
import great_expectations.expectations as gxe
import pandas as pd
from great_expectations.data_context.types.base import ProgressBarsConfig

from governance.data.contract import Clause, ClauseResult, Contract, Validation
from governance.data.dataset import Dataset
from governance.errors import InputError
from governance.labels import label_keys

# The default format copies failing cells, which are personal data, into the result.
_COUNTS_ONLY = {"result_format": "BASIC", "partial_unexpected_count": 0}


def validate_dataset(dataset: Dataset, contract: Contract, *, learnt_here: bool) -> Validation:
    """Rows are not held to the clauses that were learnt from them."""
    declared = [clause for clause in contract.clauses if clause.declared]
    results = {}
    if dataset.train is not dataset.test:
        results["training"] = validate(dataset.train.frame, declared if learnt_here else contract.clauses)
    results["test"] = validate(dataset.test.frame, contract.clauses)
    if dataset.stream:
        chunks = [validate(frame, contract.clauses) for frame in dataset.stream.frames()]
        results["portfolio"] = [
            ClauseResult(each[0].clause, sum(part.rows for part in each), sum(part.broken for part in each))
            for each in zip(*chunks, strict=True)
        ]
    elif dataset.portfolio_is_separate:
        results["portfolio"] = validate(dataset.portfolio.frame, contract.clauses)
    elif len(rest := dataset.portfolio.frame[dataset.sides() == "unused"]):
        results["remaining"] = validate(rest, contract.clauses)
    return Validation(contract, results)


def validate(frame: pd.DataFrame, clauses: list[Clause]) -> list[ClauseResult]:
    """Count the rows that break each clause whose column the frame has."""
    clauses = [clause for clause in clauses if clause.column in frame]
    if not clauses:
        return []
    # Each clause gets a column of its own, named by position: results come back in any order.
    columns = {f"c{position}": _as_expected(frame, clause) for position, clause in enumerate(clauses)}
    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    asset = context.data_sources.add_pandas("audit").add_dataframe_asset("rows")
    batch = asset.add_batch_definition_whole_dataframe("all").get_batch({"dataframe": pd.DataFrame(columns)})
    expectations = [_expectation(name, clause) for name, clause in zip(columns, clauses, strict=True)]
    outcome = batch.validate(
        gx.ExpectationSuite(name="contract", expectations=expectations), result_format=_COUNTS_ONLY
    )

    # An internal error looks like a broken expectation, except that it has no count.
    counts = {
        result.expectation_config.kwargs["column"]: result.result.get("unexpected_count")
        for result in outcome.results
        if result.expectation_config
    }
    results = []
    for name, clause in zip(columns, clauses, strict=True):
        if (broken := counts.get(name)) is None:
            raise InputError(f"Column '{clause.column}' does not have the type that the contract expects. Mend it.")
        results.append(ClauseResult(clause, len(frame), int(broken)))
    return results


def _as_expected(frame: pd.DataFrame, clause: Clause) -> pd.Series:
    column = frame[clause.column]
    return label_keys(column) if clause.rule == "values" else column


def _expectation(column: str, clause: Clause) -> Any:
    match clause.rule:
        case "present":
            return gxe.ExpectColumnValuesToNotBeNull(column=column)
        case "range":
            return gxe.ExpectColumnValuesToBeBetween(column=column, min_value=clause.low, max_value=clause.high)
        case "values":
            return gxe.ExpectColumnValuesToBeInSet(column=column, value_set=clause.values)
