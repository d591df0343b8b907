"""Endless variations on a library's specimens: thick and thin, tinted, wet and dirty."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from scipy.spatial import ConvexHull
from torch import Tensor

from plastic_mapper.engine.arrays import Floats
from plastic_mapper.engine.training.chance import log_uniform, smooth_curves, sometimes, uniform
from plastic_mapper.engine.training.specimens import GRID_NM, PLASTIC, Optics, Specimen
from plastic_mapper.terms import POLYMERS

GRID = torch.tensor(GRID_NM, dtype=torch.float32)
UNNAMED = -1

# How often each kind of ground is drawn. Cellulose absorbs near 1200 nm, as plastic does, so it
# gets more than its natural share. Paints, roofing and oil may hold polymer and are left out.
GROUND_SHARES = {
    "vegetation": 20,
    "dry_vegetation": 16,
    "soil": 13,
    "sand": 10,
    "wood": 9,
    "rock": 8,
    "mineral": 5,
    "concrete": 4,
    "asphalt": 4,
    "water": 3,
    "metal": 2,
    "paper": 2,
    "textile_natural": 2,
    "glass": 1,
}
_UNNAMED_SHARE = 0.25
_MIN_MEASURED_DEPTH = 0.025
_HYDROXYL = torch.exp(-0.5 * ((GRID - 1480) / 70) ** 2)
_DIAGNOSTIC = ((GRID >= 1120) & (GRID <= 1240)) | ((GRID >= 1640) & (GRID <= 1680))


@dataclass(frozen=True)
class Plastics:
    reflectance: Tensor
    without_bands: Tensor
    """The same pieces if their polymer absorbed nothing: what a detector must tell them from."""
    polymer: Tensor


class Materials:
    def __init__(self, specimens: Sequence[Specimen], optics: Optics) -> None:
        self._water = _tensor(optics.water)
        grounds = [each for each in specimens if each.group in GROUND_SHARES]
        group_sizes = Counter(each.group for each in grounds)
        self._grounds = _tensor([each.reflectance for each in grounds])
        self._ground_odds = _tensor(
            [GROUND_SHARES[each.group] / group_sizes[each.group] for each in grounds]
        )

        plastics = [each for each in specimens if each.group == PLASTIC]
        plastics = [each for each in plastics if band_depth(each) >= _MIN_MEASURED_DEPTH]
        self._absorbance = _tensor([_absorbance(each.reflectance) for each in plastics])
        self._polymer = torch.tensor(
            [POLYMERS.index(each.polymer) if each.polymer else UNNAMED for each in plastics]
        )
        self._plastic_odds = _equal_odds_per_polymer_and_piece(plastics)

    def grounds(self, count: int) -> Tensor:
        """Reflectances (count, grid) that hold no plastic."""
        first, second = self._grounds[_draw(self._ground_odds, 2 * count)].chunk(2)
        mixed = first.lerp(second, uniform(0, 0.5, count, 1) * sometimes(0.5, count, 1))
        level = mixed.mean(dim=1, keepdim=True)
        shape = (mixed / level).log() * log_uniform(0.7, 1.5, count, 1)
        tint = _tint(count) * uniform(0, 0.6, count, 1)
        level = level * log_uniform(0.6, 1.6, count, 1)
        return level * (shape + tint - self._wetness(count)).exp()

    def plastics(self, beneath: Tensor) -> Plastics:
        """One piece of plastic for each ground reflectance in `beneath` (count, grid)."""
        count = len(beneath)
        chosen = _draw(self._plastic_odds, count)
        transmitted = (-self._bands_like(chosen)).exp()

        slope = uniform(-0.5, 0.1, count, 1) * ((GRID - 1100) / 500).clamp(min=0)
        opaque = log_uniform(0.08, 0.9, count, 1) * (_tint(count) + slope).exp()
        film = sometimes(0.3, count, 1) * uniform(0.3, 1, count, 1)
        # Sunlight oxidises the surface, whose hydroxyl groups absorb from 1400 to 1600 nm.
        weathering = uniform(0, 0.25, count, 1) * sometimes(0.25, count, 1) * _HYDROXYL
        body = opaque.lerp(beneath, film) * (-self._wetness(count) - weathering).exp()
        # Dirt, and the gaps in a net, show ground that the polymer has not filtered.
        gaps = sometimes(0.4, count, 1) * uniform(0, 0.6, count, 1)
        return Plastics(
            (body * transmitted).lerp(beneath, gaps),
            body.lerp(beneath, gaps),
            self._polymer[chosen],
        )

    def _bands_like(self, chosen: Tensor) -> Tensor:
        count = len(chosen)
        same_polymer = self._polymer[chosen, None] == self._polymer
        partner = torch.multinomial(same_polymer * self._plastic_odds, 1)[:, 0]
        blend = uniform(0, 0.5, count, 1) * sometimes(0.5, count, 1)
        bands = self._absorbance[chosen].lerp(self._absorbance[partner], blend)
        bands += self._plasticiser(chosen) * bands[:, _DIAGNOSTIC].amax(dim=1, keepdim=True)
        measured_depth = bands[:, _DIAGNOSTIC].amax(dim=1, keepdim=True)
        # Scattering evens out strong and weak bands; a clear path does not.
        bands = (bands + 0.02) ** uniform(0.55, 1.2, count, 1)
        bands -= bands.amin(dim=1, keepdim=True)
        bands *= (0.25 * smooth_curves(count, len(GRID), 5)).exp()
        # Deepening a faint specimen much would deepen its noise too.
        depth = log_uniform(0.09, 1.4, count, 1).minimum(5 * measured_depth)
        return bands * depth / bands[:, _DIAGNOSTIC].amax(dim=1, keepdim=True)

    def _plasticiser(self, chosen: Tensor) -> Tensor:
        """Soft PVC is up to half phthalate, whose aromatic ring absorbs much as that of PS does."""
        count = len(chosen)
        ring = self._absorbance[self._polymer == POLYMERS.index("PS")].mean(dim=0)
        is_soft = (self._polymer[chosen, None] == POLYMERS.index("PVC")) & sometimes(0.5, count, 1)
        return ring / ring[_DIAGNOSTIC].max() * uniform(0, 0.9, count, 1) * is_soft

    def _wetness(self, count: int) -> Tensor:
        return self._water * log_uniform(0.001, 0.06, count, 1) * sometimes(0.25, count, 1)


def band_depth(specimen: Specimen) -> float:
    """The log depth of its deepest absorption where the model looks for the polymers."""
    return float(_absorbance(specimen.reflectance)[_DIAGNOSTIC.numpy()].max())


def _tint(count: int) -> Tensor:
    """Log reflectance of colour: broad curves, and at times a pigment's own band."""
    broad = smooth_curves(count, len(GRID), 4) * log_uniform(0.02, 0.3, count, 1)
    ripple = smooth_curves(count, len(GRID), 12) * log_uniform(0.002, 0.03, count, 1)
    centre = torch.where(
        sometimes(0.6, count, 1), uniform(900, 1095, count, 1), uniform(1270, 1590, count, 1)
    )
    pigment = torch.exp(-0.5 * ((GRID - centre) / log_uniform(12, 70, count, 1)) ** 2)
    return broad + ripple - pigment * uniform(0, 0.45, count, 1) * sometimes(0.15, count, 1)


def _absorbance(reflectance: Floats) -> Floats:
    """Log depth below the continuum, which is held level past the last shoulder at 1600 nm."""
    shoulders = GRID_NM <= 1600
    x, y = GRID_NM[shoulders], np.log(reflectance[shoulders])
    floor = [(x[0], y.min() - 1), (x[-1], y.min() - 1)]
    corners = ConvexHull([*zip(x, y, strict=True), *floor]).vertices
    top = np.sort(corners[corners < len(x)])
    return (np.interp(GRID_NM, x[top], y[top]) - np.log(reflectance)).clip(min=0)


def _equal_odds_per_polymer_and_piece(plastics: Sequence[Specimen]) -> Tensor:
    repeats = Counter((each.polymer, each.name) for each in plastics)
    pieces = Counter(polymer for polymer, _ in repeats)
    odds = [
        (1 if each.polymer else _UNNAMED_SHARE)
        / (pieces[each.polymer] * repeats[each.polymer, each.name])
        for each in plastics
    ]
    return _tensor(odds)


def _draw(odds: Tensor, count: int) -> Tensor:
    return torch.multinomial(odds, count, replacement=True)


def _tensor(values: object) -> Tensor:
    return torch.tensor(np.array(values), dtype=torch.float32)
