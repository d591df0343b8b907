"""All that must be known of a cube before its pixels can be judged, from one sample of it."""

from dataclasses import dataclass

import numpy as np

from plastic_mapper.engine.arrays import Array, Floats, Mask
from plastic_mapper.engine.cubes.bands import BandMatch, bands_near, match_bands
from plastic_mapper.engine.cubes.cube import Cube
from plastic_mapper.engine.cubes.ground import PlasticTest, clean_ground
from plastic_mapper.engine.cubes.radiometry import (
    OPAQUE_NM,
    Kind,
    Radiometry,
    estimate_radiometry,
    noise_level,
    robust_mean,
)
from plastic_mapper.engine.cubes.references import Reference
from plastic_mapper.engine.cubes.sampling import Sample, sample_cube
from plastic_mapper.engine.cubes.usability import find_faults
from plastic_mapper.engine.errors import BlankCubeError, CubeError, InputError
from plastic_mapper.engine.networks.card import Card
from plastic_mapper.engine.stored import Stored

# Ground is too dark to judge below any of these.
_MIN_SIGNAL_TO_NOISE = 1.5
_MIN_REFLECTANCE = 0.015
_MIN_SHARE_OF_GROUND = 0.07
# And below both of these: a shadow that is lost in noise, in a flight that is not dim all over.
_SHADOW_SHARE_OF_GROUND = 0.2
_SHADOW_SIGNAL_TO_NOISE = 5
# Usual ground is sought among the pixels with this share of the brightest ones' signal.
_MIN_SHARE_OF_BRIGHTEST = 0.05


@dataclass(frozen=True)
class SampleFacts:
    mean: float
    maximum: float
    spread: float
    """Of the stored values in the bands that are used."""
    empty: float
    """The share of the raster without data. The shares below are of the flown ground."""
    gaps: float
    clipped: float
    dark: float


@dataclass(frozen=True)
class Calibration:
    bands: BandMatch
    radiometry: Radiometry
    ground: Floats
    """The reference spectrum, in the model's bands, with the dark offset taken off."""
    ground_source: str
    noise: float
    darkest: float
    """The brightness, relative to `ground`, below which a pixel is too dark to judge."""
    sample: SampleFacts

    @property
    def level(self) -> float:
        """The usual ground's mean value, in the cube's own units."""
        return float((self.ground + self.radiometry.dark).mean())

    def signal(self, stored: Floats) -> Floats:
        """From stored values (..., used bands) to the model's bands, less the dark offset."""
        return self.bands.resample(stored) - self.radiometry.dark


def calibrate(
    cube: Cube,
    card: Card,
    test: PlasticTest,
    white: Reference | None = None,
    dark: Reference | None = None,
) -> Calibration:
    target = np.array(card.wavelengths, dtype=float)
    bands, stored, opaque, sample = _sample(cube, target)
    complete = np.isfinite(stored).all(axis=1)
    if not complete.any():
        raise CubeError(
            cube.path, "it has no valid pixel: each lacks some bands", "Ask for the complete cube"
        )
    stored, opaque = stored[complete], opaque[complete]
    faults = find_faults(Stored(stored.T.astype(cube.dtype, "C")[:, None]), None, stored.max())
    is_clipped = faults.clipped_share > 0.05
    is_blanked = faults.blanked(among=~faults.missing)
    sound = _best_of(~is_clipped & ~is_blanked, ~faults.saturated & ~is_blanked)[0]
    if not sound.any():
        raise BlankCubeError(
            cube.path, "it is saturated or blank all over", "Fly again with a shorter exposure"
        )

    def in_model_bands(reference: Reference) -> Floats:
        return bands.resample(reference.at(cube.wavelengths[bands.used]))

    spectra = bands.resample(stored)
    given_dark = in_model_bands(dark) if dark else None
    radiometry = estimate_radiometry(target, spectra[sound], opaque[sound], given_dark)
    signal = spectra - radiometry.dark
    if dark and np.quantile(signal.mean(axis=1), 0.9) <= 0:
        raise InputError(dark.path, "it is brighter than the scene", "Give the dark reference")
    noise = noise_level(signal[sound])
    if radiometry.kind is Kind.UNSCALED and _is_blank(signal[sound], noise):
        raise _too_dark(cube)
    floor = _MIN_SIGNAL_TO_NOISE * noise
    if radiometry.kind is Kind.REFLECTANCE:
        floor = max(floor, _MIN_REFLECTANCE)

    light = np.ones_like(target) if radiometry.kind is Kind.REFLECTANCE else None
    if white:
        light = in_model_bands(white) - radiometry.dark
        if light.min() <= 0:
            raise InputError(
                white.path,
                "it is no brighter than the dark offset",
                "Give a white reference in the cube's own units",
            )
    guess = np.array(card.sunlight) if radiometry.kind is Kind.SUNLIT else np.ones_like(target)
    ground, source = _reference(cube, signal[sound], floor, light, guess, test)
    noisy_shadow = min(_SHADOW_SHARE_OF_GROUND, _SHADOW_SIGNAL_TO_NOISE * noise / ground.mean())
    darkest = max(floor / ground.mean(), _MIN_SHARE_OF_GROUND, noisy_shadow)
    facts = SampleFacts(
        mean=float(stored.mean(dtype=np.float64)),
        maximum=float(stored.max()),
        spread=float(stored.std(dtype=np.float64)),
        empty=sample.empty,
        gaps=float(1 - (1 - sample.gaps) * complete.mean()),
        clipped=float(is_clipped.mean()),
        dark=float((signal.mean(axis=1) < darkest * ground.mean()).mean()),
    )
    return Calibration(bands, radiometry, ground, source, noise, darkest, facts)


