import numpy as np
import pytest
import shapely

from governance.domain import water
from governance.domain.places import Places
from governance.domain.water import in_water, shores

# Longitude, latitude, and whether an atlas shows water there.
ATLAS = {
    "Pacific off California": (-124.0, 35.0, True),
    "Fresno": (-119.8, 36.7, False),
    "Lake Superior": (-87.5, 47.6, True),
    "Manitoulin, an island in a lake": (-82.0, 45.78, False),
    "Lake Victoria": (33.0, -1.0, True),
    "Caspian Sea": (51.0, 41.5, True),
    "Madrid": (-3.7, 40.4, False),
    "Chukotka, west of the antimeridian": (179.99, 67.0, False),
    "Chukotka, east of it": (-179.99, 67.0, False),
    "Chukotka, written beyond 180": (182.0, 67.0, False),
    "Pacific on the antimeridian": (180.0, 10.0, True),
    "Antarctica": (20.0, -85.0, False),
    "North Pole": (0.0, 90.0, True),
}


@pytest.mark.parametrize("place", ATLAS)
def test_known_places(place):
    longitude, latitude, wet = ATLAS[place]
    assert in_water(np.array([longitude]), np.array([latitude])).tolist() == [wet]


@pytest.mark.parametrize("box", [(-123, 37.3, -122, 38.3), (179, -17.2, 181, -16), (5, 60, 6, 61)])
def test_the_grid_shortcut_agrees_with_plain_geometry(box):
    x, y = np.random.default_rng(0).uniform(box[:2], box[2:], (600, 2)).T
    points = shapely.points(water.signed(x), y)
    level, distance = np.zeros(len(x)), np.full(len(x), np.inf)
    levels, bounds, spans, vertices = water._shorelines()
    for index in shapely.STRtree(shapely.box(*bounds.T)).query(shapely.multipoints(points), "dwithin", 0.02):
        outline = shapely.Polygon(vertices[slice(*spans[index])])
        shapely.prepare(outline)
        level = np.maximum(level, levels[index] * shapely.intersects(outline, points))
        distance = np.minimum(distance, shapely.distance(outline.exterior, points))
    wet = level % 2 == 0
    assert (wet & (distance <= 0.01)).any() and not wet.all()
    assert (in_water(x, y, tolerance=0) == wet).all()
    assert (in_water(x, y) == (wet & (distance > 0.01))).all()


def test_each_place_has_at_most_one_fault():
    places = Places.of(np.array([0, 10, -124, np.nan, -3.7, 400]), np.array([0, 95, 35, 40, 40.4, 0]))
    assert np.flatnonzero(places.placeholder).tolist() == [0]
    assert np.flatnonzero(places.off_globe).tolist() == [1, 5]
    assert np.flatnonzero(places.water).tolist() == [2]


def test_shores_continue_across_the_antimeridian():
    longitudes = [x for shore in shores((177, 183), (-19, -15), 0.01) for x, _ in shore.outline]
    assert 177 <= min(longitudes) < 180 < max(longitudes) <= 183
