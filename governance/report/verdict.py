"""The verdict in words, for the card and the terminal alike."""

from collections import Counter

from governance.checks.findings import Status
from governance.evidence.document import Evidence
from governance.wording import counted, listed

_MEANINGS = {
    "pass": "No check that ran raised an alarm.",
    "warn": "Some findings need a decision before this model is relied on.",
    "fail": "The model fails a check that the policy treats as essential.",
    "incomplete": "A check crashed, or a required one had too little data, so this audit cannot support a sign-off.",
}
_NOUNS: dict[Status, str] = {
    "error": "error",
    "fail": "failure",
    "warn": "warning",
    "inconclusive": "inconclusive result",
}


def verdict_sentence(evidence: Evidence) -> str:
    counts = Counter(finding.status for finding in evidence.findings)
    found = [counted(counts[status], noun) for status, noun in _NOUNS.items() if counts[status]]
    return _MEANINGS[evidence.verdict] + (f" The audit has {listed(found)}." if found else "")
