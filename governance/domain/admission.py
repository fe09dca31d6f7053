"""Hold an audit's tables against its rules, and against a stored domain, before any work starts."""

from dataclasses import replace

from governance.data.dataset import Dataset
from governance.data.numbers import read_numbers
from governance.data.rows import Rows
from governance.data.tables import is_numeric, is_text
from governance.domain.guard import Domain
from governance.domain.rules import parse_rule
from governance.errors import InputError, suggest
from governance.spec.audit import AuditSpec


def admit(dataset: Dataset, spec: AuditSpec, stored: Domain | None) -> Dataset:
    """The dataset, with every column that the domain will read present and of one type in all its files."""
    needed = dict.fromkeys(stored.columns if stored else [], "the registered version's domain of use")
    for text in spec.rules:
        needed |= dict.fromkeys(parse_rule(text).columns, "'rules'")
        if spec.data.target in parse_rule(text).columns:
            raise InputError(
                f"'rules': “{text}” names the target '{spec.data.target}', which is not known when a row is scored. "
                "Remove the rule."
            )
    main = dataset.train.frame

    def admitted(rows: Rows, role: str) -> Rows:
        frame, path = rows.frame, getattr(spec.data, role) or spec.data.path
        for name, key in needed.items():
            if name not in frame:
                hint = suggest(name, frame.columns) or " Correct the name, or add the column."
                raise InputError(f"{path} has no column '{name}', named in {key}.{hint}")
        # A further file's columns are left as text unless they have a role.
        unread = {name: frame[name] for name in needed if is_text(frame[name]) and is_numeric(main[name])}
        if unread:
            frame = frame.assign(**read_numbers(path, unread, spec.data.format.decimal, unread)[0])
        for text in [*spec.rules, *(stored.rules if stored else [])]:
            parse_rule(text).broken(frame)
        return replace(rows, frame=frame) if unread else rows

    admitted(dataset.train, "path")
    return replace(dataset, test=admitted(dataset.test, "test"), portfolio=admitted(dataset.portfolio, "portfolio"))
