"""The policy: the limits that turn measurements into statuses, fixed before anything is measured."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from pydantic import Field

from governance.errors import InputError, suggest
from governance.records import Record
from governance.spec.reading import Section, read_section
from governance.wording import Style


class Limit(Record):
    value: float
    meaning: str
    style: Style = "percent"
    origin: Literal["law", "convention", "default policy", "own policy"] = "default policy"
    # True where lowering the value makes an alarm harder to raise; by default, raising it does.
    floor: bool = False


class Rule(Record):
    alarm: Literal["warn", "fail"]
    limits: dict[str, Limit]
    # An inconclusive result of a required check makes the verdict incomplete.
    required: bool = False


class Policy(Record):
    significance: float
    rules: dict[str, Rule]


class RuleChange(Section):
    alarm: Literal["warn", "fail"] | None = None
    required: bool | None = None
    limits: dict[str, float] = {}


class PolicyFile(Section):
    significance: float = Field(default=0.05, gt=0, lt=1)
    checks: dict[str, RuleChange] = {}


def read_policy(path: Path | None, defaults: Mapping[str, Rule]) -> Policy:
    """The default rules, with the changes that the institution's file makes."""
    file = read_section(path, PolicyFile) if path else PolicyFile()
    rules = dict(defaults)
    for code, change in file.checks.items():
        if code not in rules:
            raise InputError(f"{path}: in 'checks': unknown check '{code}'.{suggest(code, rules)}")
        limits = dict(rules[code].limits)
        for name, value in change.limits.items():
            where = f"{path}: in 'checks.{code}.limits'"
            if name not in limits:
                raise InputError(f"{where}: unknown limit '{name}'. The limits are: {', '.join(limits)}.")
            # 80 for 0.8 would switch a check off without a word.
            if limits[name].style != "number" and not 0 <= value <= 1:
                raise InputError(f"{where}: '{name}' is a fraction. Give a number between 0 and 1.")
            limits[name] = limits[name].model_copy(update={"value": value, "origin": "own policy"})
        changed = change.model_dump(exclude_none=True) | {"limits": limits}
        rules[code] = rules[code].model_copy(update=changed)
    return Policy(significance=file.significance, rules=rules)
