"""What the short cuts cost, on hard scenes: `python -m benchmarks.short_cuts [SPECTRA] [MODEL]`.

Flights of `evaluate` are mapped with and without `--exact`.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import shapely

from plastic_mapper import engine
from plastic_mapper.engine.evaluation.trials import CONDITIONS, Trials
from plastic_mapper.engine.surveys.survey import open_survey

SCENES = 40
SEED = 7
CLEAR = 0.9
HARD = ("reflectance", "counts", "dim", "darker", "brighter", "2px", "3px")


def items(cube, survey, **options):
    engine.map_cubes(cube, survey, **options)
    with open_survey(survey) as opened:
        found = opened.counted_items()
    return found.outlines(), found["confidence"].astype(float)


def main(spectra=None, model=None):
    trials = Trials.of_unseen(spectra and Path(spectra))
    print("| Condition | Clear items | Lost | Other items | Lost | Area moves by |")
    print("| --- " * 6 + "|")
    for name in HARD:
        condition = CONDITIONS[name]
        clear, lost, areas = [], [], np.zeros(2)
        for scene in range(SCENES):
            with TemporaryDirectory() as scratch:
                cube = Path(scratch, "cube.tif")
                trials.fly(cube, condition, (SEED, scene))
                try:
                    exact, confidence = items(cube, Path(scratch, "a"), model=model, exact=True)
                except engine.InputError:
                    continue
                fast, _ = items(cube, Path(scratch, "b"), model=model)
            clear += list(confidence >= CLEAR)
            lost += list(~shapely.intersects(exact[:, None], fast).any(axis=1))
            areas += shapely.area(fast).sum(), shapely.area(exact).sum()
        clear, lost = np.array(clear), np.array(lost)
        counts = (each.sum() for each in (clear, clear & lost, ~clear, ~clear & lost))
        print(f"| `{name}` |", *(f"{n} |" for n in counts), f"{areas[0] / areas[1] - 1:+.2%} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
