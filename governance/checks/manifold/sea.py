"""manifold.sea: are there houses in the sea, among the real rows or among those that an explainer makes up?"""

import numpy as np

from governance.checks.manifold.sea_map import draw_map
from governance.checks.manifold.water import Region
from governance.checks.measurement import (
    Audited,
    Check,
    Limits,
    Measurement,
    NotApplicable,
    Observation,
    Topic,
)
from governance.data.rows import Floats, Mask, Rows
from governance.exhibits import Axis, Cell, Exhibit, Table
from governance.privacy import SMALLEST_GROUP
from governance.spec.policy import Limit, Rule
from governance.statistics.intervals import Share
from governance.wording import counted, number, percent

# About a kilometre. The shorelines are no finer than that.
SHORE_TOLERANCE = 0.01
SPLICES = 20_000
ADVICE = "Correct the coordinates at their source, and check that latitude and longitude are not swapped."


def measure(audited: Audited, limits: Limits) -> Measurement:
    spec = audited.spec
    if spec.geo is None:
        raise NotApplicable("No coordinates are named under 'geo'.")
    populations = {"rows": audited.dataset.portfolio}
    if audited.dataset.portfolio_is_separate:
        populations = {"portfolio rows": audited.dataset.portfolio, "training rows": audited.dataset.train}
    located = {where: _Located(rows, spec.coordinates) for where, rows in populations.items()}
    observations = [each.observe(where, limits["misplaced"]) for where, each in located.items()]
    table: list[list[Cell]] = [line for where, each in located.items() for line in each.lines(where)]
    method = (
        f"Every row's coordinates were compared with the GSHHG shorelines, lakes included. A point counts as in "
        f"the water if it is more than {SHORE_TOLERANCE}° (about 1 km) from any shore."
    )

    exhibits: list[Exhibit] = []
    first, all_clear = next(iter(located.values())), observations[0].statement
    if first.rows.people >= SMALLEST_GROUP:
        longitude, latitude, in_water, own, other = first.splices(spec.seed)
        table.append(["Spliced locations in the water", int(in_water.sum()), SPLICES, Share.of(in_water).estimate()])
        method += f" {SPLICES:,} seeded splices each take one row and give it another row's longitude."
        scores = np.empty(0)
        if audited.attributions and set(spec.coordinates) & set(audited.model.features) and in_water.any():
            moved = own.frame.assign(**{spec.geo.longitude: other.frame[spec.geo.longitude].to_numpy()})[in_water]
            scores = audited.model.score(audited.model.predict(moved))
            all_clear += " " + _about_splices(audited, float(in_water.mean()), float(scores.mean()))
        probes = (longitude[in_water][: len(scores)], latitude[in_water][: len(scores)], scores)
        score_axis = Axis(
            label="Mean score in the water", style="percent" if audited.scores.are_probabilities else "number"
        )
        exhibits.append(draw_map((first.longitude, first.latitude, first.rows.person), probes, score_axis))
    exhibits.append(
        Table(
            title="Locations that cannot be right",
            caption="Real rows are judged. Spliced locations show what an explainer would ask the model about, "
            "if it treated latitude and longitude as unrelated.",
            columns=[
                ("What was counted", "text"),
                ("Count", "count"),
                ("Out of", "count"),
                ("Share", "percent"),
            ],
            rows=table,
        )
    )
    return Measurement([Topic(observations, ADVICE, spec.coordinates, all_clear)], method, exhibits)


class _Located:
    """Rows sorted by what is wrong with their coordinates. `rows` keeps those that are on the globe."""

    def __init__(self, rows: Rows, coordinates: list[str]) -> None:
        latitude, longitude = rows.frame[coordinates].to_numpy(dtype=float).T
        given = ~np.isnan(latitude + longitude)
        on_globe = (np.abs(latitude) <= 90) & (longitude >= -180) & (longitude <= 360)
        placeholder = (latitude == 0) & (longitude == 0)
        kept = on_globe & ~placeholder
        self.given, self.rows, self.latitude = int(given.sum()), rows.take(kept), latitude[kept]
        self.longitude = _unbroken(longitude[kept])
        self.faults = {
            "in the water": 0,
            "off the globe": int((given & ~on_globe).sum()),
            "at (0, 0)": int(placeholder.sum()),
        }
        if kept.any():
            box = [(float(each.min()) - 1, float(each.max()) + 1) for each in (self.longitude, self.latitude)]
            self.region = Region.within(*box)
            self.faults["in the water"] = int(
                self.region.in_water(self.longitude, self.latitude, SHORE_TOLERANCE).sum()
            )

    def observe(self, where: str, limit: float) -> Observation:
        if not self.given:
            return Observation(f"None of the {where} has both coordinates.", enough_data=False)
        count = sum(self.faults.values())
        share = Share(count / self.given, self.given)
        faults = " or ".join(fault for fault, rows in self.faults.items() if rows) or "in the water"
        return Observation(
            f"{count:,} of {counted(self.given, where.removesuffix('s'))} ({percent(share.value)}) lie {faults}; "
            f"the limit is {percent(limit)}.",
            material=share.value > limit,
            p_value=share.p_above(limit),
            figure=share.estimate(),
            limit="misplaced",
        )

    def lines(self, where: str) -> list[list[Cell]]:
        return [
            [
                f"Real {where} {fault}",
                count,
                self.given,
                Share(count / self.given, self.given).estimate() if self.given else None,
            ]
            for fault, count in self.faults.items()
        ]

    def splices(self, seed: int) -> tuple[Floats, Floats, Mask, Rows, Rows]:
        own, other = np.random.default_rng(seed).integers(len(self.rows), size=(2, SPLICES))
        longitude, latitude = self.longitude[other], self.latitude[own]
        in_water = self.region.in_water(longitude, latitude, SHORE_TOLERANCE)
        return longitude, latitude, in_water, self.rows.take(own), self.rows.take(other)


def _unbroken(longitude: Floats) -> Floats:
    """Longitudes from −180 to 180, or from 0 to 360 where that keeps a Pacific portfolio in one piece."""
    signed = np.where(longitude > 180, longitude - 360, longitude)
    return signed % 360 if len(signed) and np.std(signed % 360) < np.std(signed) - 1e-6 else signed


def _about_splices(audited: Audited, share: float, score: float) -> str:
    groups = audited.require_model().players.values()
    together = any(set(audited.spec.coordinates) <= set(columns) for columns in groups)
    shown = percent(score) if audited.scores.are_probabilities else number(score)
    return (
        f"An explainer that splices coordinates would put {percent(share)} of them in the water, where the model "
        f"still gives a mean score of {shown}; this card's attributions "
        + ("keep the two together." if together else "do splice them.")
    )


CHECK = Check(
    "manifold.sea",
    "Houses in the sea",
    Rule(
        alarm="warn",
        limits={"misplaced": Limit(value=0.02, meaning="Largest share of rows in the water or off the globe")},
    ),
    measure,
)
