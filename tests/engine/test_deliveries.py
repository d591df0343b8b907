"""The same ground gives the same answer however it is delivered."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import rasterio
import rasterio.shutil
import shapely
from affine import Affine
from painting import UTM, WAVELENGTHS, listed, read_layer
from pyproj import Transformer
from rasterio.warp import calculate_default_transform
from rasterio.warp import reproject as warp
from scipy.interpolate import interp1d

from plastic_mapper import engine
from plastic_mapper.engine.georeferencing import apply_affine, reproject
from plastic_mapper.engine.networks.card import PAPER_WAVELENGTHS


def in_crs(scene, crs):
    """The same pixels on the same ground, described in another CRS."""
    to_crs = Transformer.from_crs(UTM, crs, always_xy=True).transform
    origin, right, down = (
        np.array(to_crs(*scene.transform * at)) for at in [(0, 0), (100, 0), (0, 100)]
    )
    (a, d), (b, e) = (right - origin) / 100, (down - origin) / 100
    return scene.but(crs=crs, transform=Affine(a, b, origin[0], d, e, origin[1]))


def warped(scene, crs):
    _, rows, columns = scene.values.shape
    bounds = scene.box(0, 0, columns, rows).bounds
    transform, columns, rows = calculate_default_transform(UTM, crs, columns, rows, *bounds)
    values = np.zeros((len(scene.values), rows, columns), scene.values.dtype)
    warp(scene.values, values, scene.transform, src_crs=UTM, dst_transform=transform, dst_crs=crs)
    return scene.but(values=values, crs=crs, transform=transform)


def copied(scene, folder, name, **options):
    rasterio.shutil.copy(scene.geotiff(folder / "source.tif"), folder / name, **options)
    return folder / name


def bordered(scene, fill, dtype):
    values = np.pad(scene.values.astype(dtype), ((0, 0), (21, 9), (14, 30)), constant_values=fill)
    return scene.but(values=values, transform=scene.transform * Affine.translation(-14, -21))


def finer_bands(scene):
    wavelengths = np.arange(901.0, 1700, 3.5)
    values = interp1d(WAVELENGTHS, scene.values, kind="cubic", axis=0)(wavelengths)
    return scene.but(values=values.astype("float32"), wavelengths=wavelengths)


def with_gains(scene, folder):
    gains, offsets = np.resize([1.0, 0.5, 0.25], 81), np.resize([-300.0, -2000], 81)
    stored = ((scene.values.T - offsets) / gains).T.astype("uint16")
    entries = {"data_gain_values": listed(gains), "data_offset_values": listed(offsets)}
    return scene.but(values=stored).envi(folder / "a.bil", **entries)


def with_bad_bands(scene, folder, *, declared):
    values = scene.values.astype("float32")
    values[14], values[33], values[62] = 0, np.nan, -0.01
    values[66] = np.random.default_rng(0).uniform(0, 9000, values[0].shape)
    good = listed(~np.isin(np.arange(81), [14, 33, 62, 66]) * 1) if declared else None
    return scene.but(values=values).envi(folder / "a.bsq", "bsq", bbl=good)


def two_lines(scene, folder, overlap=40):
    dim = scene.but(values=(scene.values * 0.6).astype(scene.values.dtype))
    first = scene.columns(0, 140 + overlap).geotiff(folder / "line_1.tif")
    return [first, dim.columns(140, None).envi(folder / "line_2.bil")]


def delivery_folder(scene, folder):
    two_lines(scene, folder)
    scene.bands([10, 20, 30]).geotiff(folder / "orthophoto.tif", tagged=False)
    scene.but(wavelengths=np.linspace(400, 1000, 81)).envi(folder / "vnir.bil")
    (folder / "flight log.txt").write_text("Wind 3 m/s")
    (folder / "line_2.log").write_text("Dropped frames: 0\n" * 9)
    scene.but(crs=None).envi(folder / "WHITEREF_line_2.raw")
    return folder


def odd_path(scene, folder):
    (folder / "Łeba plaża, été [1]").mkdir()
    return scene.envi(folder / "Łeba plaża, été [1]" / "vol n°1.bil")


SAME_PIXELS = {
    "bil": lambda s, f: s.envi(f / "a.bil"),
    "bsq by its header": lambda s, f: s.envi(f / "a.dat", "bsq").with_suffix(".hdr"),
    "bip, big-endian, offset": lambda s, f: s.envi(f / "a", "bip", big_endian=True, offset=129),
    "an odd ending": lambda s, f: s.envi(f / "a.rfl").with_suffix(".hdr"),
    "scale factor": lambda s, f: s.envi(f / "a.img", reflectance_scale_factor=10000),
    "gains and offsets": with_gains,
    "micrometres": lambda s, f: s.envi(f / "a.bil", wavelength=listed(WAVELENGTHS / 1000)),
    "backwards": lambda s, f: s.bands(np.s_[::-1]).envi(f / "a.bil"),
    "shuffled": lambda s, f: s.bands(np.random.default_rng(0).permutation(81)).geotiff(f / "a.tif"),
    "float": lambda s, f: s.but(values=s.values / np.float32(1e4)).geotiff(f / "a.tif"),
    "cog": lambda s, f: copied(s, f, "a.tif", driver="COG", blocksize=128),
    "vrt": lambda s, f: copied(s, f, "a.vrt", driver="VRT"),
    "erdas imagine": lambda s, f: copied(s, f, "a.img", driver="HFA"),
    "degrees": lambda s, f: in_crs(s, "EPSG:4326").geotiff(f / "a.tif"),
    "feet": lambda s, f: in_crs(s, "+proj=tmerc +lon_0=13 +datum=WGS84 +units=ft").geotiff(
        f / "a.tif"
    ),
    "zero border": lambda s, f: bordered(s, 0, "uint16").geotiff(f / "a.tif"),
    "nodata border": lambda s, f: bordered(s, -9999, "int16").envi(
        f / "a.bil", data_ignore_value=-9999
    ),
    "nan border": lambda s, f: bordered(s, np.nan, "float32").geotiff(f / "a.tif"),
    "spaces and accents": odd_path,
}
RESAMPLED = {
    "web mercator": lambda s, f: warped(s, "EPSG:3857").geotiff(f / "a.tif"),
    "finer bands": lambda s, f: finer_bands(s).envi(f / "a.bil"),
    "bad bands, declared": lambda s, f: with_bad_bands(s, f, declared=True),
    "bad bands, undeclared": lambda s, f: with_bad_bands(s, f, declared=False),
    "two overlapping lines": two_lines,
    "two abutting tiles": lambda s, f: two_lines(s, f, overlap=0),
    "a delivery folder": delivery_folder,
    "lines in two crs": lambda s, f: [
        s.columns(0, 180).geotiff(f / "a.tif"),
        in_crs(s.columns(140, None), "EPSG:3857").geotiff(f / "b.tif"),
    ],
    "rotated": lambda s, f: s.but(
        values=np.rot90(s.values, axes=(1, 2)), transform=s.transform * Affine(0, -1, 330, 1, 0, 0)
    ).geotiff(f / "a.tif"),
    "oblong pixels": lambda s, f: s.but(
        values=s.values.repeat(2, axis=1), transform=s.transform * Affine.scale(1, 0.5)
    ).geotiff(f / "a.tif"),
}


@pytest.fixture(scope="module")
def expected(beaches, tmp_path_factory):
    folder = tmp_path_factory.mktemp("expected")
    return {kind: engine.map_cubes(each["cube"], folder / kind) for kind, each in beaches.items()}


def assert_same(totals, expected, tolerance, to_utm=None):
    items, wanted = (read_layer(Path(each["survey"])) for each in (totals, expected))
    crs = read_layer(Path(totals["survey"]), "survey")["crs"][0]
    outlines = (
        apply_affine(items["outline"], to_utm) if to_utm else reproject(items["outline"], crs, UTM)
    )
    assert totals["items"] == expected["items"]
    distances = shapely.distance(
        shapely.centroid(outlines), shapely.centroid(wanted["outline"])[:, None]
    )
    assert distances.min(axis=1).max() < 0.04
    assert list(items["polymer"][distances.argmin(axis=1)]) == list(wanted["polymer"])
    for key in "plastic_m2", "assessed_m2":
        assert totals[key] == pytest.approx(expected[key], rel=tolerance), key


@pytest.mark.parametrize("kind", ["reflectance", "counts"])
def test_the_simulated_beach_is_mapped_as_it_truly_is(kind, beaches, expected):
    truth = read_layer(Path(beaches[kind]["truth"]))
    found = read_layer(Path(expected[kind]["survey"]))
    true, seen = shapely.STRtree(found["outline"]).query(truth["outline"], "intersects")
    assert sorted(true) == sorted(seen) == list(range(30))
    assert list(found["polymer"][seen]) == list(truth["polymer"][true])
    assert expected[kind]["plastic_m2"] == pytest.approx(beaches[kind]["plastic_m2"], rel=0.1)


@pytest.mark.parametrize("form", [*SAME_PIXELS, *RESAMPLED])
def test_forms(form, beach, expected, mapped, tmp_path):
    (tmp_path / "in").mkdir()
    _, totals = mapped((SAME_PIXELS | RESAMPLED)[form](beach, tmp_path / "in"))
    assert_same(totals, expected["reflectance"], 0.01 if form in SAME_PIXELS else 0.03)


@pytest.mark.parametrize("form", ["png folder", "jpeg folder", "jpeg zip"])
def test_one_picture_per_band(form, counts, expected, mapped, tmp_path):
    source = counts.pictures(tmp_path / "flight", ".png" if "png" in form else ".jpg")
    if "zip" in form:
        source = shutil.make_archive(tmp_path / "flight", "zip", tmp_path, "flight")
    _, totals = mapped(source, pixel_size=0.04)
    tolerance = 0.01 if "png" in form else 0.03
    assert_same(totals, expected["counts"], tolerance, counts.transform * Affine.scale(1, -1))


def test_radiance(counts, expected, mapped):
    _, totals = mapped(counts.but(values=(counts.values - np.float32(49)) * 0.013))
    assert_same(totals, expected["counts"], 0.01)


def test_counts_without_the_opaque_bands(counts, expected, mapped):
    _, totals = mapped(counts.bands(np.isin(WAVELENGTHS, PAPER_WAVELENGTHS)))
    assert_same(totals, expected["counts"], 0.01)


def test_wavelengths_from_the_user(beach, expected, mapped, tmp_path):
    header = beach.envi(tmp_path / "other.bil").with_suffix(".hdr")
    _, totals = mapped(beach.geotiff(tmp_path / "a.tif", tagged=False), wavelengths=str(header))
    assert_same(totals, expected["reflectance"], 0.01)


def test_wavelengths_for_a_folder_spare_its_vnir_cube(beach, expected, mapped, tmp_path):
    (tmp_path / "in").mkdir()
    beach.envi(tmp_path / "in/swir.bil", wavelength=None)
    beach.but(wavelengths=np.linspace(400, 1000, 81)).envi(tmp_path / "in/vnir.bil")
    _, totals = mapped(tmp_path / "in", wavelengths="900-1700")
    assert (totals["cubes"], totals["items"]) == (1, expected["reflectance"]["items"])


@pytest.mark.parametrize("shift", [(2, 1), (-3.5, 4), (9, -6), (-12, 2)])
def test_lines_out_of_register_double_no_item(shift, beach, expected, mapped, tmp_path):
    second = beach.columns(110, None)
    second = second.but(transform=second.transform * Affine.translation(*shift))
    lines = [beach.columns(0, 142).geotiff(tmp_path / "a.tif"), second.geotiff(tmp_path / "b.tif")]
    folder, totals = mapped(lines)
    assert totals["items"] == expected["reflectance"]["items"]
    assert totals["plastic_m2"] == pytest.approx(expected["reflectance"]["plastic_m2"], rel=0.03)
    one, other = read_layer(folder, "assessed")["outline"]
    assert (one & other).area < 1e-4


def test_a_cube_without_georeferencing_has_items_but_no_areas(beach, expected, mapped):
    folder, totals = mapped(beach.but(crs=None, transform=None))
    assert totals["items"] == expected["reflectance"]["items"]
    assert totals["plastic_m2"] is totals["assessed_m2"] is totals["items_per_ha"] is None
    assert totals["cover_percent"] == pytest.approx(
        expected["reflectance"]["cover_percent"], rel=0.01
    )
    assert np.isnan(read_layer(folder)["area_m2"]).all()
    assert any("pixel coordinates" in text for text in read_layer(folder, "findings")["message"])
