"""The `map` command."""

import datetime
import math
import os
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely
from affine import Affine

from plastic_mapper.engine.arrays import Array
from plastic_mapper.engine.cubes.rasters import gdal_settings
from plastic_mapper.engine.errors import CubeError, InputError
from plastic_mapper.engine.georeferencing import apply_affine, moved_grid, polygonal, reproject
from plastic_mapper.engine.inference.devices import choose_device, device_name
from plastic_mapper.engine.mapping.area import Area
from plastic_mapper.engine.mapping.inspection import (
    Delivery,
    Hints,
    InspectedCube,
    Source,
    as_paths,
    inspect_delivery,
)
from plastic_mapper.engine.mapping.scanning import Method, Scanner
from plastic_mapper.engine.networks.card import SHIPPED_MODEL
from plastic_mapper.engine.networks.model import Model
from plastic_mapper.engine.options import iso_date
from plastic_mapper.engine.reporting import SILENT, Reporter, Result
from plastic_mapper.engine.staging import staging_folder
from plastic_mapper.engine.surveys.detections import Coverage
from plastic_mapper.engine.surveys.mosaic import join_lines
from plastic_mapper.engine.surveys.rasters import RasterNames, raster_writer
from plastic_mapper.engine.surveys.totals import totals
from plastic_mapper.engine.surveys.writing import MappedCube, Run, starting_point, write_run
from plastic_mapper.engine.vectors import Polygons, read_polygons
from plastic_mapper.terms import MIN_ITEM_PIXELS

_EDGE_PIXELS = 64


class _Line(NamedTuple):
    inspected: InspectedCube
    scanner: Scanner
    rasters: RasterNames


def map_cubes(
    cubes: Source | Sequence[Source],
    out: Source,
    *,
    site: str | None = None,
    name: str | None = None,
    date: datetime.date | str | None = None,
    repeat: Source | None = None,
    area: Source | None = None,
    exclude: Source | None = None,
    model: Source | None = None,
    threshold: float | None = None,
    min_area: float | None = None,
    white: Source | None = None,
    dark: Source | None = None,
    wavelengths: str | None = None,
    pixel_size: float | None = None,
    device: str = "auto",
    exact: bool = False,
    tile_size: int | None = None,
    overwrite: bool = False,
    reporter: Reporter = SILENT,
) -> Result:
    """Maps the plastic in one flight's cubes into the survey `out`, and returns its totals.

    Options that are left out are taken from the survey `repeat`, if that is given.
    """
    last = None
    if repeat:
        # Loaded late, as its libraries would slow every other mapping.
        from plastic_mapper.engine.mapping.repeating import LastSurvey

        last = LastSurvey.read(repeat)
        site, area, exclude, model, threshold, min_area = last.filling_in(
            site=site,
            area=area,
            exclude=exclude,
            model=model,
            threshold=threshold,
            min_area=min_area,
        )
    folder, model_path = Path(out).resolve(), Path(model or SHIPPED_MODEL)
    loaded, processor = Model.load(model_path), choose_device(device)
    threshold = loaded.card.threshold if threshold is None else threshold
    if not 0 < threshold < 1:
        raise InputError("--threshold", "it is not between 0 and 1", "Give a value such as 0.5")
    method = Method(loaded, threshold, processor, exact, tile_size)
    day, hints = iso_date(date), Hints(wavelengths, white, dark, pixel_size)

    with gdal_settings():
        delivery = inspect_delivery(as_paths(cubes), loaded, hints)
        _refuse_or_warn(delivery, reporter)
        crs = delivery.cubes[0].cube.crs
        run_number, shift = starting_point(folder, crs, overwrite)
        first, *others = (_shifted(each, shift, crs) for each in delivery.cubes)
        min_pixels = _min_pixels(min_area, first)
        include, leave_out = (read_polygons(each) if each else None for each in (area, exclude))
        lines = [
            _Line(
                each,
                Scanner(each.cube, each.calibration, own, method, reporter),
                RasterNames.of(each.cube, number, run_number),
            )
            for number, (each, own) in enumerate(_in_area([first, *others], include, leave_out), 1)
        ]
        reporter.device(device_name(processor))
        settings: dict[str, object] = {
            "threshold": threshold,
            "min_pixels": min_pixels,
            "min_area": min_area,
            "exact": exact,
            "folder": folder,
        }
        settings |= {"model": model, "area": area, "exclude": exclude} | asdict(hints)
        # Whole paths, so that the survey can be mapped again from anywhere.
        settings |= {
            key: _whole(settings[key]) for key in ("model", "white", "dark", "wavelengths")
        }
        with staging_folder(folder, reporter) as staging:
            coverage, mapped = _scan(lines, first, staging, reporter)
            large_enough = coverage.items.pixels >= min_pixels * (1 - 1e-3)
            run = Run(
                number=run_number,
                site=site,
                name=name,
                date=day,
                flight_date=delivery.flight_date,
                model=model_path,
                card=loaded.card,
                settings=settings,
                ruler=first.ruler,
                cubes=mapped,
                coverage=replace(coverage, items=coverage.items[large_enough]),
                limits={
                    "area": include.in_crs(crs) if include else None,
                    "exclude": leave_out.in_crs(crs) if leave_out else None,
                },
            )
            write_run(run, staging, folder)
    del run, coverage  # a dump's outlines would not fit in memory twice
    if last:
        last.flag_doubts_in(folder, reporter)
    return totals(folder) | {"cubes": len(lines), "device": device_name(processor)}


