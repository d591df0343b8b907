"""Test flights: beaches of specimens just as they were measured, under set conditions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from plastic_mapper.engine.arrays import Floats
from plastic_mapper.engine.networks.card import PAPER_WAVELENGTHS
from plastic_mapper.engine.training import band_table, measured
from plastic_mapper.engine.training.materials import band_depth
from plastic_mapper.engine.training.recording import WAVELENGTHS, Camera, write_cube
from plastic_mapper.engine.training.shore import GROUNDS, Litter, Shore, dump, reflectances, strew
from plastic_mapper.engine.training.specimens import Optics, Specimen
from plastic_mapper.terms import POLYMERS

ROWS, COLUMNS = 154, 220
_ITEMS = 20
MIN_BAND_DEPTH = 0.05
"""Plastic with fainter bands, such as thin clear film, is a blind spot, and is left out."""

# The groups of specimens that can play each part of a beach.
_CAST = {
    "sand": ("sand", "soil"),
    "paving": ("concrete", "asphalt", "rock"),
    "dry_vegetation": ("dry_vegetation",),
    "vegetation": ("vegetation",),
    "wood": ("wood", "dry_vegetation"),
    "rock": ("rock", "concrete", "metal", "glass"),
    "paper": ("paper", "textile_natural", "wood", "mineral"),
}


@dataclass(frozen=True)
class Condition:
    ground_counts: tuple[float, float] | None = None
    """The range of the ground's mean counts above the dark offset; None for reflectance."""
    exposure: float = 1.0
    across: float | None = None
    """Every item is a square so many pixels across; None for mixed shapes of 4 to 18."""
    is_dump: bool = False
    ground: str = "sand"


CONDITIONS = {
    "reflectance": Condition(),
    "counts": Condition((40, 70)),
    "dim": Condition((10, 40)),
    "darker": Condition((10, 40), exposure=0.4),
    "brighter": Condition((10, 40), exposure=2.6),
    "paving": Condition((40, 70), ground="paving"),
    "dump": Condition((40, 70), is_dump=True),
    **{f"{size}px": Condition((40, 70), across=size) for size in (2, 3, 4)},
}


class Trials:
    def __init__(self, specimens: Sequence[Specimen], optics: Optics) -> None:
        self._optics = optics
        self._cast: dict[str, list[list[Specimen]]] = {
            polymer: [
                [s for s in specimens if s.polymer == polymer and band_depth(s) >= MIN_BAND_DEPTH]
            ]
            for polymer in POLYMERS
        }
        for part, groups in _CAST.items():
            members = ([each for each in specimens if each.group == group] for group in groups)
            self._cast[part] = list(filter(None, members))

    @classmethod
    def of_unseen(cls, folder: Path | None) -> "Trials":
        """Of the folder's held-out specimens; without one, of the built-in table of bands."""
        if folder is None:
            return cls(band_table.specimens(), band_table.optics())
        never_trained_on = measured.read_specimens(folder, measured.TEST_LIBRARIES)
        return cls(measured.read_split(folder)[1] + never_trained_on, measured.read_optics(folder))

    def fly(self, path: Path, condition: Condition, seed: Sequence[int]) -> Litter:
        """Writes a cube and returns its plastic. One seed gives one beach in every condition."""
        generator = np.random.default_rng(seed)
        spectra = reflectances(
            lambda part: self._pick(condition.ground if part == "sand" else part, generator),
            self._optics,
        )
        camera = Camera(
            counts=condition.ground_counts is not None,
            air_mass=generator.uniform(0.6, 1.4),
            fwhm_nm=generator.uniform(8, 18),
            shift_nm=generator.uniform(-3, 3),
        )
        place_in_range = generator.random()
        if condition.ground_counts:
            wanted = np.interp(place_in_range, [0, 1], condition.ground_counts) * condition.exposure
            seen = camera.sees(spectra, self._optics)[np.isin(WAVELENGTHS, PAPER_WAVELENGTHS)]
            level = seen[:, GROUNDS.index("sand") : len(GROUNDS)].mean(axis=0) @ (0.7, 0.1, 0.2)
            camera = replace(camera, exposure=camera.exposure * wanted / level)
        shore = Shore(ROWS, COLUMNS, generator)
        if condition.is_dump:
            litter = dump(shore, 0.8, generator)
        else:
            litter = strew(shore, _ITEMS, generator, condition.across)
        write_cube(
            path, shore, litter, camera.sees(spectra, self._optics), camera.counts, generator
        )
        return litter.plastic()

    def _pick(self, part: str, generator: np.random.Generator) -> Floats:
        """A group, a specimen of it, and one of its measurements, each with even odds."""
        group = self._cast[part][generator.integers(len(self._cast[part]))]
        name = generator.choice(sorted({each.name for each in group}))
        measurements = [each for each in group if each.name == name]
        return measurements[generator.integers(len(measurements))].reflectance
