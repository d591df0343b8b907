"""Materials rebuilt from a few fitted absorption bands, for scenes that need no measured data.

`python -m plastic_mapper.engine.training.band_table FOLDER` fits the table again.
"""

import csv
import sys
from functools import cache
from pathlib import Path

import numpy as np
from scipy.optimize import least_squares

from plastic_mapper.engine.arrays import Floats
from plastic_mapper.engine.training import measured
from plastic_mapper.engine.training.specimens import GRID_NM, PLASTIC, Optics, Specimen
from plastic_mapper.terms import POLYMERS

TABLE = Path(__file__).with_name("absorption_bands.csv")
GROUNDS = ("sand", "soil", "rock", "vegetation", "dry_vegetation", "wood", "paper")
_BANDS_EACH = 10
_FLAT = (1300.0, np.inf)


def reflectance(material: str) -> Floats:
    return np.exp(-_absorbances()[material])


def optics() -> Optics:
    return Optics(_absorbances()["air"].clip(min=0), _absorbances()["water"].clip(min=0))


def specimens() -> list[Specimen]:
    plastics = [Specimen(name, PLASTIC, reflectance(name), name) for name in POLYMERS]
    return plastics + [Specimen(name, name, reflectance(name)) for name in GROUNDS]


@cache
def _absorbances() -> dict[str, Floats]:
    bands: dict[str, list[list[float]]] = {}
    with TABLE.open(encoding="utf-8", newline="") as file:
        for material, *numbers in list(csv.reader(file))[1:]:
            bands.setdefault(material, []).append([float(number) for number in numbers])
    return {material: _sum_of(np.array(rows)) for material, rows in bands.items()}


def _sum_of(bands: Floats) -> Floats:
    centre, width, depth = bands.T[..., None]
    return (depth * np.exp(-0.5 * ((GRID_NM - centre) / width) ** 2)).sum(axis=0)


def _fit(absorbance: Floats) -> Floats:
    """A flat level, then Gaussian bands added one by one where the fit is worst."""
    weight = 1 / (0.3 + absorbance)

    def unpack(free: Floats) -> Floats:
        return np.concatenate([_FLAT, free]).reshape(-1, 3)

    def misfit(free: Floats) -> Floats:
        return (absorbance - _sum_of(unpack(free))) * weight

    free = np.array([absorbance.min()])
    for count in range(1, _BANDS_EACH + 1):
        worst = misfit(free).argmax()
        start = [*free, GRID_NM[worst], 20, misfit(free)[worst] / weight[worst]]
        bounds = [-1, *[800, 6, 0] * count], [9, *[1850, 400, 99] * count]
        free = least_squares(misfit, start, bounds=bounds, x_scale="jac", max_nfev=200).x
    return unpack(free)


def fit_table(folder: Path) -> None:
    library = measured.read_specimens(folder, list(measured.TRAINING_LIBRARIES))
    library += measured.read_clear_sheets(folder)
    light = measured.read_optics(folder)
    absorbances = {"air": light.air, "water": light.water}
    for name in (*POLYMERS, *GROUNDS):
        own = [each.reflectance for each in library if name in (each.polymer, each.group)]
        absorbances[name] = -np.log(np.mean(own, axis=0))
    with TABLE.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["material", "centre_nm", "sigma_nm", "depth"])
        for name, absorbance in absorbances.items():
            for centre, width, depth in sorted(_fit(absorbance).tolist()):
                writer.writerow([name, f"{centre:.0f}", f"{width:.1f}", f"{depth:.3f}"])


if __name__ == "__main__":
    fit_table(Path(sys.argv[1]))
