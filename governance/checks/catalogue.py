"""Every built-in check: each module in an area's folder that defines `CHECK`."""

import pkgutil
from functools import cache
from importlib import import_module

import governance.checks
from governance.checks.measurement import Check

# The order of the card. A check that is not listed comes last in its area.
_ORDER = {
    "data": ["contract", "leakage", "overlap"],
    "performance": ["discrimination", "calibration", "overfit", "weak-segment", "challenger"],
    "stability": ["features", "score", "target", "refit"],
    "explanation": ["additivity", "reference", "dependence", "agreement", "stability", "background"],
    "fairness": ["disparity", "error-rates", "calibration", "proxy", "direct-use", "alternative"],
    "robustness": ["noise", "missing", "extremes", "direction"],
    "manifold": ["sea", "queries", "scaffold"],
}


@cache
def built_in_checks() -> tuple[Check, ...]:
    checks: list[Check] = []
    for area, names in _ORDER.items():
        listed = pkgutil.iter_modules([f"{folder}/{area}" for folder in governance.checks.__path__])
        modules = [import_module(f"governance.checks.{area}.{each.name}") for each in listed]
        place = {f"{area}.{name}": position for position, name in enumerate(names)}
        found = [module.CHECK for module in modules if hasattr(module, "CHECK")]
        checks += sorted(found, key=lambda check: place.get(check.code, len(place)))
    return tuple(checks)
