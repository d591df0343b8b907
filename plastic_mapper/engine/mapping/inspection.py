"""Opening and calibrating a delivery: the part of the work that `check` and `map` share."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import shapely
from threadpoolctl import threadpool_limits

from plastic_mapper.engine.cubes.bands import bands_near
from plastic_mapper.engine.cubes.calibration import Calibration, calibrate
from plastic_mapper.engine.cubes.cube import NEEDS_SWIR, Cube
from plastic_mapper.engine.cubes.delivery import Candidate, find_candidates, is_reference_capture
from plastic_mapper.engine.cubes.ground import PlasticTest
from plastic_mapper.engine.cubes.opening import open_cube
from plastic_mapper.engine.cubes.quality import Finding, sampled_findings
from plastic_mapper.engine.cubes.references import read_reference
from plastic_mapper.engine.cubes.resampling import resampling_matrix
from plastic_mapper.engine.errors import (
    BlankCubeError,
    CubeError,
    InputError,
    NotSwirError,
    NoWavelengthsError,
)
from plastic_mapper.engine.georeferencing import Ruler, apply_affine
from plastic_mapper.engine.inference.prediction import pixel_probability
from plastic_mapper.engine.networks.card import Card
from plastic_mapper.engine.networks.model import Model
from plastic_mapper.engine.networks.preprocessing import IN_THE_CUBES_UNITS

Source = Path | str

_MAX_LEVEL_RATIO = 10


@dataclass(frozen=True)
class Hints:
    """What the user knows and the files do not say."""

    wavelengths: str | None = None
    white: Source | None = None
    dark: Source | None = None
    pixel_size: float | None = None


@dataclass(frozen=True)
class InspectedCube:
    cube: Cube
    calibration: Calibration
    ruler: Ruler
    pixel_m: float
    """The side of a square with a pixel's ground area; NaN if there is no scale."""
    findings: list[Finding]


@dataclass
class Delivery:
    cubes: list[InspectedCube] = field(default_factory=list)
    skipped: list[CubeError] = field(default_factory=list)
    """Files in a folder that are no part of the flight, and cubes that show nothing."""
    unfit: list[CubeError] = field(default_factory=list)

    @property
    def flight_date(self) -> str | None:
        dates = [each.cube.date for each in self.cubes if each.cube.date]
        return min(dates).isoformat() if dates else None


def as_paths(cubes: Source | Sequence[Source]) -> list[Path]:
    paths = [Path(cubes)] if isinstance(cubes, Path | str) else [Path(each) for each in cubes]
    if not paths:
        raise InputError("cubes", "none was given", "Choose a cube or a delivery folder")
    return paths


def inspect_delivery(paths: Sequence[Path], model: Model, hints: Hints) -> Delivery:
    if hints.pixel_size is not None and not 0 < hints.pixel_size < math.inf:
        raise InputError("--pixel-size", "it is not above 0", "Give a pixel's side in metres")
    delivery = Delivery()
    opened: list[tuple[Candidate, Cube]] = []
    for candidate in find_candidates(paths):
        try:
            opened.append((candidate, _open(candidate, model, hints)))
        except CubeError as error:
            is_stray = isinstance(error, NotSwirError) and not candidate.named
            (delivery.skipped if is_stray else delivery.unfit).append(error)
    cubes = _placeable(opened, delivery)
    if not cubes:
        delivery.unfit = delivery.unfit or [_no_cube(paths[0], delivery.skipped)]
        return delivery

    white, dark = (
        read_reference(source, cubes, hints.wavelengths) if source else None
        for source in (hints.white, hints.dark)
    )
    test = _plastic_test(model)
    for cube in cubes:
        try:
            # Waking numpy's threads takes longer than these small sums do.
            with threadpool_limits(1, "blas"):
                calibration = calibrate(cube, model.card, test, white, dark)
            _refuse_other_units(cube, calibration, model.card)
            delivery.cubes.append(_inspected(cube, calibration, hints.pixel_size))
        except CubeError as error:
            delivery.unfit.append(error)
    # A tile outside the flight, or a line over the sea, does not spoil the rest.
    if delivery.cubes:
        delivery.skipped += [each for each in delivery.unfit if isinstance(each, BlankCubeError)]
        delivery.unfit = [each for each in delivery.unfit if each not in delivery.skipped]
    return delivery


