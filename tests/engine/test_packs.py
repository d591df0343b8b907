import os
from itertools import permutations

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from painting import UTM, painted, read_layer
from scipy.spatial.distance import pdist
from surveying import PATCHES, by_id, edit, map_again

from plastic_mapper import engine
from plastic_mapper.engine.crews import stops
from plastic_mapper.engine.errors import OutputError, SurveyError
from plastic_mapper.engine.georeferencing import WGS84, reproject

metres = st.integers(0, 4000).map(lambda centimetres: centimetres / 100)


def places(most):
    return st.lists(st.tuples(metres, metres), min_size=1, max_size=most).map(np.array)


def length(points):
    return np.linalg.norm(np.diff(points, axis=0), axis=1).sum()


@given(places(80))
def test_every_item_is_at_one_stop_of_walking_size(points):
    groups = stops.group(points)
    assert set(groups) == set(range(groups.max() + 1))
    assert all(pdist(points[groups == each]).max(initial=0) <= 5 for each in set(groups))


@given(st.floats(0, 4.99), st.floats(0, 6.3))
def test_two_items_within_five_metres_share_a_stop(distance, angle):
    other = distance * np.cos(angle), distance * np.sin(angle)
    assert list(stops.group(np.array([(0, 0), other]))) == [0, 0]


@given(places(7))
def test_a_route_visits_each_stop_once_and_is_nearly_the_shortest(points):
    order = stops.route(points)
    assert sorted(order) == list(range(len(points)))
    shortest = min(length(points[list(each)]) for each in permutations(order))
    assert length(points[order]) <= 1.25 * shortest + 1e-6


def test_a_route_along_a_beach_never_turns_back():
    along = np.random.default_rng(0).permutation(1000) * 6.0
    points = np.c_[along, 0.3 * along]
    assert length(points[stops.route(points)]) == pytest.approx(np.hypot(1, 0.3) * 5994)


def test_the_files_of_a_pack_agree_with_each_other_and_with_the_survey(counts, mapped, tmp_path):
    survey, totals = mapped(counts)
    edit(survey, "UPDATE items SET note = 'under the żagiel' WHERE item_id = 'P0002'")
    pack = engine.pack(survey, folder := tmp_path / "pack")
    code, count = pack["pack"], pack["stops"]
    assert (pack["items"], pack["plastic_m2"]) == (totals["items"], totals["plastic_m2"])
    assert 2 < count < totals["items"] / 2
    endings = [".gpkg", ".gpx", ".kmz", "_items.shp.zip", "_results.csv", "_stops.shp.zip"]
    assert sorted(os.listdir(folder)) == [code + each for each in endings]

    stored = read_layer(survey, "pack_items")
    for ending, layer in (
        (".gpkg", "items"),
        (".kmz", "items"),
        (endings[3], None),
        (endings[4], None),
    ):
        items = read_layer(folder / f"{code}{ending}", layer)
        assert list(items["item_id"]) == list(stored["item_id"])
        assert list(items["stop"].astype(int)) == list(stored["stop"])
        assert set(items["pack"]) == {code}
    items = read_layer(folder / f"{code}.gpkg", "items")
    assert "under the żagiel" in items["remark"]
    assert set(items["note"]) == {None}

    waypoints, stored = read_layer(folder / f"{code}.gpx", "waypoints"), read_layer(survey, "stops")
    assert list(waypoints["name"]) == [f"{code} {n:03d}" for n in range(1, count + 1)]
    assert shapely.get_y(waypoints["outline"]) == pytest.approx(stored["latitude"], abs=1e-8)
    halts = reproject(waypoints["outline"], WGS84, UTM)
    assert shapely.distance(items["outline"], halts[items["stop"] - 1]).max() < 3.6
    assert length(shapely.get_coordinates(halts)) == pytest.approx(pack["route_m"], abs=0.5)


def test_the_next_pack_holds_what_is_still_to_do(survey, tmp_path):
    for number, outcome in enumerate(("collected", "not_found", "inaccessible"), 1):
        edit(survey, "UPDATE items SET outcome = ? WHERE fid = ?", outcome, number)
    first, second = (engine.pack(survey, tmp_path / name) for name in "ab")
    assert first["pack"] != second["pack"]
    assert sorted(set(read_layer(survey, "pack_items")["item_id"])) == ["P0003", "P0004"]
    assert engine.pack(survey, tmp_path / "c", outcome="not_found")["items"] == 1


def test_a_pack_that_is_refused_is_not_recorded(survey, tmp_path):
    with pytest.raises(SurveyError, match="no item is left"):
        engine.pack(survey, tmp_path / "pack", polymer="PS")
    with pytest.raises(OutputError, match="not empty"):
        engine.pack(survey, tmp_path)
    assert not len(read_layer(survey, "packs")["pack"])
    assert not (tmp_path / "pack").exists()


def test_an_item_that_a_crew_has_been_sent_to_outlasts_mapping_again(survey, tmp_path):
    engine.pack(survey, tmp_path / "pack", polymer="PVC")
    map_again(survey, painted(PATCHES[:2]))
    assert sorted(by_id(survey)) == ["P0001", "P0002", "P0004"]
