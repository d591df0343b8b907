"""What is known of each pixel of a cube: from a survey, a polygon layer, a mask or a picture."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import rasterio
import shapely
from affine import Affine
from rasterio.enums import ColorInterp
from rasterio.errors import RasterioIOError
from rasterio.features import rasterize
from rasterio.io import DatasetReader
from rasterio.vrt import WarpedVRT
from rasterio.windows import Window

from plastic_mapper.engine.arrays import Array
from plastic_mapper.engine.cubes.cube import Cube
from plastic_mapper.engine.errors import InputError, require_file
from plastic_mapper.engine.georeferencing import apply_affine, polygonal, reproject
from plastic_mapper.engine.surveys.survey import Survey
from plastic_mapper.engine.vectors import read_user_layer
from plastic_mapper.terms import POLYMERS

GROUND, OTHER_PLASTIC, UNASSIGNED = 0, len(POLYMERS) + 1, 255
"""The polymers are 1 and on, in their order."""

Labels = Callable[[Window], Array]

_RASTER_ENDINGS = (".tif", ".tiff", ".png", ".jpg", ".jpeg", ".bmp", ".img", ".vrt")
_LABEL_FIELDS = ("polymer", "class", "label", "material")
_CODES = {name.lower(): code for code, name in enumerate(POLYMERS, 1)}
_CODES |= dict.fromkeys(("hdpe", "ldpe"), _CODES["pe"]) | {"eps": _CODES["ps"]}
_CODES |= dict.fromkeys(("plastic", "other", "unknown", "1"), OTHER_PLASTIC)
_CODES |= dict.fromkeys(("background", "ground", "not plastic", "non plastic", "0"), GROUND)


@dataclass(frozen=True)
class Outlines:
    outlines: Array
    codes: Array
    crs: str | None
    elsewhere: int

    @classmethod
    def reviewed_in(cls, survey: Survey) -> "Outlines":
        """What a person or a crew has ruled on, where it lay before the survey was shifted."""
        items, rejected = survey.counted_items(), survey.rejected_items()
        is_sure = (items["status"] == "confirmed") | (items["origin"] != "model")
        is_sure |= items["outcome"] == "collected"
        codes = [_CODES[name.lower()] for name in items.polymers()[is_sure]]
        outlines = np.r_[rejected.outlines(), items.outlines()[is_sure]]
        back = ~Affine.translation(survey.record["shift_x"], survey.record["shift_y"])
        all_codes = np.array([GROUND] * len(rejected.rows) + codes, int)
        return cls(apply_affine(outlines, back), all_codes, survey.record["crs"], UNASSIGNED)

    def on(self, cube: Cube) -> Labels:
        outlines = self.outlines
        if self.crs and cube.crs:
            outlines = reproject(outlines, self.crs, cube.crs)
        outlines = apply_affine(outlines, ~cube.transform)
        tree = shapely.STRtree(outlines)

        def labels(window: Window) -> Array:
            (top, bottom), (left, right) = window.toranges()
            near = np.sort(tree.query(shapely.box(left, top, right, bottom)))
            codes = np.full((window.height, window.width), self.elsewhere, np.uint8)
            if len(near):
                shapes = zip(outlines[near], self.codes[near], strict=True)
                rasterize(shapes, out=codes, transform=Affine.translation(left, top))
            return codes

        return labels


@contextmanager
def open_labels(
    source: Path | str | Outlines, cube: Cube, *, has_polymers: bool
) -> Iterator[Labels]:
    """`has_polymers` says whether a mask's 1 is the first polymer, or any plastic."""
    if isinstance(source, Outlines):
        yield source.on(cube)
    elif not str(source).lower().endswith(_RASTER_ENDINGS):
        yield _polygons(source, cube).on(cube)
    else:
        with ExitStack() as stack:
            raster = _on_the_cubes_grid(Path(source), cube, stack)
            yield lambda window: _codes_of(Path(source), raster, window, has_polymers)


def _polygons(source: Path | str, cube: Cube) -> Outlines:
    """All else is ground, unless some polygons are: then all else is unassigned."""
    layer = read_user_layer(source)
    named = (values for key, values in layer.fields.items() if key.lower() in _LABEL_FIELDS)
    values = next(named, np.full(len(layer.geometries), None))
    words = [
        " ".join(str("plastic" if each in (None, "") else each).removesuffix(".0").lower().split())
        for each in values.tolist()
    ]
    words = [word.replace("_", " ").replace("-", " ") for word in words]
    if unknown := sorted(set(words) - set(_CODES)):
        raise InputError(
            layer.path,
            f'"{unknown[0]}" is neither a plastic nor background',
            f"Label each polygon as one of: {', '.join(POLYMERS)}, plastic, background",
        )
    codes = np.array([_CODES[word] for word in words], int)
    order = np.argsort(codes != GROUND, kind="stable")
    outlines = polygonal(layer.in_crs(cube.crs))[order]
    return Outlines(outlines, codes[order], cube.crs, UNASSIGNED if GROUND in codes else GROUND)


def _on_the_cubes_grid(path: Path, cube: Cube, stack: ExitStack) -> DatasetReader:
    require_file(path)
    try:
        with warnings.catch_warnings(action="ignore"):
            raster = stack.enter_context(rasterio.open(path))
    except RasterioIOError as error:
        raise InputError(path, "it is not a raster", "Give a GeoTIFF, PNG or JPEG") from error
    grid = {"transform": cube.transform, "height": cube.rows, "width": cube.columns}
    is_same_size = raster.shape == (cube.rows, cube.columns)
    if raster.crs and cube.crs and not (is_same_size and raster.transform == cube.transform):
        needs_alpha = raster.nodata is None and ColorInterp.alpha not in raster.colorinterp
        return stack.enter_context(WarpedVRT(raster, crs=cube.crs, add_alpha=needs_alpha, **grid))
    if not is_same_size:
        raise InputError(
            path,
            f"it has {raster.width} x {raster.height} pixels, and {cube.path.name} has "
            f"{cube.columns} x {cube.rows}",
            "Give labels of the cube's size, or georeferenced ones",
        )
    return raster


def _codes_of(path: Path, raster: DatasetReader, window: Window, has_polymers: bool) -> Array:
    try:
        values, is_known = raster.read(window=window), raster.dataset_mask(window=window) > 0
    except RasterioIOError as error:
        raise InputError(path, "it is damaged or cut short", "Copy it again") from error
    if raster.colorinterp[0] == ColorInterp.palette:
        palette = raster.colormap(1)
        values = np.moveaxis(np.array([palette[n] for n in sorted(palette)])[values[0]], -1, 0)
    if len(values) >= 3:
        red, green, blue = values[:3] > 127
        colours = [red & ~green & ~blue, green & ~red & ~blue]
        return np.select(colours, [OTHER_PLASTIC, GROUND], UNASSIGNED).astype(np.uint8)
    mask = np.where(is_known, values[0], 0)
    if raster.driver == "JPEG":  # its edges are soft
        mask = 255 * (mask > 127)
    if not np.isin(mask, [*range(OTHER_PLASTIC + 1), 255]).all():
        raise InputError(
            path,
            "it holds values that name no class",
            f"Use 0 for ground, and 255 for plastic or 1 to 5 for {', '.join(POLYMERS)}",
        )
    codes = np.minimum(mask, OTHER_PLASTIC) if has_polymers else OTHER_PLASTIC * (mask > 0)
    return np.where(is_known, codes, UNASSIGNED).astype(np.uint8)
