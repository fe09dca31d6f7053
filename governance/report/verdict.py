"""The verdict in words, for the card and the terminal alike."""

import math
from collections import Counter
from itertools import accumulate

from governance.checks.findings import Finding, Status
from governance.evidence.document import Evidence
from governance.wording import counted, listed, opening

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


# Page one shows this many characters of a finding.
LONGEST = 280
# What a board asks first. These fill page one where there are few alarms.
_FIRST_QUESTIONS = ("performance.discrimination", "fairness.disparity", "performance.calibration")


def needs_attention(evidence: Evidence) -> list[Finding]:
    """The findings that decide the verdict, the worst first."""
    return [each for each in evidence.findings if each.decides(evidence.policy)]


def main_findings(evidence: Evidence) -> list[Finding]:
    """Each check's worst finding before any check's second, then the first questions, while page one has room."""
    pressing, seen = needs_attention(evidence), Counter[str]()

    def turn(finding: Finding) -> int:
        seen[finding.code] += 1
        return seen[finding.code]

    pressing.sort(key=turn)
    answers = (next((each for each in evidence.findings if each.code == code), None) for code in _FIRST_QUESTIONS)
    candidates = pressing + [each for each in answers if each and each.code not in seen]
    loosened = evidence.changes and any(change.loosened for change in evidence.changes.changes)
    # A title and a message of 70 characters fill one line, and each finding has half a line of space after it.
    lines = accumulate(1.5 + math.ceil(max(0, len(opening(each.message, LONGEST)) - 70) / 100) for each in candidates)
    return [each for each, used in zip(candidates, lines, strict=True) if used <= (11 if loosened else 15)]


def verdict_sentence(evidence: Evidence) -> str:
    counts = Counter(finding.status for finding in evidence.findings)
    found = [counted(counts[status], noun) for status, noun in _NOUNS.items() if counts[status]]
    return _MEANINGS[evidence.verdict] + (f" The audit has {listed(found)}." if found else "")
