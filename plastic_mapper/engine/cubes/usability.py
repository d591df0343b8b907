"""Which pixels can be judged, and why the others cannot."""

from dataclasses import dataclass
from enum import IntEnum
from functools import reduce

import numpy as np

from plastic_mapper.engine.arrays import Array, Floats, Mask
from plastic_mapper.engine.stored import Stored

_MAX_CLIPPED_SHARE = 1 / 3
# Beyond this, clipping has wiped out the band at 1200 nm, and no find can be believed.
_MAX_CLIPPED_SHARE_OF_PLASTIC = 0.55
_MAX_ZERO_SHARE = 1 / 4
_VOTE_SIZE = 5
VOTE_REACH = _VOTE_SIZE // 2


class State(IntEnum):
    OUTSIDE_AREA = 0
    ASSESSED = 1
    NO_DATA = 2
    TOO_DARK = 3
    SATURATED = 4


@dataclass(frozen=True)
class Faults:
    missing: Mask
    """Nodata in any band, or zero in all."""
    clipped_share: Floats
    """The share of a pixel's bands that are at the detector's ceiling."""
    _stored: Stored
    _reaches_zero: Mask

    def blanked(self, among: Mask) -> Mask:
        """Zero in many bands. Very dark pixels are, and so are the ragged edges of some mosaics."""
        blanked = self._reaches_zero & among
        zeros = _bands_where(self._stored, np.equal, 0, blanked)
        blanked[blanked] = zeros > _MAX_ZERO_SHARE * len(self._stored)
        return blanked

    @property
    def saturated(self) -> Mask:
        return self.clipped_share > _MAX_CLIPPED_SHARE


def find_faults(stored: Stored, nodata: float | None, brightest: float) -> Faults:
    """`brightest` is the highest value in a sample of the cube."""
    low, high = stored.extremes()
    missing = (low == high) & (high <= 0)
    if stored.dtype.kind == "f":
        missing |= ~((low > -1e30) & (high < 1e30))
    if nodata:
        missing |= (low == nodata) | (high == nodata)
        suspect = (low < nodata) & (high > nodata)
        missing[suspect] |= _bands_where(stored, np.equal, nodata, suspect) > 0

    # A clipped spectrum has a flat top, at a ceiling that need not be the data type's.
    bright = (high >= np.float32(0.98 * brightest)) & ~missing
    ceiling = high[bright]
    if stored.dtype == np.uint8:
        ceiling = np.minimum(ceiling, 253)  # JPEG ripples the top
    clipped_share = np.zeros(high.shape, np.float32)
    at_ceiling = _bands_where(stored, np.greater_equal, ceiling, bright)
    clipped_share[bright] = (at_ceiling - 1) / len(stored)
    return Faults(missing, clipped_share, stored, (low <= 0) & ~missing)


def _bands_where(stored: Stored, test: np.ufunc, value: Array | float, suspect: Mask) -> Array:
    """Only the few pixels that their extremes single out are looked at band by band."""
    parts = stored.at(np.flatnonzero(suspect))
    return reduce(np.add, (test(part, value).sum(axis=0, dtype=np.int16) for part in parts))


def judge(faults: Faults, dark: Mask, looks_plastic: Mask) -> tuple[Array, Mask]:
    """Each pixel's `State`, and which pixels are plastic.

    Darkness goes by the majority around a pixel, so that noise does not riddle the ground with
    holes. Plastic that shows through darkness or clipping has, by that, been judged.
    """
    missing = faults.missing | faults.blanked(among=~dark)
    dark_around = _majority(dark, missing)
    plastic = looks_plastic & ~missing & ~(dark & dark_around)
    plastic &= faults.clipped_share <= _MAX_CLIPPED_SHARE_OF_PLASTIC
    states = np.full(dark.shape, State.ASSESSED, np.uint8)
    states[dark_around] = State.TOO_DARK
    states[faults.saturated] = State.SATURATED
    states[plastic] = State.ASSESSED
    states[missing] = State.NO_DATA
    return states, plastic


def _majority(mask: Mask, abstaining: Mask) -> Mask:
    if not (mask & ~abstaining).any():
        return np.zeros_like(mask)
    votes = np.pad((2 * mask.view(np.int8) - 1) * ~abstaining, VOTE_REACH)
    rows, columns = mask.shape
    votes = reduce(np.add, (votes[step : step + rows] for step in range(_VOTE_SIZE)))
    return reduce(np.add, (votes[:, step : step + columns] for step in range(_VOTE_SIZE))) > 0
