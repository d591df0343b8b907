import numpy as np
import pyogrio.raw
import pytest
import shapely
from flights import scattered
from hypothesis import given
from hypothesis import strategies as st
from painting import ORIGIN, UTM, painted, read_layer, write_layer
from surveying import SCENE, Rows

from plastic_mapper import engine
from plastic_mapper.engine.analysis import cells
from plastic_mapper.engine.georeferencing import reproject


def zones_of(survey, **options):
    reporter = Rows()
    return engine.stats(survey, reporter=reporter, **options), reporter.tables["zone"]


def test_zones_have_densities_over_their_assessed_ground(survey, tmp_path):
    outlines = [SCENE.box(*at) for at in ((0, 0, 40, 64), (40, 0, 152, 64), (200, 0, 300, 64))]
    names = np.array(["=West <b>", "Łeba's east", None], dtype=object)
    wkb = shapely.to_wkb(reproject(np.array(outlines), UTM, "EPSG:4326"))
    file = tmp_path / "zones.geojson"
    pyogrio.raw.write(file, wkb, [names], ["Label"], geometry_type="Polygon", crs="EPSG:4326")
    totals, (west, east, away) = zones_of(survey, zones=file, out=tmp_path / "zones.csv")
    assert [each["zone"] for each in (west, east, away)] == ["=West <b>", "Łeba's east", "3"]
    assert west["items"] + east["items"] == totals["items_in_zones"] == 4
    assert west["plastic_m2"] + east["plastic_m2"] == pytest.approx(totals["plastic_m2"])
    assert (east["assessed_m2"], east["unassessed_percent"]) == pytest.approx((8.96, 50), rel=2e-3)
    assert east["items_per_ha"] == pytest.approx(east["items"] / 8.96e-4, rel=2e-3)
    assert west["items_2_5_to_50cm"] + west["items_over_50cm"] == west["items"]
    assert (away["items"], away["items_per_ha"], away["unassessed_percent"]) == (None, None, 100)
    assert totals["smallest_m"] == pytest.approx(0.1, rel=1e-3)
    assert "'=West <b>" in (tmp_path / "zones.csv").read_text("utf-8-sig")


@pytest.mark.parametrize("ending", [".gpkg", ".shp", ".geojson"])
def test_a_grid_adds_up_to_the_totals(ending, survey, tmp_path):
    totals, _ = zones_of(survey, grid=0.5, out=tmp_path / f"grid{ending}")
    grid = read_layer(tmp_path / f"grid{ending}", "zones" if ending == ".gpkg" else None)
    assert len(grid["zone"]) == totals["zones"] == 70
    assert (grid["items"].sum(), grid["plastic_m2"].sum()) == pytest.approx(
        (4, totals["plastic_m2"])
    )
    assessed = grid["assess_m2" if ending == ".shp" else "assessed_m2"]
    assert assessed.sum() == pytest.approx(totals["assessed_m2"])


def test_one_item_on_a_sliver_is_no_hotspot(mapped, tmp_path):
    scene = painted([*scattered(40, (100, 300))[:40], ("PE", np.s_[150:155, 10:15])], (200, 300))
    zones = [scene.box(0, 140, 30, 160), scene.box(0, 0, 300, 100), scene.box(100, 140, 300, 200)]
    _, rows = zones_of(mapped(scene)[0], zones=write_layer(tmp_path / "zones.gpkg", zones))
    assert [(each["zone"], each["rank"]) for each in rows] == [("2", 1), ("1", 2), ("3", None)]
    assert rows[1]["items_per_ha"] > rows[0]["items_per_ha"]


def test_items_per_100_m_count_only_the_shore_that_was_assessed(mapped, tmp_path):
    patches = [("PE", np.s_[10:16, left : left + 6]) for left in (10, 30, 50, 150, 380)]
    scene = painted(patches, (40, 400)).but(transform=ORIGIN * ORIGIN.scale(10))
    scene.values[:, :, 200:300] = 0
    x, y = scene.transform * (0, 0)
    # The flight runs from 150 to 350 m along it, with a gap from 250 to 300.
    shore = shapely.LineString([(x - 150, y + 5), (x + 80, y + 5), (x + 5000, y + 5)])
    totals, rows = zones_of(mapped(scene)[0], zones=write_layer(tmp_path / "shore.gpkg", [shore]))
    sections = {each["zone"]: (each["items"], round(each["shore_m"])) for each in rows}
    assert sections == {"100 to 200 m": (3, 50), "200 to 300 m": (1, 50), "300 to 400 m": (1, 50)}
    assert rows[0]["items_per_100m"] == pytest.approx(6, rel=0.01)
    assert totals["items_per_100m"] == pytest.approx(5 / 1.5, rel=0.01)


def test_a_survey_with_only_a_pixel_size_has_a_grid(mapped):
    unplaced = SCENE.but(crs=None, transform=None)
    _, rows = zones_of(mapped(unplaced, pixel_size=0.05)[0], grid=1.6)
    assert [each["assessed_m2"] for each in rows] == pytest.approx([1.6**2] * 6)
    with pytest.raises(engine.InputError, match="no scale"):
        engine.stats(mapped(unplaced)[0], grid=5)


def test_bad_zones_are_refused(survey, tmp_path):
    def layer(name, outline):
        return {"zones": write_layer(tmp_path / f"{name}.gpkg", [outline])}

    for options, cause in (
        ({"grid": 0.001}, "over 100,000 cells"),
        ({"grid": 0}, "no size"),
        (layer("far", shapely.box(0, 0, 9, 9)), "far.gpkg: it lies away"),
        (layer("coast", shapely.LineString([(0, 0), (9, 9)])), "coast.gpkg: it lies away"),
        (layer("points", shapely.Point(0, 0)), "no polygons or lines"),
        (layer("zone", SCENE.box(0, 0, 9, 9)) | {"zone_field": "name"}, "no field name"),
        ({"out": tmp_path / "zones.gpx"}, "names no format"),
    ):
        with pytest.raises(engine.InputError, match=cause):
            engine.stats(survey, **options)


@given(st.integers(0, 1000), st.sampled_from([1, 2.5, 7]))
def test_cells_share_out_any_ground_and_its_points(seed, side):
    corners = np.random.default_rng(seed).integers(-15, 15, (12, 2))
    points = shapely.points(corners)
    ground = shapely.union_all(shapely.buffer(points, 4)) - shapely.box(0.1, 0.1, 0.9, 9)
    squares, names = cells.cells_over(ground, side)
    parts = cells.ground_within(squares, ground)
    np.testing.assert_allclose(
        shapely.area(parts), shapely.area(squares & np.array(ground)), atol=1e-9
    )
    assert shapely.area(parts).sum() == pytest.approx(ground.area)
    assert cells.counts_within(squares, points).sum() == len(points)
    assert len(set(names)) == len(names)
