"""Ties from the ground itself: patches of one survey's picture, found again in the other's."""

import numpy as np
import shapely
from affine import Affine
from scipy import fft, ndimage

from plastic_mapper.engine.analysis.imagery import Imagery
from plastic_mapper.engine.analysis.ties import Move, Ties
from plastic_mapper.engine.arrays import Array, Floats

PATCH = 64
"""The side of a patch, in steps."""

_MAX_PLASTIC_PERCENT = 20
_MIN_SHARE_SEEN = 0.25
_MIN_CORRELATION = 0.25
# A tide line or a row of ripples fits in many places, and so says nothing.
_MIN_LEAD = 1.4
_PEAK_STEPS = 4


def spread_over(ground: shapely.Geometry, count: int, closest: float) -> Array:
    """About so many places on the ground, or fewer if they would be too close."""
    left, bottom, right, top = ground.bounds
    spacing = max((ground.area / count) ** 0.5, closest, max(right - left, top - bottom) / 1000)
    east, north = np.meshgrid(
        *(
            np.linspace(low, high, 2 * max(round((high - low) / spacing), 1) + 1)[1::2]
            for low, high in ((left, right), (bottom, top))
        )
    )
    return (east + 1j * north)[shapely.contains_xy(ground, east, north)]


def background_ties(
    before: Imagery, after: Imagery, places: Array, move: Move, radius: float, step: float
) -> Ties:
    """Looks for the patch at each place within `radius` of where `move` takes it."""
    reach, found = int(radius / step) + 2 * _PEAK_STEPS, []

    def grid(centre: complex, side: int) -> Affine:
        corner = centre + side * step / 2 * (-1 + 1j)
        return Affine(step, 0, corner.real, 0, -step, corner.imag)

    for place, expected in zip(places, move(places), strict=True):
        patch = _texture(before, ~move.affine * grid(expected, PATCH), PATCH)
        if np.mean(patch != 0) < _MIN_SHARE_SEEN:
            continue
        side = PATCH + 2 * reach
        peak = _best_fit(patch, _texture(after, grid(expected, side), side))
        if peak:
            found.append((place, expected + step * complex(peak[1] - reach, reach - peak[0])))
    return Ties(*np.array(found, dtype=complex).reshape(-1, 2).T)


def _texture(imagery: Imagery, grid: Affine, side: int) -> Floats:
    """The grain of the ground, whatever its light. It is 0 on plastic and unjudged ground."""
    grey = imagery.picture(grid, (side, side)).sum(axis=0, dtype=np.float32)
    is_hidden = (grey == 0) | (imagery.percent(grid, (side, side)) > _MAX_PLASTIC_PERCENT)
    weights = (~ndimage.maximum_filter(is_hidden, 5)).astype(np.float32)

    def blurred(values: Floats, size: int) -> Floats:
        total, weight = (ndimage.uniform_filter(each, size) for each in (values * weights, weights))
        return total / weight.clip(min=1e-3)

    detail = blurred(grey, 3) - blurred(grey, 11)
    # What is under a tenth of a grey level is rounding.
    return weights * detail / np.sqrt(blurred(detail**2, 21).clip(min=0.01))


def _best_fit(patch: Floats, area: Floats) -> tuple[float, float] | None:
    """The row and column of the patch in the area, if it clearly fits in one place alone."""
    shape, last = [fft.next_fast_len(len(area), real=True)] * 2, len(area) - len(patch)

    def correlated(large: Floats, small: Floats) -> Floats:
        product = fft.rfft2(large, shape) * fft.rfft2(small, shape).conj()
        return fft.irfft2(product, shape)[: last + 1, : last + 1]

    overlap = correlated(np.abs(np.sign(area)), np.abs(np.sign(patch)))
    fit = correlated(area, patch) / overlap.clip(min=_MIN_SHARE_SEEN * patch.size)
    row, column = map(int, np.unravel_index(fit.argmax(), fit.shape))
    if min(row, column, last - row, last - column) < _PEAK_STEPS:
        return None
    elsewhere = fit.copy()
    elsewhere[tuple(slice(at - _PEAK_STEPS, at + _PEAK_STEPS + 1) for at in (row, column))] = 0
    if fit[row, column] < max(_MIN_CORRELATION, _MIN_LEAD * elsewhere.max()):
        return None
    down, across = fit[row - 1 : row + 2, column], fit[row, column - 1 : column + 2]
    return row + _vertex(*down), column + _vertex(*across)


def _vertex(left: float, middle: float, right: float) -> float:
    """Of the parabola through three values."""
    return float((right - left) / (2 * (2 * middle - left - right) or 1))
