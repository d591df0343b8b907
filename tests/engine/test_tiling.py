import os

import numpy as np
import pytest
import rasterio
import rasterio.shutil
import shapely
from hypothesis import given
from hypothesis import strategies as st
from painting import painted, read_layer
from rasterio.windows import Window

from plastic_mapper.engine.cubes.opening import open_cube
from plastic_mapper.engine.errors import CubeError
from plastic_mapper.engine.inference.tiling import Box, TileBuffer, plan_tiles
from plastic_mapper.engine.stored import Stored


@st.composite
def plans(draw):
    rows, columns = draw(st.integers(1, 150)), draw(st.integers(1, 150))
    top, left = draw(st.integers(0, rows - 1)), draw(st.integers(0, columns - 1))
    region = Box(top, left, draw(st.integers(top + 1, rows)), draw(st.integers(left + 1, columns)))
    size, halo = 4 * draw(st.integers(2, 20)), 4 * draw(st.integers(0, 8))
    scene = Box(0, 0, rows, columns)
    shape = size, size * draw(st.integers(1, 5))
    return scene, region, halo, plan_tiles(scene, region, shape, halo)


@given(plans())
def test_tiles_cover_the_region_once_with_their_halo_on_the_pooling_grid(plan):
    scene, region, halo, tiles = plan
    covered = np.zeros(scene.shape, int)
    for tile in tiles:
        covered[tile.core.within(scene)] += 1
        core, padded = tile.core, tile.padded
        assert padded.top % 4 == padded.left % 4 == 0
        assert padded.top == 0 or core.top - padded.top == halo
        assert padded.left == 0 or core.left - padded.left == halo
        assert padded.bottom == scene.bottom or padded.bottom - core.bottom == halo
        assert padded.right == scene.right or padded.right - core.right == halo
    assert covered.max() == covered[region.within(scene)].min() == 1


@given(plans())
def test_the_last_tiles_hold_the_scene_and_no_row_of_a_column_is_read_twice(plan):
    scene, _, _, tiles = plan
    values = np.arange(2 * scene.bottom * scene.right).reshape(2, *scene.shape)
    rows_read, held = [], []

    def read_into(box, out):
        out[:] = values[:, *box.within(scene)]
        rows_read.extend((row, tile.core.left) for row in range(box.top, box.bottom))

    buffer = TileBuffer(2, values.dtype, read_into, count=3)
    for tile in tiles:
        held.append((tile.padded, buffer.read(tile.padded)))
        for box, stored in held[-3:]:
            np.testing.assert_array_equal(stored, values[:, *box.within(scene)])
    assert len(rows_read) == len(set(rows_read))


@given(st.data(), st.permutations([0, 1, 2]), st.sampled_from(["u1", "<u2", ">i2", "f4"]))
def test_stored_values_are_those_of_a_plain_copy_in_any_layout(data, axes, dtype):
    shape = data.draw(st.tuples(*[st.integers(2, 9)] * 3))
    file = np.random.default_rng(0).integers(0, 200, shape).astype(dtype).transpose(axes)
    view = file[:, data.draw(st.integers(0, 1)) :, data.draw(st.integers(0, 1)) :]
    bands = np.array(data.draw(st.lists(st.integers(0, len(view) - 1), min_size=1, unique=True)))
    stored, plain = Stored(view, bands), view[bands]
    pixels = np.array(data.draw(st.lists(st.integers(0, plain[0].size - 1))), int)
    copied = np.zeros(plain.shape, stored.dtype)
    for rows in stored.strips():
        stored.copy(rows, slice(None), copied[:, rows])
    np.testing.assert_array_equal(copied, plain)
    np.testing.assert_array_equal(stored.extremes(), (plain.min(axis=0), plain.max(axis=0)))
    np.testing.assert_array_equal(
        np.concatenate(list(stored.at(pixels))), plain.reshape(len(bands), -1)[:, pixels]
    )


@pytest.fixture(
    params=[
        {},
        {"endianness": "big", "blockysize": 7},
        {"sparse_ok": True},
        {"nbits": 12},
        {"tiled": True, "blockxsize": 48, "blockysize": 32, "sparse_ok": True},
    ],
    ids=str,
)
def by_pixel(request, counts, tmp_path):
    """A GeoTIFF with its directory in front, and its values."""
    values = counts.values[:, :150, :300].astype("uint16")
    values[:, 32:70] = 0
    plain, path = counts.but(values=values).geotiff(tmp_path / "plain.tif"), tmp_path / "cube.tif"
    rasterio.shutil.copy(plain, path, **request.param)
    return path, values


