"""Times the commands on two large surveys of one dump: `python -m benchmarks.change [FOLDER]`.

The surveys are kept in FOLDER, if one is given.
"""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.whole_commands import COMMAND, apart, header, row, timed

ITEMS, CHANGED = 50_000, 5_000


def fly(survey, first_item, east, degrees, date):
    import rasterio
    from affine import Affine

    from benchmarks import inputs
    from plastic_mapper import engine

    cube, shown = survey.with_suffix(".tif"), slice(first_item, first_item + ITEMS)
    inputs.dump(cube, 8000, ITEMS + CHANGED, shown)
    with rasterio.open(cube, "r+") as dataset:
        turn = Affine.rotation(degrees, (dataset.width / 2, dataset.height / 2))
        dataset.transform = Affine.translation(east, 0) * dataset.transform * turn
    engine.map_cubes(cube, survey, date=date)
    cube.unlink()


def main(folder):
    both, out = (folder / "before", folder / "after"), folder / "out"
    if not both[1].exists():
        apart(fly, both[0], 0, 0, 0, "2026-04-01")
        apart(fly, both[1], CHANGED, 2, 1, "2026-10-01")
    header(f"Surveys of {ITEMS:,} items", "Seconds", "MB")
    results = {}
    for title, *command in (
        ("`compare`", "compare", *both, "--out", out),
        ("`trend`", "trend", *both),
        ("`report`", "report", *both, "--out", out / "report.html"),
        ("`stats --grid 1`", "stats", both[1], "--grid=1", "--out", out / "zones.gpkg"),
    ):
        seconds, megabytes, results[command[0]] = timed(COMMAND, *command, "--json", fresh=out)
        row(title, f"{seconds:.1f}", f"{megabytes:.0f}")
    found = json.loads(results["compare"])
    print(f"\n{CHANGED:,} came and went, and the flight lay 2 m and 1° off. `compare` found:")
    print({key: found[key] for key in ("new", "gone", "not_comparable", "shift_m", "rotation_deg")})


if __name__ == "__main__":
    Path("build").mkdir(exist_ok=True)
    with TemporaryDirectory(dir="build") as temporary:
        main(Path(*sys.argv[1:2] or [temporary]))
