import json
import shutil
from collections import Counter

import numpy as np
import pytest
import rasterio
import shapely
from affine import Affine
from flights import Site, misplaced, plain, resampled, scattered
from hypothesis import given
from hypothesis import strategies as st
from painting import read_layer, spectrum, write_layer
from pyproj import Transformer
from surveying import SCENE, Warnings, edit

from plastic_mapper import engine
from plastic_mapper.engine.analysis.ties import Move, Ties

PIXEL = 0.04
PATCHES = scattered(30)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    return Site(tmp_path_factory.mktemp("site"))


@pytest.fixture(scope="module")
def first(site):
    """Its survey. It lacks the first 40 items."""
    engine.map_cubes(site.fly(site.plastic[:40]).geotiff(site.folder / "a.tif"), site.folder / "a")
    (site.folder / "a.tif").unlink()
    return site.folder / "a"


@pytest.fixture
def compared(tmp_path, mapped):
    """Takes scenes or surveys; returns the balance, which must add up, and the changes."""

    def run(before, after, **options):
        surveys = [mapped(each)[0] if hasattr(each, "values") else each for each in (before, after)]
        shutil.rmtree(tmp_path / "comparison", ignore_errors=True)
        result = engine.compare(*surveys, tmp_path / "comparison", **options)
        found = sum(engine.stats(each)["items"] for each in surveys)
        assert result["items_before"] + result["items_after"] + result["not_comparable"] == found
        for total, unit in (("items", ""), ("plastic_m2", "_m2")) * (result["new"] is not None):
            moved = result[f"new{unit}"] - result[f"gone{unit}"] + result[f"recounted{unit}"]
            assert result[f"{total}_before"] + moved == pytest.approx(result[f"{total}_after"])
        return result, read_layer(tmp_path / "comparison/comparison.gpkg", "change")

    return run


def counts(result):
    return result["new"], result["persisting"], result["gone"]


def details(changes):
    return Counter(zip(changes["change"], changes["detail"], strict=True))


def test_another_flight_over_the_same_litter_shows_no_change(site, first, compared, tmp_path):
    again = misplaced(site.fly(site.plastic[:40], 2.6 * 90).columns(0, 320), 1.6, -1.2, 1)
    result, _ = compared(first, resampled(again, PIXEL))
    assert (result["new"], result["gone"], result["alignment"]) == (0, 0, "background")
    assert result["persisting"] > 100 and result["not_comparable"] > 20
    assert (result["shift_m"], result["rotation_deg"]) == pytest.approx((2, 1), abs=PIXEL)
    assert result["residual_m"] < PIXEL
    assert result["common_percent_before"] < 67 and result["common_percent_after"] > 95
    (hatched,) = read_layer(tmp_path / "comparison/comparison.gpkg", "not_assessed")["outline"]
    assert hatched.area + result["common_m2"] == pytest.approx(420 * 480 * PIXEL**2, rel=0.01)


@pytest.mark.parametrize("error", [(1.6, -1.2, 1), (-3.4, 3.6, -2)])
def test_items_added_and_removed_are_classed_rightly(error, site, first, compared, tmp_path):
    added, removed, kept = np.split(site.plastic, [40, 90])
    after = misplaced(site.fly(removed, 2.6 * 90), *error)
    result, changes = compared(first, after)
    right = 0
    for name, items in ("new", added), ("gone", removed), ("persisting", kept):
        outlines = changes["outline"][changes["change"] == name]
        right += (
            shapely.dwithin(site.points(after, items)[:, None], outlines, PIXEL).any(axis=1).sum()
        )
    assert right >= 0.98 * max(len(site.plastic), len(changes["change"]))

    folder = tmp_path / "comparison"
    (common,) = read_layer(folder / "comparison.gpkg", "assessed")["outline"]
    truly = ~(after.transform * ~site.fly().transform)
    start = truly * common.centroid.coords[0]
    shift = np.subtract(common.centroid.coords[0], start)
    assert (result["shift_east_m"], result["shift_north_m"]) == pytest.approx(shift, abs=PIXEL / 2)
    grid = read_layer(folder / "comparison.gpkg", "grid")
    assert (grid["new"].sum(), grid["gone"].sum()) == (result["new"], result["gone"])
    assert grid["common_m2"].sum() == pytest.approx(result["common_m2"])
    (picture,) = json.loads((folder / "comparison.json").read_text())["pictures_before"]
    with rasterio.open(folder / picture) as aligned:
        assert aligned.transform * (480, 420) == pytest.approx(
            after.transform * (480, 420), abs=PIXEL
        )


