"""From the pixels of tiles to polygons, in the cube's pixel coordinates, where sums are exact."""

from collections.abc import Callable, Sequence

import numpy as np
import shapely
from rasterio.features import shapes
from scipy import ndimage
from scipy.special import expit, softmax

from plastic_mapper.engine.arrays import Array, Floats, Mask
from plastic_mapper.engine.georeferencing import polygonal
from plastic_mapper.engine.inference.prediction import Prediction
from plastic_mapper.engine.inference.tiling import Box, Tile
from plastic_mapper.engine.networks.outputs import ON_PLASTIC, POLYMER
from plastic_mapper.engine.stored import Stored
from plastic_mapper.engine.surveys.detections import Detections

GROUND_DISTANCE = 4
"""The ground around an item is sampled this many pixels from it, clear of its blurred edge."""

_GROUND_STEPS = GROUND_DISTANCE * np.array([(-1, 0), (1, 0), (0, -1), (0, 1)])
_CORNERS_TOUCH = np.ones((3, 3))


def outlines_by_value(values: Array, box: Box) -> dict[int, shapely.Geometry]:
    """The ground that each value but 0 covers."""
    if values.min() == values.max():
        whole = shapely.box(box.left, box.top, box.right, box.bottom)
        return {int(values.max()): whole} if values.max() else {}
    present, outlines = _outlines(values, box)
    return dict(zip(present.tolist(), outlines, strict=True))


def find_parts(
    tile: Tile,
    plastic: Mask,
    bare: Mask,
    prediction: Prediction,
    stored: Stored,
    to_spectra: Callable[[Floats], Floats],
) -> Detections:
    """The connected plastic in a tile's core, which must hold some. Arrays are padded."""
    core = tile.core.within(tile.padded)
    labels, count = ndimage.label(plastic[core], _CORNERS_TOUCH)
    rows, columns = np.divmod(np.flatnonzero(plastic[core]), labels.shape[1])
    order = np.argsort(labels[rows, columns], kind="stable")
    owners = labels[rows, columns][order] - 1
    rows, columns = rows[order] + core[0].start, columns[order] + core[1].start

    def total(values: Array) -> Floats:
        return np.add.reduceat(values, np.flatnonzero(np.diff(owners, prepend=-1)), dtype=float)

    # Each plastic pixel samples its own surroundings, so the sum is the same however it is tiled.
    near_rows, near_columns = (
        rows[:, None] + _GROUND_STEPS[:, 0],
        columns[:, None] + _GROUND_STEPS[:, 1],
    )
    is_ground = np.pad(bare, GROUND_DISTANCE)[
        near_rows + GROUND_DISTANCE, near_columns + GROUND_DISTANCE
    ]
    # Each item's own pixels, then its ground's: they lie together, and so are read together.
    groups = np.r_[2 * owners, 2 * owners[is_ground.nonzero()[0]] + 1]
    places = np.r_[rows, near_rows[is_ground]], np.r_[columns, near_columns[is_ground]]
    pixels, means = _mean_spectra(stored, places, groups, 2 * count)
    spectra = (to_spectra(means) * pixels[:, None]).astype(np.float32)
    logits = prediction.logits[rows, columns]
    polymers = logits[:, POLYMER]
    return Detections(
        outlines=_outlines(labels, tile.core)[1],
        pixels=pixels[::2],
        probability=total(expit(logits[:, ON_PLASTIC])),
        polymers=total(softmax(polymers, axis=1) if polymers.size else polymers),
        spectrum=spectra[::2],
        ground_pixels=pixels[1::2],
        ground_spectrum=spectra[1::2],
    )


def _mean_spectra(
    stored: Stored, places: tuple[Array, Array], groups: Array, count: int
) -> tuple[Floats, Floats]:
    """The pixels of each of `count` groups, and their mean stored values, or else 0."""
    order = np.argsort(groups, kind="stable")
    starts = np.flatnonzero(np.diff(groups[order], prepend=-1))
    parts = stored.at(np.ravel_multi_index(places, stored.shape)[order])
    sums = np.zeros((count, len(stored)))
    sums[groups[order[starts]]] = np.concatenate(
        [np.add.reduceat(part.astype(float), starts, axis=1) for part in parts]
    ).T
    pixels = np.bincount(groups, minlength=count).astype(float)
    return pixels, sums / pixels.clip(min=1)[:, None]


def join_across_tiles(parts: Detections, cores: Sequence[Box]) -> Detections:
    """Whole items, ordered from the top left."""
    left, top, right, bottom = shapely.bounds(parts.outlines).T
    row_cuts, column_cuts = [core.top for core in cores], [core.left for core in cores]
    at_a_cut = np.flatnonzero(
        np.isin([top, bottom], row_cuts).any(axis=0)
        | np.isin([left, right], column_cuts).any(axis=0)
    )
    outlines = parts.outlines[at_a_cut]
    items = parts.joined(at_a_cut[shapely.STRtree(outlines).query(outlines, "intersects")])
    left, top, right, bottom = shapely.bounds(items.outlines).T
    return items[np.lexsort((right, bottom, left, top))]


def merge_ground(pieces: Sequence[shapely.Geometry]) -> shapely.Geometry:
    return shapely.union_all(pieces).simplify(0) if pieces else shapely.MultiPolygon()


def _outlines(values: Array, box: Box) -> tuple[Array, Array]:
    """The values but 0, rising, and a multipolygon for each."""
    # GDAL's time goes by the pixels, and a row or column that repeats the last adds no corner.
    rows = np.flatnonzero(np.r_[True, (values[1:] != values[:-1]).any(axis=1), True])
    columns = np.flatnonzero(np.r_[True, (values[:, 1:] != values[:, :-1]).any(axis=0), True])
    values = values[rows[:-1]].take(columns[:-1], axis=1)
    corners: list[tuple[float, float]] = []
    ring_ends, polygon_ends, owners = [0], [0], []
    # Sides, not corners, connect: pixels that meet at a point make no valid polygon.
    for shape, value in shapes(values, values > 0, connectivity=4):
        for ring in shape["coordinates"]:
            corners += ring
            ring_ends.append(len(corners))
        polygon_ends.append(len(ring_ends) - 1)
        owners.append(int(value))
    x, y = np.array(corners, dtype=int).T
    polygons = shapely.from_ragged_array(
        shapely.GeometryType.POLYGON,
        np.c_[box.left + columns[x], box.top + rows[y]].astype(float),
        (np.array(ring_ends), np.array(polygon_ends)),
    )
    present, position = np.unique(owners, return_inverse=True)
    order = np.argsort(position, kind="stable")
    return present, polygonal(shapely.multipolygons(polygons[order], indices=position[order]))
