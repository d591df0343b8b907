"""Labelled flights, cut into patches that wait on the disk in their stored form."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from rasterio.windows import Window

from plastic_mapper.engine.arrays import Array, Floats
from plastic_mapper.engine.cubes.calibration import Calibration
from plastic_mapper.engine.cubes.delivery import find_candidates
from plastic_mapper.engine.cubes.opening import open_cube
from plastic_mapper.engine.cubes.rasters import gdal_settings
from plastic_mapper.engine.cubes.usability import find_faults
from plastic_mapper.engine.errors import InputError, SurveyError
from plastic_mapper.engine.learning.labels import OTHER_PLASTIC, UNASSIGNED, Outlines, open_labels
from plastic_mapper.engine.mapping.inspection import Hints, InspectedCube, Source, inspect_delivery
from plastic_mapper.engine.mapping.scanning import preparation_of
from plastic_mapper.engine.networks.card import PAPER_WAVELENGTHS
from plastic_mapper.engine.networks.model import Model
from plastic_mapper.engine.stored import Stored
from plastic_mapper.engine.surveys.survey import open_survey
from plastic_mapper.paths import relocated

_STRIP_BYTES = 2**27
_MIN_BANDS = 8


@dataclass(frozen=True)
class Flight:
    name: str
    cubes: list[Path]
    labels: Source | Outlines
    hints: Hints


@dataclass(frozen=True, eq=False)
class Patch:
    flight: str
    cube: InspectedCube
    top: int
    left: int
    counts: Array
    """Its pixels of each label, the unassigned left out."""
    side: int
    file: Path
    offset: int

    @property
    def calibration(self) -> Calibration:
        return self.cube.calibration

    def read(self) -> tuple[Floats, Array]:
        """Ratios to the usual ground (rows, columns, bands), and labels."""
        pixels, bands = self.side**2, len(self.calibration.bands.used)
        with self.file.open("rb") as file:
            file.seek(self.offset)
            labels, missing = np.fromfile(file, np.uint8, 2 * pixels).reshape(2, self.side, -1)
            stored = np.fromfile(file, self.cube.cube.dtype, pixels * bands).reshape(pixels, -1)
        # In torch, as numpy's threads would fight with those of the training.
        ready = preparation_of(self.calibration)
        parts = (
            torch.tensor(each.astype(np.float32))
            for each in (ready.offsets, stored, ready.weights.T)
        )
        ratios = torch.addmm(*parts).view(self.side, self.side, -1).numpy()
        ratios[missing > 0] = 1
        return ratios, labels


def flights_from(
    pairs: Sequence[Sequence[Source]], surveys: Sequence[Source], wavelengths: str | None
) -> list[Flight]:
    """`pairs` are of a cube and its labels."""
    flights = [
        Flight(Path(cube).stem, [Path(cube)], labels, Hints(wavelengths)) for cube, labels in pairs
    ]
    flights += map(_reviewed, surveys)
    for number, flight in enumerate(flights):
        if any(flight.cubes[0].resolve() == each.cubes[0].resolve() for each in flights[:number]):
            raise InputError(flight.cubes[0], "it is given twice", "Give each flight once")
    names = [flight.name for flight in flights]
    return [
        Flight(f"{each.name} ({number})", each.cubes, each.labels, each.hints)
        if names.count(each.name) > 1
        else each
        for number, each in enumerate(flights, 1)
    ]


def chosen_bands(ranges: str | None, first: Flight) -> list[float]:
    """The drone paper's, or the first cube's own within ranges such as 980-1340,1460-1680."""
    if not ranges:
        return list(PAPER_WAVELENGTHS)
    limits = [re.fullmatch(r"\s*([\d.]+)\s*-\s*([\d.]+)\s*", each) for each in ranges.split(",")]
    if not all(limits):
        raise InputError(f"--bands {ranges}", "they are no ranges", "Write them as in 980-1680")
    candidates = find_candidates(first.cubes)
    cube = open_cube(candidates[0].file if candidates else first.cubes[0], first.hints.wavelengths)
    own = np.unique(cube.wavelengths[cube.declared_good]).tolist()
    bands = [nm for nm in own if any(at and float(at[1]) <= nm <= float(at[2]) for at in limits)]
    if len(bands) < _MIN_BANDS:
        raise InputError(
            cube.path, f"it has under {_MIN_BANDS} bands in {ranges} nm", "Widen --bands"
        )
    return bands


def cut_into_patches(
    flights: Sequence[Flight], model: Model, side: int, folder: Path, *, has_polymers: bool
) -> list[Patch]:
    """Those that have labels. Memory holds one strip of one cube at a time."""
    patches: list[Patch] = []
    with gdal_settings():
        for flight in flights:
            delivery = inspect_delivery(flight.cubes, model, flight.hints)
            if delivery.unfit:
                raise delivery.unfit[0]
            before = len(patches)
            for cube in delivery.cubes:
                file = folder / f"{len(patches)}.patches"
                patches += _patches(flight, cube, side, file, has_polymers)
            if len(patches) == before:
                raise InputError(
                    flight.name,
                    "none of its pixels has a label",
                    "Review items, or check the labels",
                )
    return patches


def _reviewed(folder: Source) -> Flight:
    with open_survey(Path(folder)) as survey:
        record, outlines = survey.record, Outlines.reviewed_in(survey)
        settings, paths = (
            json.loads(record["settings"]),
            survey.select("SELECT path FROM cubes")["path"],
        )
        cubes = [Path(relocated(each, settings["folder"], survey.folder)) for each in paths]
    if absent := [cube for cube in cubes if not cube.exists()]:
        raise SurveyError(folder, f"its cube {absent[0]} is gone", "Put the cube back there")
    hints = Hints(*(settings[key] for key in ("wavelengths", "white", "dark", "pixel_size")))
    return Flight(f"{record['name']} {record['date'] or ''}".strip(), cubes, outlines, hints)


def _patches(
    flight: Flight, inspected: InspectedCube, side: int, path: Path, has_polymers: bool
) -> Iterator[Patch]:
    cube, calibration = inspected.cube, inspected.calibration
    bands = calibration.bands.used
    width = max(_STRIP_BYTES // (side**2 * len(bands) * cube.dtype.itemsize), 1) * side
    strips = (
        Window(left, top, min(width, cube.columns - left), min(side, cube.rows - top))
        for top in range(0, cube.rows, side)
        for left in range(0, cube.columns, width)
    )
    with (
        open_labels(flight.labels, cube, has_polymers=has_polymers) as labels_in,
        cube.reader() as reader,
        path.open("wb") as file,
    ):
        for strip in strips:
            if ((labels := labels_in(strip)) == UNASSIGNED).all():
                continue
            stored = reader.read(bands, strip)
            missing = find_faults(Stored(stored), cube.nodata, calibration.sample.maximum).missing
            labels[missing], stored[:, missing] = UNASSIGNED, 0
            to_fill = (0, side - strip.height), (0, -strip.width % side)
            planes = np.array(
                [
                    np.pad(labels, to_fill, constant_values=UNASSIGNED),
                    np.pad(missing, to_fill, constant_values=True),
                ]
            )
            spectra = np.pad(np.moveaxis(stored, 0, -1), (*to_fill, (0, 0)))
            for left in range(0, strip.width, side):
                own = planes[:, :, left : left + side]
                counts = np.bincount(own[0].ravel(), minlength=UNASSIGNED)[: OTHER_PLASTIC + 1]
                if counts.any():
                    corner = strip.row_off, strip.col_off + left
                    yield Patch(flight.name, inspected, *corner, counts, side, path, file.tell())
                    file.write(own.tobytes() + spectra[:, left : left + side].tobytes())
