"""The `map` command."""

import datetime
import hashlib
import math
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import shapely

from plastic_mapper.engine.arrays import Array
from plastic_mapper.engine.cubes.rasters import gdal_settings
from plastic_mapper.engine.errors import CubeError, InputError
from plastic_mapper.engine.georeferencing import apply_affine, polygonal, reproject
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
from plastic_mapper.engine.mapping.scanning import Scanner
from plastic_mapper.engine.networks.card import SHIPPED_MODEL
from plastic_mapper.engine.networks.model import Model
from plastic_mapper.engine.reporting import SILENT, Reporter, Result
from plastic_mapper.engine.staging import staging_folder
from plastic_mapper.engine.surveys.detections import Coverage
from plastic_mapper.engine.surveys.mosaic import join_lines
from plastic_mapper.engine.surveys.rasters import RasterNames, raster_writer
from plastic_mapper.engine.surveys.statistics import stats
from plastic_mapper.engine.surveys.writing import MappedCube, Run, next_run_number, write_run
from plastic_mapper.engine.vectors import read_polygons
from plastic_mapper.terms import MIN_ITEM_PIXELS

_EDGE_PIXELS = 64


def map_cubes(
    cubes: Source | Sequence[Source],
    out: Source,
    *,
    name: str | None = None,
    date: datetime.date | None = None,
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
    tile_size: int | None = None,
    overwrite: bool = False,
    reporter: Reporter = SILENT,
) -> Result:
    """Maps the plastic in one flight's cubes into the survey `out`, and returns its totals."""
    folder, model_path = Path(out).resolve(), Path(model or SHIPPED_MODEL)
    loaded, processor = Model.load(model_path), choose_device(device)
    threshold = loaded.card.threshold if threshold is None else threshold
    if not 0 < threshold < 1:
        raise InputError("--threshold", "it is not between 0 and 1", "Give a value such as 0.5")
    include, leave_out = (read_polygons(each) if each else None for each in (area, exclude))
    hints = Hints(wavelengths, white, dark, pixel_size)

    with gdal_settings():
        delivery = inspect_delivery(as_paths(cubes), loaded, hints)
        _refuse_or_warn(delivery, reporter)
        first = delivery.cubes[0]
        min_pixels = _min_pixels(min_area, first)
        run_number = next_run_number(folder, first.cube.crs, overwrite)
        reporter.device(device_name(processor))
        areas = [Area.of(each.cube, include, leave_out) for each in delivery.cubes]
        lines = [each for each, own in zip(delivery.cubes, areas, strict=True) if own.outline.area]
        if not lines:
            raise InputError(
                area or exclude or "",
                "it leaves nothing of the cube",
                "Check where its polygons lie",
            )
        scanners = [
            Scanner(each.cube, each.calibration, own, loaded, threshold, processor, tile_size)
            for each, own in zip(delivery.cubes, areas, strict=True)
            if own.outline.area
        ]
        names = [RasterNames.of(each.cube, n, run_number) for n, each in enumerate(lines, 1)]
        progress = _Progress(sum(scanner.pixels for scanner in scanners), reporter)

        with staging_folder(folder, reporter) as staging:
            coverages = []
            for line, scanner, rasters in zip(lines, scanners, names, strict=True):
                with raster_writer(staging, rasters, line.cube) as writer:
                    coverages.append(
                        _on_the_map(scanner.scan(writer, progress.advance), line, first)
                    )
            coverage, owned = join_lines(coverages, first.cube.pixel_side, first.pixel_m)
            if not coverage.assessed.area:
                raise CubeError(
                    area or first.cube.path,
                    "no ground in it could be judged: all is nodata, too dark or saturated",
                    "Choose another area, or ask for a better exposed flight",
                )
            large_enough = coverage.items.pixels >= min_pixels * (1 - 1e-3)
            settings = {"threshold": threshold, "min_pixels": min_pixels, "min_area": min_area}
            files = {"area": area, "exclude": exclude} | asdict(hints)
            run = Run(
                number=run_number,
                name=name,
                date=date.isoformat() if date else None,
                flight_date=delivery.flight_date,
                model=model_path,
                model_sha256=hashlib.sha256(model_path.read_bytes()).hexdigest(),
                card=loaded.card,
                settings=settings | {key: value for key, value in files.items() if value},
                ruler=first.ruler,
                cubes=[
                    MappedCube(line.cube.path, line.pixel_m, line.findings, rasters, ground)
                    for line, rasters, ground in zip(lines, names, owned, strict=True)
                ],
                coverage=replace(coverage, items=coverage.items[large_enough]),
            )
            write_run(run, staging, folder)
    return stats(folder) | {"cubes": len(lines), "device": device_name(processor)}


class _Progress:
    def __init__(self, total: int, reporter: Reporter) -> None:
        self._done, self._total, self._reporter = 0, total, reporter
        self.advance(0)

    def advance(self, pixels: int) -> None:
        self._done += pixels
        self._reporter.progress(self._done, self._total)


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
