import pytest

from governance.checks.catalogue import built_in_checks
from governance.checks.findings import Finding
from governance.errors import InputError
from governance.evidence.clauses import _the_map, check_declarations, map_clauses


def standings(findings, declarations, explained=True):
    mapped = map_clauses(findings, declarations, explained=explained)
    return {item.asks: (item.standing, item.where) for framework in mapped.frameworks for item in framework.items}


def test_a_clause_is_declared_only_when_all_its_keys_are():
    assert standings([], {"purpose": "Lending"})["Purposes and legal basis"] == (
        "missing",
        "Set declarations.legal_basis",
    )
    assert standings([], {"purpose": "Lending", "legal_basis": "Contract"})["Purposes and legal basis"][0] == "declared"


@pytest.mark.parametrize(
    ("status", "standing"), [("warn", "computed"), ("inconclusive", "missing"), ("error", "missing")]
)
def test_a_clause_is_computed_only_when_its_check_reached_a_result(status, standing):
    findings = [Finding(code="fairness.disparity", status=status, message="")]
    assert standings(findings, {})["Tests for discriminatory impact"][0] == standing


def test_a_vendor_score_has_no_evidence_of_its_logic():
    assert standings([], {}, explained=False)["The logic involved"][0] == "missing"


def test_the_map_names_only_checks_that_exist():
    named = {code for framework in _the_map().frameworks for item in framework.items for code in item.checks}
    assert named <= {check.code for check in built_in_checks()}


def test_a_misspelt_declaration_is_refused_but_an_own_one_is_not():
    check_declarations(["purpose", "cost_centre"])
    with pytest.raises(InputError, match="Did you mean 'legal_basis'"):
        check_declarations(["legal_bases"])
