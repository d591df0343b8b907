"""What `improve` does for a site that fools the model: `python -m benchmarks.improving [SPECTRA]`.

The site has waxy wrack, which absorbs where polyethylene does. Fifty items of one flight are
reviewed. Another flight, with other plastic, light and exposure, is then mapped with both models.
"""

import sys
import time
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import shapely

from plastic_mapper import engine
from plastic_mapper.engine.georeferencing import apply_affine
from plastic_mapper.engine.surveys.survey import open_survey
from plastic_mapper.engine.training import band_table, measured
from plastic_mapper.engine.training.materials import band_depth
from plastic_mapper.engine.training.recording import TRANSFORM, Camera, write_cube
from plastic_mapper.engine.training.shore import Shore, reflectances, strew
from plastic_mapper.engine.training.specimens import GRID_NM
from plastic_mapper.terms import POLYMERS

REVIEWED = 50


def fly(cube, seed, exposure, specimens=(), size=(500, 600), items=200):
    """Returns the outlines of its plastic."""
    generator, optics = np.random.default_rng(seed), band_table.optics()

    def material(name):
        if name in ("wood", "paper"):
            wax = generator.uniform(0.2, 0.4) * np.exp(-0.5 * ((GRID_NM - 1210) / 17) ** 2)
            return band_table.reflectance("wood") * np.exp(-wax) * generator.uniform(0.7, 1)
        own = [each for each in specimens if each.polymer == name and band_depth(each) > 0.05]
        if name in POLYMERS and own:
            return own[generator.integers(len(own))].reflectance
        return band_table.reflectance(name)

    camera = Camera(True, exposure, generator.uniform(0.7, 1.3), shift_nm=generator.uniform(-2, 2))
    shore = Shore(*size, generator)
    litter = strew(shore, items, generator)
    write_cube(
        cube, shore, litter, camera.sees(reflectances(material, optics), optics), True, generator
    )
    return apply_affine(litter.plastic().outlines, TRANSFORM)


def judged(survey, truth):
    """Each item's id and whether it is plastic, and the share of the plastic that was found."""
    with open_survey(survey) as opened:
        items = opened.counted_items()
    meets = shapely.intersects(items.outlines()[:, None], truth)
    return items["item_id"], meets.any(axis=1), meets.any(axis=0).mean()


def review(survey, truth, count=REVIEWED):
    """Items drawn at random, as one who knows the truth would."""
    ids, is_plastic, _ = judged(survey, truth)
    chosen = np.random.default_rng(0).permutation(len(ids))[:count]
    statuses = np.where(is_plastic, "confirmed", "rejected").tolist()
    with open_survey(survey, write=True) as opened:
        decisions = [(statuses[row], ids[row]) for row in chosen]
        opened.connection.executemany("UPDATE items SET status = ? WHERE item_id = ?", decisions)


def main(folder, spectra=None):
    seen, unseen = measured.read_split(Path(spectra)) if spectra else ((), ())
    cube, model = folder / "cube.tif", folder / "new.safetensors"
    truth = fly(cube, 1, 200, seen)
    engine.map_cubes(cube, folder / "reviewed")
    review(folder / "reviewed", truth)
    started = time.perf_counter()
    result = engine.improve([folder / "reviewed"], model)
    print(f"`improve` took {time.perf_counter() - started:.0f} s: {result}\n")
    print(
        "| Plastic | Exposure | False items, old | New | Recall, old | New |\n" + "| --- " * 6 + "|"
    )
    flights = product(
        (("held out", unseen), ("of the training libraries", seen)), (80, 140, 200, 260)
    )
    for seed, ((kind, specimens), exposure) in enumerate(flights, 2):
        truth, scores = fly(cube, seed, exposure, specimens), []
        for name, own in ("old", None), ("new", model):
            engine.map_cubes(cube, folder / f"{name}{seed}", model=own)
            scores.append(judged(folder / f"{name}{seed}", truth)[1:])
        false = [(~is_plastic).sum() for is_plastic, _ in scores]
        recall = [f"{share:.3f}" for _, share in scores]
        print("|", " | ".join(map(str, (kind, f"{exposure / 200:g}", *false, *recall))), "|")


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        main(Path(temporary), *sys.argv[1:])