def test_a_clean_beach_is_aligned_on_its_background(site, first, compared):
    result, _ = compared(first, misplaced(site.fly(site.plastic), 0, 3))
    assert counts(result) == (0, 0, engine.stats(first)["items"])
    assert result["shift_north_m"] == pytest.approx(3, abs=PIXEL)


def test_another_crs_and_coarser_pixels_invent_no_change(site, first, compared):
    scene = resampled(misplaced(site.fly(site.plastic[:40], 200), 1, 1), 0.06)
    to_degrees = Transformer.from_crs(scene.crs, "EPSG:4326", always_xy=True).transform
    corner, *ends = (to_degrees(*scene.transform * at) for at in ((0, 0), (100, 0), (0, 100)))
    (a, d), (b, e) = np.subtract(ends, corner) / 100
    scene = scene.but(crs="EPSG:4326", transform=Affine(a, b, corner[0], d, e, corner[1]))
    result, _ = compared(first, scene)
    assert result["new"] + result["gone"] <= 0.02 * result["persisting"]
    assert result["shift_m"] == pytest.approx(2**0.5, abs=0.06)
    assert result["smallest_m2"] == pytest.approx(4 * 0.06**2, rel=0.01)
    assert "different pixels: 4 and 6 cm" in result["cautions"]


@pytest.mark.parametrize("has_grain", [True, False])
def test_a_flight_line_that_lies_off_the_others_invents_no_change(
    has_grain, site, first, compared, mapped, tmp_path
):
    if has_grain:
        before, scene = first, site.fly(site.plastic[:40], 200)
    else:
        before, scene = plain(scattered(90), 1), plain(scattered(90), 2)
    cut, end = int(0.6 * scene.values.shape[2]), scene.values.shape[2]
    lines = [misplaced(scene.columns(0, cut), 1, 0), misplaced(scene.columns(cut, end), 1, 0.6)]
    after, _ = mapped([line.geotiff(tmp_path / f"line{n}.tif") for n, line in enumerate(lines)])
    result, _ = compared(before, after)
    assert result["new"] + result["gone"] <= 0.04 * result["persisting"]


def test_on_plain_ground_the_items_align_the_flights(compared):
    result, _ = compared(plain(PATCHES[:24], 1), misplaced(plain(PATCHES[10:], 2), -4, 2, 1.5))
    assert (result["alignment"], counts(result)) == ("items", (6, 14, 10))
    assert (result["shift_east_m"], result["shift_north_m"]) == pytest.approx((-4, 2), abs=0.05)


def test_an_unsteady_flight_invents_no_change(compared):
    patches, errors = scattered(90), np.random.default_rng(0).integers(-3, 4, (90, 2))
    shaken = [
        (
            polymer,
            tuple(slice(at.start + by, at.stop + by) for at, by in zip(place, error, strict=True)),
        )
        for (polymer, place), error in zip(patches, errors, strict=True)
    ]
    result, _ = compared(plain(patches, 1), plain(shaken, 2))
    assert counts(result) in [(0, 90, 0), (None, None, None)]


