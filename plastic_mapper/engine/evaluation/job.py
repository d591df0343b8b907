"""The `evaluate` command."""

from collections import Counter
from dataclasses import replace
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import shapely
from rasterio.features import geometry_mask

from plastic_mapper.engine.arrays import Array, Mask
from plastic_mapper.engine.errors import CubeError
from plastic_mapper.engine.evaluation.scores import Items, Tally
from plastic_mapper.engine.evaluation.trials import COLUMNS, CONDITIONS, ROWS, Trials
from plastic_mapper.engine.georeferencing import apply_affine
from plastic_mapper.engine.mapping.job import map_cubes
from plastic_mapper.engine.networks.card import SHIPPED_MODEL, read_card
from plastic_mapper.engine.networks.model import Model
from plastic_mapper.engine.reporting import SILENT, Reporter, Result
from plastic_mapper.engine.staging import staged_files
from plastic_mapper.engine.surveys.survey import Features, open_survey
from plastic_mapper.engine.training.recording import TRANSFORM
from plastic_mapper.engine.training.shore import Litter
from plastic_mapper.terms import POLYMERS, UNKNOWN

_CONFUSION_FROM = ("reflectance", "counts")


def evaluate(
    *,
    model: Path | str | None = None,
    spectra: Path | str | None = None,
    scenes: int = 40,
    seed: int = 1,
    record_in: Path | str | None = None,
    device: str = "auto",
    reporter: Reporter = SILENT,
) -> Result:
    """Scores of `scenes` simulated flights in each condition, as `<condition>.<score>`.

    With `spectra` they are made of held-out specimens, and without of the built-in table of bands.
    `record_in` names a model file whose card takes the scores.
    """
    path = Path(model or SHIPPED_MODEL)
    is_unseen = bool(spectra and read_card(path).training.get("hold_out"))
    if not is_unseen:
        reporter.warning(
            "The model may have been trained on these materials, so the scores flatter it. "
            "For a fair test give --spectra, and a model trained with --hold-out."
        )
    target = Model.load(Path(record_in)) if record_in else None
    trials = Trials.of_unseen(Path(spectra) if spectra else None)
    tallies = {name: Tally() for name in CONDITIONS}
    refused: Counter[str] = Counter()
    runs = list(product(CONDITIONS, range(scenes)))
    for done, (name, scene) in enumerate(runs, 1):
        with TemporaryDirectory(prefix="plastic-mapper-") as scratch:
            cube, survey = Path(scratch, "cube.tif"), Path(scratch, "survey")
            plastic = trials.fly(cube, CONDITIONS[name], (seed, scene))
            try:
                map_cubes(cube, survey, model=path, device=device)
                with open_survey(survey) as opened:
                    found = opened.counted_items(), opened.select("SELECT geom FROM assessed")
            except CubeError:
                refused[name] += 1
                found = Features([]), Features([])
        _count(tallies[name], plastic, *found)
        reporter.progress(done, len(runs))

    result: Result = {"data": "simulated", "specimens_unseen": is_unseen, "scenes": scenes}
    for name, tally in tallies.items():
        scores = tally.scores() | {"refused": refused[name]}
        result |= {f"{name}.{key}": value for key, value in scores.items()}
    for true, given in product(POLYMERS, (*POLYMERS, UNKNOWN)):
        result[f"{true}.as_{given}"] = sum(
            tallies[each].names[true, given] for each in _CONFUSION_FROM
        )
    if target and record_in:
        weights = "these" if Path(record_in).samefile(path) else path.name
        with staged_files(Path(record_in), reporter) as staged:
            card = replace(target.card, scores={"weights": weights, **result})
            replace(target, card=card).save(staged)
    return result


def _count(tally: Tally, plastic: Litter, items: Features, assessed: Features) -> None:
    true_pixels = plastic.cover(0, ROWS, COLUMNS).sum(axis=0) >= 0.5
    truth = Items(plastic.outlines, np.array(POLYMERS)[plastic.materials], true_pixels)
    outlines = shapely.set_precision(apply_affine(items.outlines(), ~TRANSFORM), 1)
    tally.add(
        truth,
        Items(outlines, items["polymer"], _pixels(items.outlines())),
        items["confidence"].astype(float),
        items["needs_look"].astype(bool),
        _pixels(assessed.outlines()),
    )


def _pixels(outlines: Array) -> Mask:
    if not len(outlines):
        return np.zeros((ROWS, COLUMNS), bool)
    return geometry_mask(outlines, (ROWS, COLUMNS), TRANSFORM, invert=True)
