"""The `simulate` command: a cube of a littered beach, made from the built-in table of bands."""

from pathlib import Path

import numpy as np

from plastic_mapper.engine.errors import InputError, OutputError
from plastic_mapper.engine.georeferencing import Ruler, apply_affine
from plastic_mapper.engine.reporting import SILENT, Reporter, Result
from plastic_mapper.engine.staging import refuse_existing, staged_files
from plastic_mapper.engine.training import band_table
from plastic_mapper.engine.training.recording import CRS, DRIVERS, TRANSFORM, Camera, write_cube
from plastic_mapper.engine.training.shore import Shore, reflectances, strew
from plastic_mapper.engine.vectors import write_geopackage_layer
from plastic_mapper.terms import POLYMERS

_SIDES = (16, 50_000)


def simulate(
    out: Path | str,
    *,
    columns: int = 900,
    rows: int = 600,
    items: int = 80,
    counts: bool = False,
    seed: int = 1,
    overwrite: bool = False,
    reporter: Reporter = SILENT,
) -> Result:
    """Writes the cube, and `<name>_truth.gpkg` with the outline and polymer of each item."""
    out = Path(out)
    truth = out.with_name(f"{out.stem}_truth.gpkg")
    if out.suffix not in DRIVERS:
        raise OutputError(out, "its ending names no format", "End the name in .tif or .bil")
    if not all(_SIDES[0] <= side <= _SIDES[1] for side in (columns, rows)):
        raise InputError(out, f"{columns} x {rows} is no size", "Give 16 to 50,000 pixels a side")
    if not overwrite:
        for path in out, truth, out.with_suffix(".hdr") if out.suffix == ".bil" else out:
            refuse_existing(path)
    generator = np.random.default_rng(seed)
    shore = Shore(rows, columns, generator)
    litter = strew(shore, items, generator)
    optics = band_table.optics()
    palette = Camera(counts).sees(reflectances(band_table.reflectance, optics), optics)
    plastic = litter.plastic()
    outlines = apply_affine(plastic.outlines, TRANSFORM)
    fields = {"polymer": np.array(POLYMERS, dtype=object)[plastic.materials]}

    with staged_files(out, reporter) as staged:
        write_cube(staged, shore, litter, palette, counts, generator, reporter)
        write_geopackage_layer(staged.with_name(truth.name), "truth", outlines, fields, CRS)
    return {
        "cube": str(out.resolve()),
        "truth": str(truth.resolve()),
        "items": len(outlines),
        "plastic_m2": float(Ruler(CRS).areas(outlines).sum()),
    }
