"""A cube in SWIR false colour, from two bands where polymers absorb and one where none does."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from plastic_mapper.engine.arrays import Array, Mask
from plastic_mapper.engine.cubes.calibration import Calibration
from plastic_mapper.engine.cubes.cube import Cube
from plastic_mapper.engine.stored import Stored

# For red, green and blue: the wavelength, and how many times the usual ground is full brightness.
_CHANNELS = ((1660, 1.6), (1080, 1.6), (1210, 2.0))


@dataclass(frozen=True)
class Channel:
    band: int
    position: int
    """Of the band among those that are read."""
    black: float
    white: float
    """Stored values."""


def false_colour(
    cube: Cube, calibration: Calibration, wavelengths: Sequence[float]
) -> list[Channel]:
    used = calibration.bands.used
    channels = []
    for nanometres, headroom in _CHANNELS:
        position = int(np.abs(cube.wavelengths[used] - nanometres).argmin())
        band = int(used[position])
        black = np.interp(nanometres, wavelengths, calibration.radiometry.dark)
        white = black + headroom * np.interp(nanometres, wavelengths, calibration.ground)
        stored = (np.array([black, white]) - cube.offsets[band]) / cube.gains[band]
        channels.append(Channel(band, position, *stored.tolist()))
    return channels


def paint(
    stored: Stored, part: tuple[slice, slice], channels: Sequence[Channel], shown: Mask
) -> Array:
    """A picture (3, rows, columns) in which 0 is kept for the pixels that are not shown."""
    picture = np.zeros((3, *shown.shape), np.uint8)
    for plane, channel in zip(picture, channels, strict=True):
        # What is not shown may be any value, or none.
        with np.errstate(invalid="ignore", over="ignore"):
            values = stored.band(channel.position)[part].astype(np.float32)
            values -= channel.black
            values *= 255 / (channel.white - channel.black)
            plane[:] = values.clip(1, 255, out=values)
    picture *= shown
    return picture
