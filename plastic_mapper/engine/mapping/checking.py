"""The `check` command: is this delivery fit for use?"""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from plastic_mapper.engine.cubes.false_colour import false_colour
from plastic_mapper.engine.cubes.quality import Verdict, verdict_of
from plastic_mapper.engine.cubes.rasters import gdal_settings
from plastic_mapper.engine.errors import BlankCubeError, NoWavelengthsError
from plastic_mapper.engine.mapping.inspection import (
    Hints,
    InspectedCube,
    Source,
    as_paths,
    inspect_delivery,
)
from plastic_mapper.engine.networks.card import SHIPPED_MODEL
from plastic_mapper.engine.networks.model import Model
from plastic_mapper.engine.reporting import SILENT, Reporter, Result
from plastic_mapper.engine.staging import staged_files


def check(
    cubes: Source | Sequence[Source],
    *,
    model: Source | None = None,
    wavelengths: str | None = None,
    white: Source | None = None,
    dark: Source | None = None,
    pixel_size: float | None = None,
    vrt_folder: Source | None = None,
    reporter: Reporter = SILENT,
) -> Result:
    """Judges a delivery from a sample of each cube. An unfit one is a verdict, not an error.

    With `vrt_folder`, a cube of one picture per band gets a virtual raster there, for QGIS to show.
    """
    loaded = Model.load(Path(model or SHIPPED_MODEL))
    with gdal_settings():
        hints = Hints(wavelengths, white, dark, pixel_size)
        delivery = inspect_delivery(as_paths(cubes), loaded, hints)

    reasons = [str(error) for error in delivery.unfit]
    report = [f"UNFIT  {reason}" for reason in reasons]
    for each in delivery.cubes:
        reporter.row("cube", _facts(each, loaded, vrt_folder))
        report.append(f"{each.cube.path}: {verdict_of(each.findings)}")
        report += [f"  {'!' if one.is_warning else '-'} {one.message}" for one in each.findings]
        name = each.cube.path.name
        reasons += [f"{name}: {one.message}" for one in each.findings if one.is_warning]
    report += [f"Skipped {error.subject}: {error.cause}." for error in delivery.skipped]
    reasons += [str(each) for each in delivery.skipped if isinstance(each, BlankCubeError)]
    verdict = Verdict.UNFIT if delivery.unfit else Verdict.WARNINGS if reasons else Verdict.FIT
    return {
        "verdict": str(verdict),
        "cubes": len(delivery.cubes),
        "unfit": len(delivery.unfit),
        "skipped": len(delivery.skipped),
        "needs_wavelengths": any(isinstance(each, NoWavelengthsError) for each in delivery.unfit),
        "date": delivery.flight_date,
        "reasons": "\n".join(reasons),
        "report": "\n".join(report),
    }


def _facts(inspected: InspectedCube, model: Model, vrt_folder: Source | None) -> Result:
    cube, calibration = inspected.cube, inspected.calibration
    raster = None if cube.is_virtual else cube.source
    if cube.is_virtual and vrt_folder:
        unique = hashlib.sha256(cube.source.encode()).hexdigest()[:12]
        raster = str(Path(vrt_folder, unique, f"{cube.path.stem}.vrt").resolve())
        with staged_files(Path(raster), SILENT) as staged:
            staged.write_text(cube.source, encoding="utf-8")
    facts: Result = {
        "cube": str(cube.path.resolve()),
        "raster": raster,
        "crs": cube.crs,
        "verdict": str(verdict_of(inspected.findings)),
        "kind": str(calibration.radiometry.kind),
        "mean": calibration.sample.mean,
        "maximum": calibration.sample.maximum,
        "spread": calibration.sample.spread,
    }
    channels = false_colour(cube, calibration, model.card.wavelengths)
    for colour, channel in zip(("red", "green", "blue"), channels, strict=True):
        facts |= {
            f"{colour}_band": channel.band + 1,
            f"{colour}_black": channel.black,
            f"{colour}_white": channel.white,
        }
    return facts