def _whole(setting: object) -> object:
    is_file = isinstance(setting, Path | str) and os.path.isfile(setting)  # noqa: PTH113
    return Path(str(setting)).resolve() if is_file else setting


def _shifted(
    inspected: InspectedCube, shift: tuple[float, float], crs: str | None
) -> InspectedCube:
    cube = inspected.cube
    if not (any(shift) and cube.crs and crs):
        return inspected
    grid = moved_grid(cube.transform, cube.crs, Affine.translation(*shift), crs)
    return replace(inspected, cube=replace(cube, transform=grid))


def _in_area(
    cubes: Sequence[InspectedCube], include: Polygons | None, leave_out: Polygons | None
) -> list[tuple[InspectedCube, Area]]:
    areas = [(each, Area.of(each.cube, include, leave_out)) for each in cubes]
    if wanted := [(each, own) for each, own in areas if own.outline.area]:
        return wanted
    culprit = next((each.path for each in (include, leave_out) if each), "")
    raise InputError(culprit, "it leaves nothing of the cube", "Check where its polygons lie")


def _scan(
    lines: Sequence[_Line], first: InspectedCube, staging: Path, reporter: Reporter
) -> tuple[Coverage, list[MappedCube]]:
    done, total = 0, sum(line.scanner.pixels for line in lines)

    def advance(pixels: int) -> None:
        nonlocal done
        done += pixels
        reporter.progress(done, total)

    advance(0)
    coverages = []
    for inspected, scanner, rasters in lines:
        with (
            gdal_settings(reads_blocks=inspected.cube.is_read_in_blocks),
            raster_writer(staging, rasters, inspected.cube) as writer,
        ):
            coverages.append(_on_the_map(scanner.scan(writer, advance), inspected, first))
    coverage, owned = join_lines(coverages, first.cube.pixel_side, first.pixel_m)
    if not coverage.assessed.area:
        raise CubeError(
            lines[0].inspected.cube.path,
            "no ground in the chosen area could be judged: all is nodata, too dark or saturated",
            "Choose another area, or ask for a better exposed flight",
        )
    return coverage, [
        MappedCube(each.cube.path, each.pixel_m, each.findings, rasters, ground)
        for (each, _, rasters), ground in zip(lines, owned, strict=True)
    ]


def _refuse_or_warn(delivery: Delivery, reporter: Reporter) -> None:
    if delivery.unfit:
        raise delivery.unfit[0]
    for error in delivery.skipped:
        reporter.warning(f"Skipped {error.subject}: {error.cause}.")
    for each in delivery.cubes:
        for finding in each.findings:
            if finding.is_warning:
                reporter.warning(f"{each.cube.path.name}: {finding.message}")


def _min_pixels(min_area: float | None, first: InspectedCube) -> float:
    if min_area is None:
        return MIN_ITEM_PIXELS
    if not 0 <= min_area < math.inf:
        raise InputError("--min-area", "it is not 0 or more", "Give an area in square metres")
    if not first.ruler.has_scale:
        raise CubeError(
            first.cube.path, "it has no scale for --min-area", "Give --pixel-size as well"
        )
    return min_area / first.pixel_m**2


def _on_the_map(coverage: Coverage, line: InspectedCube, first: InspectedCube) -> Coverage:
    """From a cube's pixels to the CRS of the first cube, whose pixels measure every item."""

    def placed(outlines: Array) -> Array:
        source, target = line.cube.crs, first.cube.crs
        if not source or not target or source == target:
            return polygonal(apply_affine(outlines, line.cube.transform))
        dense = shapely.segmentize(outlines, _EDGE_PIXELS)
        return polygonal(reproject(apply_affine(dense, line.cube.transform), source, target))

    assessed, *others = placed(np.array([coverage.assessed, *coverage.not_assessed.values()]))
    items = coverage.items.with_outlines(placed(coverage.items.outlines))
    if line is not first:
        items = items.weighted(np.full(len(items), (line.pixel_m / first.pixel_m) ** 2))
    return Coverage(items, assessed, dict(zip(coverage.not_assessed, others, strict=True)))
