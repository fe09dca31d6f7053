"""Estimate energy and emissions from processor time, with no meter and no network."""

from governance.evidence.document import EnergyFacts, EnergyUse
from governance.spec.audit import Energy

_WATT_SECONDS_PER_KWH = 3_600_000


def estimate_energy(training_seconds: float | None, audit_seconds: float, factors: Energy) -> EnergyFacts:
    """`training_seconds` is None for a model that was trained elsewhere."""

    def use(seconds: float) -> EnergyUse:
        kwh = seconds * factors.watts_per_core * factors.pue / _WATT_SECONDS_PER_KWH
        return EnergyUse(processor_seconds=seconds, kwh=kwh, grams_co2e=kwh * factors.grid_intensity)

    return EnergyFacts(
        training=None if training_seconds is None else use(training_seconds),
        audit=use(audit_seconds),
        **factors.model_dump(),
        declared=sorted(factors.model_fields_set),
    )