def test_any_window_of_a_geotiff_by_pixel_holds_its_values(by_pixel):
    path, values = by_pixel

    def spans(length):
        return st.lists(st.integers(0, length), min_size=2, max_size=2, unique=True).map(sorted)

    @given(spans(150), spans(300), st.lists(st.integers(0, 80), min_size=1, unique=True))
    def check(rows, columns, bands):
        window = Window.from_slices(rows, columns)
        np.testing.assert_array_equal(reader.read(bands, window), values[bands, *window.toslices()])

    with open_cube(path).reader() as reader:
        check()


def test_a_geotiff_by_pixel_that_lacks_its_end_is_refused(by_pixel):
    path, _ = by_pixel
    os.truncate(path, path.stat().st_size * 9 // 10)
    with pytest.raises(CubeError, match="cut short"), open_cube(path).reader() as reader:
        reader.read([0], Window(0, 0, 300, 150))


def test_a_mapped_file_gives_the_survey_of_one_that_is_read(beach, mapped, tmp_path):
    """Their tiles come in different orders."""
    planar, by_pixel = (
        mapped(beach.envi(tmp_path / f"cube.{each}", interleave=each), tile_size=128)[0]
        for each in ("bil", "bip")
    )
    assert len(read_layer(planar)["outline"]) > 25
    np.testing.assert_array_equal(probability(planar), probability(by_pixel))
    for layer in "items", "assessed", "not_assessed":
        assert shapely.equals(*(read_layer(s, layer)["outline"] for s in (planar, by_pixel))).all()


def probability(folder):
    with rasterio.open(next(folder.glob("*_probability.tif"))) as dataset:
        return dataset.read(1).astype(int)


@pytest.mark.parametrize("tile_size", [36, 64, 128])
def test_tiled_and_whole_scene_results_agree(tile_size, counts, mapped):
    scene = counts.but(values=counts.values[:, :217, :327])
    whole, whole_totals = mapped(scene, tile_size=1024, exact=True)
    tiled, tiled_totals = mapped(scene, tile_size=tile_size, exact=True)
    assert whole_totals["items"] > 25
    difference = np.abs(probability(whole) - probability(tiled))
    assert difference.max() <= 1
    assert difference.mean() < 1e-4
    for layer in "items", "assessed", "not_assessed":
        assert shapely.equals(*(read_layer(s, layer)["outline"] for s in (whole, tiled))).all()
    for column in "item_id", "polymer":
        assert list(read_layer(whole)[column]) == list(read_layer(tiled)[column])
    assert read_layer(whole)["confidence"] == pytest.approx(
        read_layer(tiled)["confidence"], abs=0.002
    )
    assert tiled_totals["plastic_m2"] == pytest.approx(whole_totals["plastic_m2"])


def test_a_ring_across_many_tiles_is_one_item_with_its_hole(mapped):
    scene = painted([("PE", np.s_[20:140, 20:140]), ("sand", np.s_[30:130, 30:130])], (160, 160))
    folder, _ = mapped(scene, tile_size=64)
    (outline,) = read_layer(folder)["outline"]
    ring = scene.box(20, 20, 140, 140) - scene.box(30, 30, 130, 130)
    assert outline.is_valid
    assert [len(part.interiors) for part in outline.geoms] == [1]
    assert (outline ^ ring).area < 0.02 * ring.area


@pytest.mark.parametrize("shape", [(7, 9), (5, 60), (41, 6)])
def test_a_cube_smaller_than_a_tile_is_mapped_to_its_corner(shape, mapped):
    scene = painted([("PP", np.s_[-3:, -3:])], shape)
    folder, totals = mapped(scene)
    (outline,) = read_layer(folder)["outline"]
    assert outline.contains(scene.box(shape[1] - 1, shape[0] - 1, shape[1], shape[0]).centroid)
    assert totals["assessed_m2"] == pytest.approx(shape[0] * shape[1] * 0.05**2, rel=0.002)
