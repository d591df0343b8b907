"""Reads the folder of measured spectra that docs/training.md describes."""

import csv
import gzip
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from plastic_mapper.engine.arrays import Floats
from plastic_mapper.engine.errors import InputError
from plastic_mapper.engine.training.specimens import GRID_NM, PLASTIC, Optics, Specimen
from plastic_mapper.terms import POLYMERS

TRAINING_LIBRARIES = {
    "usgs_splib07": "Kokaly et al. 2017, USGS Spectral Library 7, doi:10.3133/ds1035",
    "knaeps2021": "Knaeps et al. 2021, doi:10.4121/12896312.v2",
    "nist_polyolefins": "Sutliff et al. 2023, doi:10.18434/mds2-3022; Li et al., mds2-3809",
    "earthlib": "earthlib 1.1.0 (ICRAF-ISRIC, UCSB and others)",
}
OPTICS_CREDIT = "ASTM G173-03; Segelstein 1981; Zhang et al. 2020"
TEST_LIBRARIES = ("slum", "klum")
_HELD_OUT_LIBRARY = "knaeps2021"

# Nylon's bands are too like those of vegetation, and black plastic shows none.
_UNUSABLE_PLASTICS = {"PA", "ABS"}
_MIN_PLASTIC_REFLECTANCE = 0.06
_MIN_LIKENESS = 0.95


def read_specimens(folder: Path, libraries: Sequence[str]) -> list[Specimen]:
    index = {row["id"]: row for row in _rows(folder / "index.csv")}
    specimens = []
    for library in libraries:
        for row in _rows(folder / f"{library}.csv.gz"):
            facts = index[row["id"]] | row
            if row["group"] == PLASTIC and not _shows_its_polymer(facts):
                continue
            points = [(float(nm), float(text)) for nm, text in row.items() if nm.isdigit() and text]
            reflectance = _on_grid(*np.transpose(points)).clip(min=1e-3)
            specimens.append(
                Specimen(facts["specimen"], row["group"], reflectance, _polymer(facts))
            )
    return specimens


def read_split(folder: Path) -> tuple[list[Specimen], list[Specimen]]:
    """The training libraries' specimens: those to train on, and those kept out for testing.

    One laboratory is kept out whole, and a quarter of the others' specimens, but for the only PS.
    """
    others = [name for name in TRAINING_LIBRARIES if name != _HELD_OUT_LIBRARY]
    kept: list[Specimen] = []
    held_out = read_specimens(folder, [_HELD_OUT_LIBRARY])
    for each in read_specimens(folder, others):
        is_held_out = zlib.crc32(each.name.encode()) % 4 == 0 and each.polymer != "PS"
        (held_out if is_held_out else kept).append(each)
    return kept, held_out


def read_clear_sheets(folder: Path) -> list[Specimen]:
    """Sheets computed from optical constants, for the polymers with few measured specimens."""
    rows = list(_rows(folder / "optics/polymer_nk_zhang2020.csv"))
    sheets = []
    for polymer in sorted({row["polymer"] for row in rows} & set(POLYMERS)):
        # The constants are noisy below 1100 nm.
        own = [r for r in rows if r["polymer"] == polymer and float(r["wavelength_nm"]) >= 1090]
        for path_cm in (0.1, 0.4):
            # The surface reflects a tenth of the light, however thick the sheet.
            reflectance = 0.1 + 0.6 * np.exp(-path_cm * _column(own, "absorption_per_cm"))
            sheets.append(Specimen(f"{polymer} {path_cm} cm", PLASTIC, reflectance, polymer))
    return sheets


def read_optics(folder: Path) -> Optics:
    sun = list(_rows(folder / "optics/astm_g173.csv"))
    water = list(_rows(folder / "optics/water_segelstein1981.csv"))
    transmitted = _column(sun, "global_tilt") / _column(sun, "extraterrestrial")
    return Optics(-np.log(transmitted.clip(1e-4, 1)), _column(water, "absorption_per_cm"))


def _shows_its_polymer(facts: dict[str, str]) -> bool:
    return (
        facts["state"] != "submerged"
        and facts["label_suspect"] != "1"
        and (facts["label_basis"], facts["looks_like"]) != ("inferred", "none")
        and facts["material"] not in _UNUSABLE_PLASTICS
        and float(facts["mean_1000_1680"]) >= _MIN_PLASTIC_REFLECTANCE
    )


def _polymer(facts: dict[str, str]) -> str | None:
    polymer = facts["material"]
    if polymer == "unknown" and float(facts["looks_like_r"] or 0) >= _MIN_LIKENESS:
        polymer = facts["looks_like"]
    return polymer if polymer in POLYMERS else None


def _rows(path: Path) -> Iterator[dict[str, str]]:
    if not path.is_file():
        raise InputError(path, "there is no such file", "Give the folder of measured spectra")
    opener = gzip.open if path.suffix == ".gz" else open
    with opener(path, "rt", encoding="utf-8", newline="") as file:
        yield from csv.DictReader(file)


def _column(rows: list[dict[str, str]], name: str) -> Floats:
    return _on_grid(*np.transpose([(float(r["wavelength_nm"]), float(r[name])) for r in rows]))


def _on_grid(wavelengths: Floats, values: Floats) -> Floats:
    return np.interp(GRID_NM[:, None] + np.arange(-2, 3), wavelengths, values).mean(axis=1)
