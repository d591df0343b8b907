import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from pyproj import Geod
from scipy import ndimage
from scipy.spatial.distance import pdist

from plastic_mapper.engine.georeferencing import WGS84, Ruler, polygonal, reproject
from plastic_mapper.engine.inference.prediction import Prediction
from plastic_mapper.engine.inference.tiling import Box, plan_tiles
from plastic_mapper.engine.stored import Stored
from plastic_mapper.engine.surveys.detections import Detections
from plastic_mapper.engine.surveys.vectorising import find_parts, join_across_tiles

masks = arrays(bool, st.tuples(st.integers(1, 24), st.integers(1, 24)), fill=st.nothing())


def vectorised(mask, size):
    scene = Box(0, 0, *mask.shape)
    values = np.arange(mask.size, dtype=float).reshape(1, *mask.shape)
    tiles = plan_tiles(scene, scene, (size, size), 4)
    parts = [Detections.none(1, 1)]
    for tile in tiles:
        if mask[tile.core.within(scene)].any():
            padded = tile.padded.within(scene)
            own, ones = mask[padded], np.ones(tile.padded.shape)
            prediction = Prediction(ones, np.stack([ones] * 3, axis=2), ones)
            parts.append(
                find_parts(tile, own, ~own, prediction, Stored(values[:, *padded]), lambda x: x)
            )
    return join_across_tiles(Detections.concatenated(parts), [tile.core for tile in tiles])


@given(masks, st.sampled_from([4, 8, 12]))
def test_any_mask_gives_valid_items_of_just_its_pixels_however_it_is_tiled(mask, size):
    items, whole = vectorised(mask, size), vectorised(mask, 100)
    labels, count = ndimage.label(mask, np.ones((3, 3)))
    assert len(items) == count
    assert shapely.is_valid(items.outlines).all()
    assert all(outline.geom_type == "MultiPolygon" for outline in items.outlines)
    assert list(shapely.area(items.outlines)) == list(items.pixels)
    assert sorted(items.pixels) == sorted(np.bincount(labels.ravel())[1:])
    assert shapely.equals(items.outlines, whole.outlines).all()
    np.testing.assert_allclose(items.mean_spectra(), whole.mean_spectra(), rtol=1e-5)


@pytest.mark.parametrize("crs", [WGS84, "EPSG:3857", "EPSG:32618", "EPSG:2263"])
@given(st.floats(-74.5, -72), st.floats(40, 42), st.floats(1e-5, 1e-2))
def test_measures_are_those_on_the_ellipsoid_in_any_crs(crs, longitude, latitude, side):
    corners = [(longitude, latitude), (longitude + side, latitude), (longitude, latitude + side)]
    outlines = reproject(np.array([shapely.Polygon(corners)]), WGS84, crs)
    ellipsoid = Geod(ellps="WGS84")
    area, _ = ellipsoid.polygon_area_perimeter(*zip(*corners, strict=True))
    assert Ruler(crs).areas(outlines)[0] == pytest.approx(area, rel=1e-3)
    assert Ruler(crs).lengths(outlines)[0] == pytest.approx(
        ellipsoid.inv(*corners[1], *corners[2])[2], rel=1e-3
    )


@given(
    st.lists(arrays(int, st.tuples(st.integers(2, 12), st.just(2)), elements=st.integers(0, 99)))
)
def test_length_is_the_longest_distance_within(point_sets):
    shapes = np.array([shapely.MultiPoint(points) for points in point_sets], dtype=object)
    assert Ruler(None, 2.0).lengths(shapes) == pytest.approx(
        [2 * pdist(p).max() for p in point_sets]
    )


def test_a_dump_is_measured_in_parts_that_keep_their_order():
    sides = np.linspace(0.1, 3, 25_000)
    areas, lengths = Ruler(None, 2.0).sizes(shapely.box(0, 0, sides, sides))
    np.testing.assert_allclose(areas, (2 * sides) ** 2)
    np.testing.assert_allclose(lengths, 2 * sides * 2**0.5)


def test_polygonal_keeps_the_area_of_whatever_an_edit_left():
    bow_tie = shapely.Polygon([(0, 0), (2, 2), (2, 0), (0, 2)])
    line = shapely.LineString([(5, 5), (6, 6)])
    mixed = shapely.GeometryCollection([line, shapely.box(0, 0, 3, 1)])
    result = polygonal(np.array([bow_tie, None, line, mixed]))
    assert list(shapely.area(result)) == [2, 0, 0, 3]
    assert shapely.is_valid(result).all()
