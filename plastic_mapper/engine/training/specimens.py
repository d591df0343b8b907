"""Spectra of materials and of light, on one wavelength grid."""

from dataclasses import dataclass

import numpy as np

from plastic_mapper.engine.arrays import Floats

GRID_NM = np.arange(880.0, 1751.0, 5.0)
PLASTIC = "plastic"


@dataclass(frozen=True)
class Specimen:
    name: str
    """Measurements of the same piece share it."""
    group: str
    reflectance: Floats
    polymer: str | None = None
    """None for ground, and for plastic that is none of the model's polymers."""


@dataclass(frozen=True)
class Optics:
    air: Floats
    """The optical depth of a standard atmosphere, mostly its water vapour."""
    water: Floats
    """The absorption of liquid water, per centimetre."""


def black_body(kelvin: float | Floats) -> Floats:
    """The spectrum of the sun above the air, or of a lamp, with a peak of 1 on the grid."""
    radiance = GRID_NM**-5 / np.expm1(1.4388e7 / (GRID_NM * kelvin))
    return radiance / radiance.max(axis=-1, keepdims=True)