def _plastic_test(model: Model) -> PlasticTest:
    judge = model.for_vetting()
    to_its_bands = resampling_matrix(*(np.array(each.card.wavelengths) for each in (model, judge)))
    return lambda ratios: pixel_probability(judge, ratios @ to_its_bands.T)


def _refuse_other_units(cube: Cube, calibration: Calibration, card: Card) -> None:
    """Such a model would find nothing, and so call the ground clean."""
    level = calibration.level
    is_bound = card.level and card.preprocessing in IN_THE_CUBES_UNITS
    if is_bound and not 1 / _MAX_LEVEL_RATIO < level / card.level < _MAX_LEVEL_RATIO:
        raise CubeError(
            cube.path,
            f"its values are around {level:.3g}, and the model was trained on {card.level:.3g}",
            "Use a cube in the same units, or a model whose pre-processing removes brightness",
        )


def _open(candidate: Candidate, model: Model, hints: Hints) -> Cube:
    path = candidate.path
    references = [
        Path(each).resolve().with_suffix("") for each in (hints.white, hints.dark) if each
    ]
    is_reference = is_reference_capture(path) or path.resolve().with_suffix("") in references
    if is_reference and not candidate.named:
        raise NotSwirError(path, "it is a reference capture", "Give it as one (--white, --dark)")
    target = np.array(model.card.wavelengths)
    if hints.wavelengths and not candidate.named:
        # They were not meant for the folder's VNIR cubes.
        with suppress(NoWavelengthsError):
            bands_near(open_cube(candidate.file), target)
    cube = open_cube(candidate.file, hints.wavelengths)
    bands_near(cube, target)
    return cube


def _placeable(opened: Sequence[tuple[Candidate, Cube]], delivery: Delivery) -> list[Cube]:
    """Several cubes make one survey only if each has its place on the map."""
    placed = [cube for _, cube in opened if cube.crs]
    if len(opened) == 1:
        return [opened[0][1]]
    for candidate, cube in opened:
        if not cube.crs:
            error = CubeError(
                cube.path,
                "it is not georeferenced, so it cannot be joined with other cubes",
                "Map it on its own, or ask for a georeferenced one",
            )
            # A delivery often holds the raw lines beside the rectified ones.
            (delivery.skipped if placed and not candidate.named else delivery.unfit).append(error)
    return placed


def _no_cube(folder: Path, skipped: Sequence[CubeError]) -> CubeError:
    examples = "; ".join(f"{Path(each.subject).name}: {each.cause}" for each in skipped[:3])
    return NotSwirError(folder, f"it holds no SWIR cube ({examples or 'it is empty'})", NEEDS_SWIR)


def _inspected(cube: Cube, calibration: Calibration, pixel_size: float | None) -> InspectedCube:
    scale = pixel_size / cube.pixel_side if pixel_size and not cube.crs else None
    ruler = Ruler(cube.crs, scale)
    column, row = cube.columns // 2, cube.rows // 2
    pixel = apply_affine(np.array([shapely.box(column, row, column + 1, row + 1)]), cube.transform)
    pixel_m = math.sqrt(ruler.areas(pixel)[0])
    findings = sampled_findings(cube, calibration, pixel_m)
    if pixel_size and cube.crs:
        message = "The pixel size that was given is not used, as the cube is georeferenced."
        findings.append(Finding("georeferencing", message, is_warning=True))
    return InspectedCube(cube, calibration, ruler, pixel_m, findings)
