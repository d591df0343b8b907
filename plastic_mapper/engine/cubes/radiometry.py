"""What a cube's values mean, worked out from a sample of the scene."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from plastic_mapper.engine.arrays import Floats

OPAQUE_NM = (1362, 1400)
"""Water vapour lets no sunlight through here, so outdoors these bands show the dark offset."""

_MAX_REFLECTANCE = 1.5


class Kind(StrEnum):
    REFLECTANCE = "reflectance"
    SUNLIT = "sunlit counts or radiance"
    UNSCALED = "scaled reflectance or lamp-lit counts"


class DarkSource(StrEnum):
    NONE = "none"
    GIVEN = "dark reference"
    OPAQUE_BANDS = "opaque bands"
    CONTRAST = "contrast of bright and dim ground"


@dataclass(frozen=True)
class Radiometry:
    kind: Kind
    dark: Floats
    dark_source: DarkSource


def estimate_radiometry(
    wavelengths: Floats, spectra: Floats, opaque: Floats, given_dark: Floats | None
) -> Radiometry:
    """`spectra` are (pixels, bands); `opaque` are the same pixels' values in any opaque bands."""
    usual = robust_mean(spectra)
    if given_dark is not None:
        dark, source = given_dark, DarkSource.GIVEN
    elif (level := _opaque_level(opaque, usual)) is not None and _is_sunlit(
        wavelengths, usual - level
    ):
        dark, source = np.full_like(usual, level), DarkSource.OPAQUE_BANDS
    elif _is_sunlit(wavelengths, usual - usual.min()) and _shows_vapour(wavelengths, usual, 0.97):
        dark, source = np.full_like(usual, _smoothest_offset(spectra)), DarkSource.CONTRAST
    else:
        dark, source = np.zeros_like(usual), DarkSource.NONE

    if source is DarkSource.CONTRAST or _is_sunlit(wavelengths, usual - dark):
        kind = Kind.SUNLIT
    elif source is DarkSource.NONE and 0.002 < usual.mean() < _MAX_REFLECTANCE:
        kind = Kind.REFLECTANCE
    else:
        kind = Kind.UNSCALED
    return Radiometry(kind, dark, source)


def robust_mean(values: Floats) -> Floats:
    """The mean along the first axis, with outliers reined in.

    A median would do for floats, but of dim 8-bit counts it is off by up to half a count.
    """
    low, high = np.quantile(values[:: max(len(values) // 2000, 1)], [0.005, 0.995], axis=0)
    return values.clip(low, high).mean(axis=0, dtype=np.float64)


def noise_level(signal: Floats) -> float:
    """The standard deviation of one band of one pixel, from the roughness of the spectra.

    Neighbouring pixels would not tell it: in an oversampled mosaic they share their noise.
    """
    signal = signal[:: max(len(signal) // 4000, 1)]
    usual = robust_mean(signal)
    own = signal - np.outer(signal @ usual / max(float(usual @ usual), 1e-30), usual)
    # Two bands apart, as resampling shares noise between direct neighbours.
    roughness = own[:, :-4] - 2 * own[:, 2:-2] + own[:, 4:]
    return float(1.4826 * np.median(np.abs(roughness)) / np.sqrt(6))


def _opaque_level(opaque: Floats, usual: Floats) -> float | None:
    """The dark offset, if the opaque bands are there and are indeed the darkest."""
    opaque = opaque[:, np.isfinite(opaque).mean(axis=0) > 0.5]
    opaque = opaque[np.isfinite(opaque).all(axis=1)]
    # Bands that were blanked with zeros say nothing of the offset.
    opaque = opaque[:, (opaque != 0).any(axis=0)]
    if not opaque.size:
        return None
    level = float(np.median(robust_mean(opaque)))
    return level if level <= usual.min() + 0.02 * np.ptp(usual) else None


def _is_sunlit(wavelengths: Floats, signal: Floats) -> bool:
    return _shows_vapour(wavelengths, signal, 0.8)


def _shows_vapour(wavelengths: Floats, spectrum: Floats, limit: float) -> bool:
    """Whether a spectrum dips at 1130 and 1470 nm, as sunlight does. No plastic does both."""

    def at(*nanometres: float) -> float:
        return float(np.interp(nanometres, wavelengths, spectrum).mean())

    return at(1125, 1135, 1145) < limit * at(1080, 1240) and at(1465, 1475) < limit * at(1290, 1560)


def _smoothest_offset(spectra: Floats) -> float:
    """The offset under which the atmosphere's bands cancel best between dim and bright ground."""
    by_brightness = spectra[np.argsort(spectra.mean(axis=1))]
    if len(by_brightness) < 20:
        return 0.0
    dim, bright = (robust_mean(half) for half in np.array_split(by_brightness, 2))
    # Their difference is free of the offset, and holds the same sunlight as their sum.
    contrast = bright - dim
    if contrast.min() <= 0:
        return 0.0
    offsets = np.linspace(0, min(dim.min(), bright.min()), 400, endpoint=False)
    ratios = np.log(((bright + dim) / 2 - offsets[:, None]) / contrast)
    return float(offsets[np.abs(np.diff(ratios, n=2, axis=1)).mean(axis=1).argmin()])
