"""What is worth saying about a cube, in words that can be sent to the contractor."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from plastic_mapper.engine.arrays import Floats
from plastic_mapper.engine.cubes.calibration import Calibration
from plastic_mapper.engine.cubes.cube import Cube
from plastic_mapper.engine.cubes.radiometry import DarkSource, Kind

_MAX_UNJUDGED_SHARE = 0.02
_MAX_CLIPPED_SHARE = 0.01
_MIN_SIGNAL_TO_NOISE = 15
_MAX_BRIDGED_BANDS = 3
# In the drone paper's 8-bit flights the mean was 38 to 60, and 105 in the one that it failed on.
_OVEREXPOSED_MEAN = 100


class Verdict(StrEnum):
    FIT = "fit"
    WARNINGS = "usable with warnings"
    UNFIT = "unfit"


@dataclass(frozen=True)
class Finding:
    topic: str
    message: str
    is_warning: bool = False


def verdict_of(findings: Iterable[Finding]) -> Verdict:
    return Verdict.WARNINGS if any(each.is_warning for each in findings) else Verdict.FIT


def sampled_findings(cube: Cube, calibration: Calibration, pixel_m: float) -> list[Finding]:
    """`pixel_m` is the side of a pixel on the ground, or NaN."""
    return [
        *_bands(cube, calibration),
        _georeferencing(cube, pixel_m),
        *_radiometry(calibration),
        *_exposure(cube, calibration),
    ]


def _bands(cube: Cube, calibration: Calibration) -> Iterator[Finding]:
    bands = calibration.bands
    yield Finding(
        "bands",
        f"{len(cube.wavelengths)} bands from {np.nanmin(cube.wavelengths):.0f} to "
        f"{np.nanmax(cube.wavelengths):.0f} nm, of which {len(bands.used)} are used.",
    )
    if len(bands.dead):
        message = f"The bands at {_listed(bands.dead)} nm hold no signal and are left out."
        yield Finding("dead_bands", message, len(bands.dead) > _MAX_BRIDGED_BANDS)
    if len(bands.bridged):
        message = f"There are no bands at {_listed(bands.bridged)} nm; the gap is interpolated."
        yield Finding("band_gaps", message, len(bands.bridged) > _MAX_BRIDGED_BANDS)


def _georeferencing(cube: Cube, pixel_m: float) -> Finding:
    size = f"{cube.columns} x {cube.rows} pixels"
    if cube.crs:
        return Finding("georeferencing", f"{size} of {pixel_m:.3g} m.")
    areas = (
        "are empty unless a pixel size is given" if np.isnan(pixel_m) else "rest on the size given"
    )
    message = f"{size}, not georeferenced: it is mapped in pixel coordinates, and areas {areas}."
    return Finding("georeferencing", message, is_warning=True)


def _radiometry(calibration: Calibration) -> Iterator[Finding]:
    radiometry = calibration.radiometry
    message = f"Taken as {radiometry.kind}"
    if radiometry.dark_source is not DarkSource.NONE:
        message += f", with a dark offset of {radiometry.dark.mean():.4g}"
        message += f" (from the {radiometry.dark_source})"
    elif radiometry.kind is not Kind.REFLECTANCE:
        message += ", with no dark offset"
    yield Finding(
        "radiometry", f"{message}. Spectra are compared with {calibration.ground_source}."
    )


def _exposure(cube: Cube, calibration: Calibration) -> Iterator[Finding]:
    sample = calibration.sample
    is_8_bit_counts = cube.dtype == np.uint8 and calibration.radiometry.kind is Kind.SUNLIT
    overexposed = is_8_bit_counts and sample.mean > _OVEREXPOSED_MEAN
    yield Finding(
        "brightness",
        f"Stored values have a mean of {sample.mean:.4g}, a maximum of {sample.maximum:.4g} and "
        f"a standard deviation of {sample.spread:.4g}."
        + (" That is bright enough to suggest overexposure." if overexposed else ""),
        overexposed,
    )
    ratio = calibration.ground.mean() / max(calibration.noise, 1e-4 * calibration.ground.mean())
    noisy = bool(ratio < _MIN_SIGNAL_TO_NOISE)
    yield Finding(
        "noise",
        f"The signal is {ratio:.0f} times the noise."
        + (" Small and faint items may be missed; a longer exposure would help." if noisy else ""),
        noisy,
    )
    clipped, dark, gaps = sample.clipped, sample.dark, sample.gaps
    messages = {
        "saturation": f"About {clipped:.1%} of the pixels have bands at the detector's ceiling.",
        "darkness": f"About {dark:.1%} of the pixels are too dark to judge (water, deep shadow).",
        "gaps": f"About {gaps:.1%} of the pixels within the flown outline hold no data.",
    }
    limits = _MAX_CLIPPED_SHARE, _MAX_UNJUDGED_SHARE, _MAX_UNJUDGED_SHARE
    for topic, share, limit in zip(messages, (clipped, dark, gaps), limits, strict=True):
        if share > limit / 10:
            yield Finding(topic, messages[topic], share > limit)
    if sample.empty > _MAX_UNJUDGED_SHARE / 10:
        yield Finding("coverage", f"About {sample.empty:.1%} of the raster holds no data.")


def _listed(nanometres: Floats) -> str:
    """Runs of neighbouring bands, as in "1260-1340, 1500"."""
    ordered = np.sort(nanometres)
    runs = np.split(ordered, np.flatnonzero(np.diff(ordered) > 15) + 1)
    return ", ".join(
        f"{run[0]:.0f}" if len(run) == 1 else f"{run[0]:.0f}-{run[-1]:.0f}" for run in runs
    )