def test_without_anything_to_align_on_only_cells_are_given(compared, mapped, tmp_path):
    before, after = (
        mapped(plain(PATCHES[:12], 1))[0],
        mapped(misplaced(plain(PATCHES[12:], 2), 1))[0],
    )
    result, changes = compared(before, after, reporter=(reporter := Warnings()))
    assert (result["alignment"], counts(result)) == ("untrusted", (None, None, None))
    assert result["shift_m"] is None and not len(changes["change"])
    assert "could not be aligned" in reporter.heard[0]
    grid = read_layer(tmp_path / "comparison/comparison.gpkg", "grid")
    assert grid["net"].sum() == result["items_after"] - result["items_before"] > 0

    result, _ = compared(before, after, dx=1)
    assert (result["alignment"], counts(result), result["shift_m"]) == ("given", (18, 0, 12), 1)


def test_a_given_shift_may_be_larger_and_rough(compared):
    result, _ = compared(plain(PATCHES, 1), misplaced(plain(PATCHES, 2), 30, 0, 1), dx=30.2, dy=0.2)
    assert counts(result) == (0, 30, 0)


def test_heaps_that_split_or_merge_persist(compared):
    whole = [("PE", np.s_[215:225, 10:50])], [("PP", np.s_[215:225, 110:150])]
    halves = [
        [(polymer, np.s_[215:225, left : left + 16]) for left in (start, start + 24)]
        for polymer, start in (("PE", 10), ("PP", 110))
    ]
    before = plain(PATCHES + whole[0] + halves[1], 1, (240, 300))
    result, changes = compared(before, plain(PATCHES + halves[0] + whole[1], 2, (240, 300)))
    assert counts(result) == (0, 33, 0)
    assert (details(changes)["persisting", "split"], details(changes)["persisting", "merged"]) == (
        2,
        1,
    )
    assert len(changes["before_id"][changes["detail"] == "merged"][0].split()) == 2


def test_an_item_that_slips_under_the_threshold_does_not_flicker(compared, mapped):
    sand, film = spectrum("sand"), np.s_[215:221, 10:16]
    for share in np.linspace(0.02, 0.3, 15):
        scene = plain(
            [*PATCHES, (share * spectrum("PE") + (1 - share) * sand, film)], 1, (240, 300)
        )
        low, totals = mapped(scene, threshold=0.4)
        if totals["items"] == 31:
            break
    high, totals = mapped(scene, threshold=0.99)
    assert totals["items"] == 30
    for pair in (low, high), (high, low):
        result, changes = compared(*pair)
        assert counts(result) == (0, 31, 0)
        assert details(changes)["persisting", "faint"] == 1
        assert "different thresholds" in result["cautions"]


def test_one_smallest_size_holds_for_both(compared, mapped):
    scene = plain(PATCHES, 1)
    result, changes = compared(mapped(scene)[0], mapped(scene, min_area=0.07)[0])
    assert result["gone"] == 0 < details(changes)["not_comparable", "too_small"]


def test_what_people_entered_is_respected(compared, mapped, tmp_path):
    scene = plain(PATCHES[:26], 1)
    before = mapped(scene, date="2026-05-01")[0]
    after = mapped(plain(PATCHES[4:], 2), date="2026-09-01")[0]

    def decide(survey, patch, assignment):
        rows, columns = PATCHES[patch][1]
        spot, items = (
            scene.box(columns.start, rows.start, columns.stop, rows.stop),
            read_layer(survey),
        )
        (item,) = items["item_id"][shapely.intersects(items["outline"], spot.centroid)]
        edit(survey, f"UPDATE items SET {assignment} WHERE item_id = ?", item)

    decide(before, 0, "outcome = 'collected', outcome_date = '2026-05-09'")
    decide(before, 1, "outcome = 'collected', outcome_date = '2026-10-01'")
    decide(before, 2, "status = 'rejected'")
    decide(before, 10, "status = 'rejected'")
    decide(before, 11, "outcome = 'not_plastic'")
    decide(after, 11, "status = 'confirmed'")
    decide(before, 12, "outcome = 'collected'")
    decide(after, 29, "status = 'rejected'")
    edit(after, "INSERT INTO items (geom) VALUES (?)", scene.box(290, 190, 295, 195))
    result, changes = compared(before, after)
    assert details(changes) == {
        ("gone", "removed"): 1,
        ("gone", ""): 2,
        ("new", ""): 4,
        ("persisting", ""): 19,
        ("persisting", "reported_collected"): 1,
        ("not_comparable", "rejected"): 1,
        ("not_comparable", "drawn"): 1,
    }
    assert result["removed"] == 1

    for ending in ".shp", ".gpkg", ".geojson", ".gpx", ".kmz", ".csv":
        out = tmp_path / f"new{ending}"
        exported = engine.export(tmp_path / "comparison", out, change="new")
        assert (exported["items"], exported["plastic_m2"]) == (4, pytest.approx(result["new_m2"]))
    assert list(read_layer(tmp_path / "new.shp")["change"]) == ["new"] * 4


