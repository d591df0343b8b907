"""Ground that could not be judged is never called clean, and hard ground is still judged."""

import numpy as np
import pytest
import shapely
from painting import PIXEL, UTM, WAVELENGTHS, painted, read_layer, spectrum, write_layer

from plastic_mapper import engine
from plastic_mapper.engine.errors import CubeError, InputError
from plastic_mapper.engine.georeferencing import WGS84, reproject
from plastic_mapper.engine.training import band_table
from plastic_mapper.engine.training.specimens import GRID_NM, black_body

SUN = np.interp(WAVELENGTHS, GRID_NM, black_body(5800.0) * np.exp(-band_table.optics().air))
WATER = np.full(81, 0.004)
PATCH = np.s_[20:30, 60:70]


def as_counts(scene, exposure, light=SUN):
    noise = np.random.default_rng(1).normal(0, 0.6, scene.values.shape)
    values = 49 + exposure * scene.values * light[:, None, None] + noise
    return scene.but(values=values.round().clip(0, 255).astype("uint8"))


def unassessed_pixels(folder):
    layer = read_layer(folder, "not_assessed")
    return dict(zip(layer["reason"], shapely.area(layer["outline"]) / PIXEL**2, strict=True))


@pytest.mark.parametrize("fill", [0, np.nan, -9999])
def test_a_gap_is_not_assessed_and_the_empty_border_was_never_flown(fill, mapped, tmp_path):
    empty = np.full(81, 9.0)
    scene = painted([(empty, np.s_[:, :6]), (empty, np.s_[10:20, 30:50]), ("PE", PATCH)])
    scene.values[scene.values > 8] = fill
    folder, totals = mapped(scene.geotiff(tmp_path / "a.tif", nodata=fill or None))
    assert totals["items"] == 1
    assert totals["assessed_m2"] == pytest.approx((64 * 90 - 200) * PIXEL**2, rel=0.002)
    assert unassessed_pixels(folder) == pytest.approx({"no_data": 200})


@pytest.mark.parametrize("deliver", [lambda scene: scene, lambda scene: as_counts(scene, 250)])
@pytest.mark.parametrize("shore", [0, 30])
def test_water_is_not_assessed_but_plastic_on_it_is_found(deliver, shore, mapped):
    folder, totals = mapped(
        deliver(painted([(WATER, np.s_[:, shore:]), ("PE", PATCH)], noise=0.001))
    )
    assert totals["items_PE"] == totals["items"] == 1
    assert unassessed_pixels(folder) == pytest.approx(
        {"too_dark": 64 * (96 - shore) - 100}, rel=0.01
    )
    assert totals["assessed_m2"] == pytest.approx((64 * shore + 100) * PIXEL**2, rel=0.05)


def test_glare_is_not_assessed_but_plastic_with_some_clipped_bands_is_found(mapped):
    scene = as_counts(
        painted([(np.full(81, 3.0), np.s_[40:60, 5:25]), (2.1 * spectrum("PE"), PATCH)]), 480
    )
    assert (scene.values[8:, 25, 65] == 255).sum() >= 5
    folder, totals = mapped(scene)
    assert totals["items_PE"] == totals["items"] == 1
    assert unassessed_pixels(folder) == pytest.approx({"saturated": 400})


def test_a_shadow_that_is_lost_in_noise_is_not_assessed(mapped):
    folder, _ = mapped(as_counts(painted([(0.1 * spectrum("sand"), np.s_[:, :30])]), 130))
    assert unassessed_pixels(folder) == pytest.approx({"too_dark": 64 * 30})


def test_a_dim_flight_is_still_judged(mapped):
    scene = as_counts(painted([("PE", PATCH)]), 40)
    assert scene.values[:, 0, 0].max() < 49 + 12
    _, totals = mapped(scene)
    assert (totals["items"], totals["not_assessed_m2"]) == (1, 0)


@pytest.mark.parametrize(("exposure", "cause"), [(0, "too dark"), (1e5, "saturated")])
def test_a_flight_that_shows_nothing_is_refused(exposure, cause, mapped):
    with pytest.raises(CubeError, match=cause):
        mapped(as_counts(painted([("PE", PATCH)]), exposure))


@pytest.mark.parametrize("deliver", [lambda scene: scene, lambda scene: as_counts(scene, 250)])
def test_a_dump_is_not_taken_for_the_ground(deliver, mapped):
    _, totals = mapped(deliver(painted([("PE", np.s_[:, :86])])))
    assert totals["cover_percent"] == pytest.approx(100 * 86 / 96, abs=2)


def test_a_scene_of_nothing_but_plastic_is_found_or_refused(mapped):
    scene = painted([("PP", np.s_[:, :])])
    assert mapped(scene)[1]["cover_percent"] > 98
    with pytest.raises(CubeError, match="--white"):
        mapped(as_counts(scene, 250))


