"""What the short cuts cost, on hard scenes: `python -m benchmarks.short_cuts [SPECTRA] [MODEL]`.

Flights of `evaluate` are mapped with and without `--exact`.
"""

from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import shapely
import torch

from plastic_mapper import engine
from plastic_mapper.engine.evaluation.trials import CONDITIONS, Trials
from plastic_mapper.engine.surveys.survey import open_survey

SCENES = 40
# Margins and thresholds are tuned with other seeds, so that this one is a fair test.
SEED = 41
CLEAR = 0.9
HARD = ("reflectance", "counts", "dim", "darker", "brighter", "2px", "3px")


def items(cube, survey, **options):
    engine.map_cubes(cube, survey, **options)
    with open_survey(survey) as opened:
        found = opened.counted_items()
    return found.outlines(), found["confidence"].astype(float)


def main(spectra, model, bf16, seed):
    if bf16:
        torch.cpu._is_avx512_bf16_supported = lambda: True
    trials = Trials.of_unseen(spectra and Path(spectra))
    print("| Condition | Clear items | Lost | Other items | Lost | Area moves by |")
    print("| --- " * 6 + "|")
    for name in HARD:
        condition = CONDITIONS[name]
        clear, lost, areas = [], [], np.zeros(2)
        for scene in range(SCENES):
            with TemporaryDirectory() as scratch:
                cube = Path(scratch, "cube.tif")
                trials.fly(cube, condition, (seed, scene))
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
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("spectra", nargs="?")
    parser.add_argument("model", nargs="?")
    parser.add_argument("--bf16", action="store_true", help="even where the CPU must emulate it")
    parser.add_argument("--seed", type=int, default=SEED)
    main(**vars(parser.parse_args()))