def test_two_empty_surveys_compare(compared):
    result, _ = compared(plain([], 1), plain([], 2))
    assert (result["items_before"], result["items_after"]) == (0, 0)


def test_what_cannot_be_compared_is_refused_and_leaves_nothing(survey, mapped, tmp_path):
    elsewhere, unplaced = misplaced(SCENE, 40), SCENE.but(crs=None, transform=None)
    stripped = mapped(SCENE)[0]
    next(stripped.glob("*picture.tif")).unlink()
    for other, cause in (
        (mapped(elsewhere)[0], "shares no assessed ground"),
        (mapped(SCENE.but(crs="EPSG:32703"))[0], "shares no assessed ground|elsewhere on Earth"),
        (mapped(unplaced)[0], "not georeferenced"),
        (stripped, "picture.tif: it is missing"),
    ):
        with pytest.raises(engine.InputError, match=cause):
            engine.compare(survey, other, tmp_path / "out")
    assert not list(tmp_path.glob("*out*"))
    with pytest.raises(engine.InputError, match="already exists"):
        engine.compare(survey, survey, stripped)


def test_a_repeated_survey_inherits_and_flags_what_was_rejected(mapped, tmp_path):
    scene = plain(PATCHES, 1)
    boat = write_layer(tmp_path / "boat.gpkg", [scene.box(280, 180, 300, 200)])
    last, before = mapped(scene, site="Łeba", exclude=boat, threshold=0.6)
    boat.unlink()
    edit(last, "UPDATE items SET status = 'rejected' WHERE item_id IN ('P0003', 'P0017')")
    for east in 1, -1:
        last, totals = mapped(misplaced(plain(PATCHES, 2), east), repeat=last)
        items = read_layer(last)
        assert list(items["item_id"][items["rejected_before"]]) == ["P0003", "P0017"]
        assert (totals["site"], totals["items"], totals["items_needs_look"]) == ("Łeba", 30, 2)
    assert totals["assessed_m2"] == pytest.approx(150, rel=0.01) and before["assessed_m2"] < 149.5
    assert json.loads(read_layer(last, "survey")["settings"][0])["threshold"] == 0.6
    assert len(read_layer(last, "exclude")["outline"]) == 1
    cube = read_layer(last, "cubes")["path"][0]
    engine.map_cubes(cube, last, overwrite=True)
    assert read_layer(last)["rejected_before"].sum() == 2


@given(st.complex_numbers(max_magnitude=5), st.floats(-2, 2), st.sampled_from([5, 50, 400]))
def test_a_move_is_found_among_many_false_ties(shift, degrees, size):
    generator, centre = np.random.default_rng(0), 333_200 + 4_574_100j
    places = centre + generator.uniform(-size, size, (200, 2)) @ [1, 0.2j]
    turn = np.exp(1j * np.radians(degrees))
    truth = Move(turn, centre + shift - turn * centre)
    errors = np.where(np.arange(200) < 40, 0.01, 4) * (generator.normal(size=(200, 2)) @ [1, 1j])
    found = Ties(places, truth(places) + errors).elect(Move(), centre, 6.5, 0.06).move
    assert np.abs(found(places) - truth(places)).max() < 0.04