@pytest.mark.parametrize("form", ["capture", "spectrum", "values", "polygon"])
def test_white_and_dark_references(form, mapped, tmp_path):
    lamp = np.interp(WAVELENGTHS, GRID_NM, black_body(3000.0))
    panels = {"white": (np.ones(81), (0, 0, 3, 3)), "dark": (np.zeros(81), (9, 0, 12, 3))}
    patches = [(level, np.s_[:3, box[0] : box[2]]) for level, box in panels.values()]
    scene = as_counts(painted([("PP", np.s_[:, :]), *patches]), 190, lamp)
    references = {}
    for name, (level, box) in panels.items():
        capture = as_counts(painted([], (8, 8), ground=level), 190, lamp)
        means, path = capture.values.mean(axis=(1, 2)), tmp_path / f"{name}.csv"
        if form == "capture":
            path = capture.envi(tmp_path / f"{name}.raw", wavelength=None)
        elif form == "polygon":
            path = write_layer(tmp_path / f"{name}.gpkg", [scene.box(*box)])
        else:
            table = np.c_[WAVELENGTHS, means] if form == "spectrum" else means
            np.savetxt(path, table, "%.2f", delimiter=";", header="Reference")
        references[name] = path
    folder, totals = mapped(scene, **references)
    assert totals["items_PP"] == 1
    assert totals["cover_percent"] > 98
    assert any("dark reference" in text for text in read_layer(folder, "findings")["message"])


def test_an_area_in_another_crs_changes_nothing_inside_it(counts, mapped, tmp_path):
    area, boat = counts.box(90, 30, 260, 190), counts.box(120, 60, 160, 100)
    layers = {
        name: write_layer(
            tmp_path / f"{name}.geojson", reproject(np.array([box]), UTM, WGS84), WGS84
        )
        for name, box in {"area": area, "exclude": boat}.items()
    }
    whole, _ = mapped(counts, tile_size=64)
    part, totals = mapped(counts, tile_size=64, **layers)
    inside = shapely.intersection(read_layer(whole)["outline"], area - boat)
    inside = inside[shapely.area(inside) > 1e-6]
    assert 5 < totals["items"] == len(inside) < 30
    found = shapely.union_all(read_layer(part)["outline"])
    assert (found ^ shapely.union_all(inside)).area < 1e-6
    assert totals["assessed_m2"] == pytest.approx((area - boat).area, rel=0.002)


def test_a_blank_tile_is_skipped_with_a_warning_and_is_not_assessed(mapped, tmp_path):
    scene = painted([("PE", PATCH)])
    blank = scene.but(values=scene.values * 0, transform=scene.columns(96, None).transform)
    tiles = [blank.geotiff(tmp_path / "blank.tif"), scene.geotiff(tmp_path / "land.tif")]
    _, totals = mapped(tiles)
    assert totals["items"] == 1
    assert totals["assessed_m2"] == pytest.approx(64 * 96 * PIXEL**2, rel=0.002)
    check = engine.check(tiles)
    assert check["verdict"] == "usable with warnings"
    assert "blank.tif: it has no valid pixel" in check["reasons"]


def test_an_area_off_the_cube_is_refused(counts, mapped, tmp_path):
    with pytest.raises(InputError, match=r"far\.gpkg: it leaves nothing"):
        mapped(counts, area=write_layer(tmp_path / "far.gpkg", [shapely.box(0, 0, 9, 9)]))


def test_check_gives_a_verdict_with_reasons(tmp_path):
    def check(scene):
        return engine.check(scene.geotiff(tmp_path / "cube.tif"))

    good = as_counts(painted([("PE", PATCH)]), 250)
    fit = check(good)
    assert (fit["verdict"], fit["reasons"]) == ("fit", "")
    assert "dark offset of 49" in fit["report"]
    assert f"maximum of {good.values[8:79].max()}" in fit["report"]
    for scene, verdict, reason in (
        (as_counts(painted([]), 30), "usable with warnings", "times the noise"),
        (as_counts(painted([]), 650), "usable with warnings", "overexposure"),
        (as_counts(painted([]), 1050), "usable with warnings", "ceiling"),
        (good.but(crs=None, transform=None), "usable with warnings", "not georeferenced"),
        (
            good.bands((WAVELENGTHS < 1270) | (WAVELENGTHS > 1400)),
            "usable with warnings",
            "1280-1340 nm",
        ),
        (
            good.but(values=good.values * (np.arange(96) // 8 != 3)),
            "usable with warnings",
            "8.3% of",
        ),
        (good.bands(WAVELENGTHS < 1500), "unfit", "1620 and 1660"),
    ):
        result = check(scene)
        assert result["verdict"] == verdict, result["report"]
        assert reason in result["reasons"]
