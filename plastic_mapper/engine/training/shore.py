"""The lie of a simulated beach, from the sea on the left to the dunes, and what lies on it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import shapely
from affine import Affine
from rasterio.features import rasterize
from scipy import ndimage
from scipy.special import expit
from shapely import affinity

from plastic_mapper.engine.arrays import Array, Floats
from plastic_mapper.engine.errors import InputError
from plastic_mapper.engine.training.specimens import Optics
from plastic_mapper.terms import POLYMERS

GROUNDS = ("water", "wet_sand", "sand", "dry_vegetation", "vegetation")
THINGS = (*POLYMERS, "wood", "rock", "paper")
_POLYMER_ODDS = (0.34, 0.24, 0.2, 0.13, 0.09)
# Shares of the way across the scene.
_WATERLINE, _DRY_SAND, _WRACK_LINE, _DUNES = 0.13, 0.26, 0.42, 0.78
_PLOT = 22
"""Each thing has a square of this many pixels to itself, so that none touch."""
_TEXTURE = 512
_SUBPIXELS = 3


@dataclass(frozen=True)
class Litter:
    outlines: Array
    materials: Array
    """Indices into `THINGS`."""

    def plastic(self) -> "Litter":
        is_plastic = self.materials < len(POLYMERS)
        return Litter(self.outlines[is_plastic], self.materials[is_plastic])

    def cover(self, top: int, height: int, columns: int) -> Floats:
        """The share (things, rows, columns) of each pixel that each kind of thing covers."""
        cover = np.zeros((len(THINGS), height, columns), np.float32)
        present = shapely.intersects(shapely.box(0, top, columns, top + height), self.outlines)
        if present.any():
            fine = rasterize(
                zip(self.outlines[present], self.materials[present] + 1, strict=True),
                (height * _SUBPIXELS, columns * _SUBPIXELS),
                transform=Affine(1 / _SUBPIXELS, 0, 0, 0, 1 / _SUBPIXELS, top),
                dtype="uint8",
            )
            y, x = np.nonzero(fine)
            np.add.at(cover, (fine[y, x] - 1, y // _SUBPIXELS, x // _SUBPIXELS), 1 / _SUBPIXELS**2)
        return cover


def reflectances(spectrum_of: Callable[[str], Floats], optics: Optics) -> Floats:
    """(materials, grid): each of `GROUNDS`, then each of `THINGS`."""
    spectra = {name: spectrum_of(name) for name in (*GROUNDS[2:], *THINGS)}
    water = np.full_like(optics.water, 0.006)
    wet_sand = 0.6 * spectra["sand"] * np.exp(-0.02 * optics.water)
    return np.array([water, wet_sand, *spectra.values()])


class Shore:
    def __init__(self, rows: int, columns: int, generator: np.random.Generator) -> None:
        self.rows, self.columns = rows, columns
        self._phases = generator.uniform(0, 2 * np.pi, 2)
        self._grain, self._clumps, self._drifts = (
            _texture(generator, sigma) for sigma in (0.8, 3.0, 18.0)
        )

    def inland(self, rows: Array, columns: Array) -> Floats:
        """From 0 at the left edge to 1 at the right, following the curves of the coast."""
        bends = 0.03 * np.sin(rows / 130 + self._phases[0]) + 0.01 * np.sin(
            rows / 41 + self._phases[1]
        )
        return columns / self.columns + bends

    def cover(self, top: int, height: int) -> Floats:
        """The share (grounds, rows, columns) of each kind of ground."""
        grain, clumps, drifts = self._textures(top, height)
        inland = self.inland(np.arange(top, top + height)[:, None], np.arange(self.columns))
        water = expit((_WATERLINE - inland) * self.columns)
        wet = expit((_DRY_SAND - inland + 0.01 * drifts) * 60)
        wrack = expit(
            3 * (clumps + grain / 2 + drifts / 3) - 0.3 - ((inland - _WRACK_LINE) * 60) ** 2
        )
        dunes = expit(3 * (drifts + clumps / 2) + (inland - _DUNES) * 50)
        dry = np.maximum(wrack, dunes * expit(2 * clumps + grain - 2))
        plants = np.maximum(dunes - dry, 0)
        sand = 1 - dry - plants
        land = np.array([sand * wet, sand * (1 - wet), dry, plants]) * (1 - water)
        return np.concatenate([water[None], land])

    def relief(self, top: int, height: int) -> Floats:
        grain, clumps, drifts = self._textures(top, height)
        return np.exp(0.04 * grain + 0.025 * clumps + 0.03 * drifts)

    def _textures(self, top: int, height: int) -> list[Floats]:
        place = np.ix_(np.arange(top, top + height) % _TEXTURE, np.arange(self.columns) % _TEXTURE)
        return [texture[place] for texture in (self._grain, self._clumps, self._drifts)]


def strew(
    shore: Shore, items: int, generator: np.random.Generator, across: float | None = None
) -> Litter:
    """So many pieces of plastic, and half as many look-alikes, mostly along the wrack line.

    With `across`, all are squares of that side.
    """
    y, x = (
        np.mgrid[: shore.rows // _PLOT, : shore.columns // _PLOT].reshape(2, -1) * _PLOT + _PLOT / 2
    )
    inland = shore.inland(y, x)
    on_land = inland > _WATERLINE + _PLOT / shore.columns
    odds = on_land * (0.08 + np.exp(-(((inland - _WRACK_LINE) / 0.07) ** 2)))
    if items > on_land.sum():
        raise InputError(
            "--items",
            f"this beach has room for {on_land.sum()}",
            "Ask for fewer, or a larger beach",
        )
    decoys = min(items // 2 + 5, on_land.sum() - items)
    materials = np.r_[
        generator.choice(len(POLYMERS), items, p=_POLYMER_ODDS),
        generator.integers(len(POLYMERS), len(THINGS), decoys),
    ]
    plots = np.argsort(-odds / generator.exponential(size=len(odds)))[: len(materials)]
    plots = generator.permutation(plots)
    outlines = [_outline(x[plot], y[plot], generator, across) for plot in plots]
    return Litter(np.array(outlines, dtype=object), materials)


def dump(shore: Shore, share: float, generator: np.random.Generator) -> Litter:
    """Overlapping sheets of plastic over about `share` of the whole scene."""
    frame = shapely.box(0, 0, shore.columns, shore.rows)
    free, sheets = frame, []
    while free.area > (1 - share) * frame.area:
        x, y = generator.uniform(0, (shore.columns, shore.rows))
        sheet = affinity.scale(_outline(x, y, generator, None), 4, 4) & free
        if sheet.area >= 16:
            sheets.append(sheet)
            free -= sheet
    materials = generator.choice(len(POLYMERS), len(sheets), p=_POLYMER_ODDS)
    return Litter(np.array(sheets, dtype=object), materials)


def _outline(
    x: float, y: float, generator: np.random.Generator, across: float | None
) -> shapely.Geometry:
    """A bottle, a rope or a crumpled sheet, anywhere in the plot around (x, y)."""
    kind, radius = generator.random(), generator.uniform(2.5, 8)
    if across:
        shape = shapely.Point(0, 0).buffer(across / 2, cap_style="square")
    elif kind < 0.35:
        shape = shapely.LineString([(-radius / 2, 0), (radius / 2, 0)]).buffer(1 + radius / 6, 3)
    elif kind < 0.5:
        along = np.linspace(-7, 7, 10)
        shape = shapely.LineString(np.c_[along, 2.5 * np.sin(along / 3)]).buffer(1.1, 2)
    else:
        angles = np.linspace(0, 2 * np.pi, 9, endpoint=False)
        reach = radius * generator.uniform(0.65, 1, len(angles))
        shape = shapely.Polygon(np.c_[reach * np.cos(angles), 0.8 * reach * np.sin(angles)])
    shape = affinity.rotate(shape, generator.uniform(0, 360), origin=(0, 0))
    room = np.maximum(_PLOT / 2 - 2 - np.abs(shape.bounds).reshape(2, 2).max(axis=0), 0)
    return affinity.translate(shape, *(np.array([x, y]) + generator.uniform(-room, room)))


def _texture(generator: np.random.Generator, sigma: float) -> Floats:
    smooth = ndimage.gaussian_filter(generator.normal(size=(_TEXTURE,) * 2), sigma, mode="wrap")
    return (smooth / smooth.std()).astype(np.float32)