def _sample(cube: Cube, target: Floats) -> tuple[BandMatch, Floats, Floats, Sample]:
    """The bands to use; the sample's spectra in those and in the opaque bands; the sample."""
    near = bands_near(cube, target)
    opaque = np.flatnonzero((cube.wavelengths >= OPAQUE_NM[0]) & (cube.wavelengths <= OPAQUE_NM[1]))
    read = np.union1d(near, opaque)
    sample = sample_cube(cube, read)

    def spectra_in(bands: Array) -> Floats:
        return sample.spectra[:, read.searchsorted(bands)]

    match = match_bands(cube, near, spectra_in(near), target)
    in_opaque = spectra_in(opaque) * cube.gains[opaque] + cube.offsets[opaque]
    return match, spectra_in(match.used), in_opaque, sample


def _is_blank(signal: Floats, noise: float) -> bool:
    """One level in every band and pixel: a dark offset that no light has been added to."""
    low, high = np.quantile(signal.mean(axis=1), [0.001, 0.999])
    return bool(max(high - low, np.ptp(robust_mean(signal))) <= 4 * noise)


def _too_dark(cube: Cube) -> CubeError:
    return BlankCubeError(cube.path, "it is too dark to judge", "Fly again with a longer exposure")


def _best_of(choice: Mask, second_choice: Mask) -> Mask:
    return choice if choice.mean() > 0.05 else second_choice


def _reference(
    cube: Cube,
    signal: Floats,
    floor: float,
    light: Floats | None,
    guess: Floats,
    test: PlasticTest,
) -> tuple[Floats, str]:
    """`light` is the spectrum of white if that is known, and `guess` stands in for it if not."""
    brightness = signal.mean(axis=1)
    lit = brightness > max(floor, _MIN_SHARE_OF_BRIGHTEST * np.quantile(brightness, 0.99))
    if lit.any():
        ground = clean_ground(signal[lit], guess if light is None else light, test)
        if ground is not None:
            return ground, "the scene's usual ground"
    level = float(np.median(brightness[lit])) if lit.any() else 10 * floor
    if light is not None and level > 0:
        return light * level / light.mean(), "an even grey, as the scene has no bare ground"
    # Open water gives back a little of the light, unchanged.
    if (~lit).sum() > 500 and (water := robust_mean(signal[~lit])).min() > 0:
        return water * level / water.mean(), "the dark water or shadow of the scene"
    if not lit.any():
        raise _too_dark(cube)
    raise CubeError(
        cube.path,
        "all of it looks like plastic, so the light cannot be worked out from the scene",
        "Give a white reference (--white)",
    )
