"""Every model in a workspace, and what each is waiting for."""

from datetime import UTC, date, datetime, timedelta

from dateutil.relativedelta import relativedelta

from governance.checks.findings import BY_SEVERITY, Finding, Status, Verdict
from governance.evidence.document import Brand, LedgerHead, Waiver
from governance.records import Record
from governance.registry.cards import INPUTS_FILE, read_evidence, read_vouched
from governance.registry.history import sign_offs
from governance.registry.ledger import Ledger
from governance.registry.monitoring_cards import latest_monitoring
from governance.registry.waivers import today, waiver_for, waivers_in_force
from governance.spec.audit import AuditSpec


class Issued(Record):
    card_version: int
    model_version: int
    verdict: Verdict
    on: date


class OpenFinding(Record):
    code: str
    title: str
    status: Status
    message: str
    # Such as "card 3", or "monitoring card 2, 2026-03".
    source: str


class Holding(Record):
    name: str
    owner: str | None
    champion: int | None
    approved_by: str | None
    last_audit: Issued
    # The rest is about the version in use: the champion, or without one the latest.
    version_in_use: int
    last_monitoring: Issued | None
    open_findings: list[OpenFinding]
    waived_findings: int
    expiring_waivers: list[Waiver]
    # None unless the audit file declares how often the model is reviewed.
    next_review: date | None
    review_overdue: bool


class Inventory(Record):
    made_at: datetime
    # A waiver is listed if it ends within this many days.
    within_days: int
    ledger_head: LedgerHead
    models: list[Holding]
    # The brand of the latest card, for the PDF.
    brand: Brand | None


def take_inventory(ledger: Ledger, within_days: int) -> Inventory:
    head = ledger.head()
    cards = [entry for entry in ledger.entries() if entry.kind == "card.issued"]
    return Inventory(
        made_at=datetime.now(UTC).replace(microsecond=0),
        within_days=within_days,
        ledger_head=head,
        models=[_holding(ledger, name, within_days) for name in sorted({entry.model for entry in cards})],
        brand=read_evidence(ledger, cards[-1]).brand if cards else None,
    )


def _holding(ledger: Ledger, name: str, within_days: int) -> Holding:
    cards, approvals = ledger.cards(name), sign_offs(ledger, name)
    latest, approval = read_evidence(ledger, cards[-1]), approvals[-1] if approvals else None
    version = approval.model_version if approval else latest.model.version
    card = read_evidence(ledger, next(each for each in reversed(cards) if each.facts["model_version"] == version))
    titles = {check.code: check.title for check in card.checks}
    found = [(f"card {card.card_version}", each) for each in card.findings if each.decides(card.policy)]
    last_monitoring = None
    if monitoring := latest_monitoring(ledger, name, version):
        number, titles = monitoring.card_version, titles | monitoring.titles
        last_monitoring = Issued(
            card_version=number, model_version=version, verdict=monitoring.verdict, on=monitoring.issued_at.date()
        )
        # The same finding recurs from period to period, so only its worst and latest instance is listed.
        instances: dict[tuple[str, ...], tuple[str, Finding]] = {}
        for period in reversed(monitoring.periods):
            for each in (each for each in period.findings if each.decides(monitoring.policy)):
                key = (each.code, each.status, *sorted(each.columns))
                instances.setdefault(key, (f"monitoring card {number}, {period.label}", each))
        found += instances.values()

    waivers = waivers_in_force(ledger, name, version)
    covered = [each.status in ("warn", "fail") and waiver_for(each, waivers) is not None for _, each in found]
    open_findings = [
        OpenFinding(code=each.code, title=titles[each.code], status=each.status, message=each.message, source=source)
        for (source, each), waived in zip(found, covered, strict=True)
        if not waived
    ]
    months = AuditSpec.model_validate_json(read_vouched(ledger, cards[-1], INPUTS_FILE)).monitoring.review_months
    # Running an audit is no review: a schedule would otherwise put the date off for ever.
    reviewed = approval.at if approval else datetime.fromisoformat(cards[0].recorded_at)
    next_review = reviewed.date() + relativedelta(months=months) if months else None
    return Holding(
        name=name,
        owner=latest.declarations.get("owner"),
        champion=approval.model_version if approval else None,
        approved_by=approval.approver if approval else None,
        last_audit=Issued(
            card_version=latest.card_version,
            model_version=latest.model.version,
            verdict=latest.verdict,
            on=latest.issued_at.date(),
        ),
        version_in_use=version,
        last_monitoring=last_monitoring,
        open_findings=sorted(open_findings, key=lambda each: BY_SEVERITY.index(each.status)),
        waived_findings=sum(covered),
        expiring_waivers=_expiring(waivers, today() + timedelta(within_days)),
        next_review=next_review,
        review_overdue=next_review is not None and next_review < today(),
    )


def _expiring(waivers: list[Waiver], by: date) -> list[Waiver]:
    """Without those that a longer one has renewed."""

    def renewed(waiver: Waiver) -> bool:
        longer = (each for each in waivers if each.code == waiver.code and each.until > waiver.until)
        return any(set(waiver.columns) <= set(each.columns) for each in longer)

    return sorted((each for each in waivers if each.until <= by and not renewed(each)), key=lambda each: each.until)
