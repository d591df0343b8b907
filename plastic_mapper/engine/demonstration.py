"""The `demo` command: one simulated beach on five dates, and all that can be made of them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import rasterio
from affine import Affine

from plastic_mapper.engine.analysis.comparing import compare
from plastic_mapper.engine.analysis.snapshot import Snapshot
from plastic_mapper.engine.crews.returns import returns
from plastic_mapper.engine.errors import OutputError
from plastic_mapper.engine.mapping.job import map_cubes
from plastic_mapper.engine.outputs.formats import write_table
from plastic_mapper.engine.reporting import SILENT, Reporter, Result
from plastic_mapper.engine.reports.job import report
from plastic_mapper.engine.staging import is_vacant, new_folder
from plastic_mapper.engine.surveys.totals import totals
from plastic_mapper.engine.training import band_table
from plastic_mapper.engine.training.recording import TRANSFORM, Camera, write_cube
from plastic_mapper.engine.training.shore import Litter, Shore, reflectances, strew
from plastic_mapper.terms import POLYMERS

_SITE = "Simulated beach"
_ROWS, _COLUMNS, _ITEMS = 600, 900, 300
_WASHED_AWAY = 0.2


@dataclass(frozen=True)
class _Flight:
    name: str
    date: str
    arrivals: int
    exposure: float
    error: tuple[float, float, float]
    """Of its georeferencing: metres east and north, and degrees."""
    cleanup: str | None = None
    """The day on which a crew then cleared the northern half."""


_FLIGHTS = (
    _Flight("Spring", "2024-04-15", 130, 200, (1.2, -0.7, 0.4)),
    _Flight("Autumn", "2024-10-14", 18, 150, (-0.9, 1.1, -0.6)),
    _Flight("Spring", "2025-04-14", 16, 230, (0.5, 1.6, 0.8)),
    _Flight("Autumn", "2025-10-13", 12, 170, (-1.5, -0.8, -0.5), "2025-11-22"),
    _Flight("Spring", "2026-04-13", 30, 200, (0, 0, 0)),
)


def demo(out: Path | str, *, reporter: Reporter = SILENT) -> Result:
    """Fills `out` with five surveys, the last one's cube, a comparison and a report."""
    folder = Path(out).resolve()
    if not is_vacant(folder):
        raise OutputError(folder, "it already exists", "Choose a new or an empty folder")
    generator = np.random.default_rng(1)
    shore = Shore(_ROWS, _COLUMNS, generator)
    litter = strew(shore, _ITEMS, generator)
    is_plastic = litter.materials < len(POLYMERS)
    present, to_come = ~is_plastic, np.flatnonzero(is_plastic)
    names = [*(f"survey_{flight.date}" for flight in _FLIGHTS[:-1]), "survey"]
    with new_folder(folder, reporter) as staging:
        surveys = [staging / name for name in names]
        for done, (flight, survey) in enumerate(zip(_FLIGHTS, surveys, strict=True)):
            reporter.progress(done, len(_FLIGHTS))
            present &= ~is_plastic | (generator.random(len(present)) > _WASHED_AWAY)
            present[to_come[: flight.arrivals]], to_come = True, to_come[flight.arrivals :]
            on_the_day = Litter(litter.outlines[present], litter.materials[present])
            is_last = survey == surveys[-1]
            cube = staging / ("beach.tif" if is_last else f"beach_{flight.date}.tif")
            _fly(cube, shore, on_the_day, flight, generator)
            map_cubes(cube, survey, site=_SITE, name=flight.name)
            if not is_last:
                cube.unlink()
            if flight.cleanup:
                _record_cleanup(survey, flight)
                present &= ~is_plastic | [each.centroid.y > _ROWS / 2 for each in litter.outlines]
        reporter.progress(1, 1)
        compare(surveys[-2], surveys[-1], staging / "comparison")
        report(surveys, staging / "report.html")
    return totals(folder / "survey") | {"report": str(folder / "report.html")}


def _grid(flight: _Flight) -> Affine:
    east, north, degrees = flight.error
    turn = Affine.rotation(degrees, (_COLUMNS / 2, _ROWS / 2))
    return Affine.translation(east, north) * TRANSFORM * turn


def _fly(
    cube: Path, shore: Shore, litter: Litter, flight: _Flight, generator: np.random.Generator
) -> None:
    optics = band_table.optics()
    materials = reflectances(band_table.reflectance, optics)
    palette = Camera(True, flight.exposure).sees(materials, optics)
    write_cube(cube, shore, litter, palette, True, generator)
    with rasterio.open(cube, "r+") as dataset:
        dataset.transform = _grid(flight)
        dataset.update_tags(acquisition_date=flight.date)


def _record_cleanup(survey: Path, flight: _Flight) -> None:
    snapshot = Snapshot.read(survey)
    _, rows = ~_grid(flight) * (snapshot.marks.places.real, snapshot.marks.places.imag)
    collected = snapshot.items[rows <= _ROWS / 2].with_fields(outcome="collected")
    columns = {name: collected.fields[name] for name in ("survey_id", "item_id", "outcome")}
    write_table(survey / "crew.csv", columns)
    returns(survey, survey / "crew.csv", date=flight.cleanup)
