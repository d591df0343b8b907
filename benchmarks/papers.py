"""The papers' experiments, at a small size: `python -m benchmarks.papers OUT [SPECTRA]`.

Six simulated flights of raw counts, each over other materials. Run again, it goes on.
"""

import csv
import sys
from pathlib import Path

import numpy as np
from matplotlib.image import imsave

from plastic_mapper import engine
from plastic_mapper.engine.evaluation.trials import COLUMNS, ROWS, Condition, Trials
from plastic_mapper.engine.training import band_table, measured
from plastic_mapper.terms import NETWORKS, PREPROCESSINGS

EXPOSURES = {"a": 1, "b": 1, "c": 1, "d": 1, "overexposed": 2.6, "dark": 0.4}
SMALL = {"recipe": "paper", "widths": (8, 16, 32), "patch": 32, "epochs": 30, "learning_rate": 2e-3}
RED, GREEN = (255, 0, 0), (0, 255, 0)


def fly(folder, spectra):
    trials = Trials(band_table.specimens(), band_table.optics())
    if spectra:
        trials = Trials(measured.read_split(spectra)[0], measured.read_optics(spectra))
    folder.mkdir(parents=True, exist_ok=True)
    for number, (name, exposure) in enumerate(EXPOSURES.items()):
        cube, labels = folder / f"{name}.tif", folder / f"{name}.png"
        plastic = trials.fly(cube, Condition((25, 35), exposure), (5, number))
        is_plastic = plastic.cover(0, ROWS, COLUMNS).sum(axis=0) >= 0.5
        imsave(labels, np.where(is_plastic[..., None], RED, GREEN).astype("uint8"))
        yield cube, labels


def main(out, spectra=None):
    flights, folder = list(fly(out / "flights", spectra)), out / "crossval"
    for networks, preprocessing in (
        (NETWORKS, "none"),
        (("mlpnet", "attention-resunet"), PREPROCESSINGS),
        (("plasticnet", "plasticnet-xl"), "spectral-norm"),
    ):
        engine.crossval(
            folder, flights=flights, networks=networks, preprocessing=preprocessing, **SMALL
        )

    def rows(name):
        with (folder / name).open(encoding="utf-8-sig", newline="") as file:
            return [row for row in csv.DictReader(file) if row["class"] == "plastic"]

    print("| Network | Pre-processing | Dice | Usual flights | Overexposed | Dark | Weights |")
    print("| --- " * 7 + "|")
    for method in rows("by_method.csv"):
        names = method["network"], method["preprocessing"]
        own = (
            row for row in rows("by_flight.csv") if (row["network"], row["preprocessing"]) == names
        )
        dice = {row["flight"]: float(row["dice"]) for row in own}
        usual = np.mean([dice[name] for name, exposure in EXPOSURES.items() if exposure == 1])
        mean, spread = float(method["dice"]), float(method["dice_sd"])
        print(
            f"| `{names[0]}` | `{names[1]}` | {mean:.2f} ± {spread:.2f}"
            f" | {usual:.2f} | {dice['overexposed']:.2f} | {dice['dark']:.2f}"
            f" | {float(method['weights']):,.0f} |"
        )


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
