"""From patches to what a network takes and should give."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from plastic_mapper.engine.arrays import Array
from plastic_mapper.engine.learning.flights import Patch
from plastic_mapper.engine.learning.labels import GROUND, OTHER_PLASTIC, UNASSIGNED
from plastic_mapper.engine.networks.preprocessing import input_scale
from plastic_mapper.engine.training.chance import log_uniform, smooth_curves, uniform
from plastic_mapper.terms import POLYMER_LABELS

IGNORED = -100


def polymers_in(patches: Sequence[Patch]) -> list[str]:
    counts = np.sum([patch.counts for patch in patches], axis=0)
    return [POLYMER_LABELS[code - 1] for code in np.flatnonzero(counts) if code != GROUND]


def class_of_label(polymers: Sequence[str]) -> Array:
    """A table: 0 for the ground, then the polymers, or 1 for all plastic if there are none."""
    table = np.full(UNASSIGNED + 1, IGNORED)
    table[GROUND] = 0
    for code, name in enumerate(POLYMER_LABELS[:OTHER_PLASTIC], 1):
        if not polymers or name in polymers:
            table[code] = polymers.index(name) + 1 if polymers else 1
    return table


def batch_of(patches: Sequence[Patch], preprocessing: str, *, vary: bool) -> tuple[Tensor, Tensor]:
    """Spectra (patches, rows, columns, bands) and labels."""
    all_spectra, all_labels = [], []
    for patch in patches:
        spectra, labels = map(torch.from_numpy, patch.read())
        if vary:
            spectra, labels = varied(spectra, labels)
        calibration = patch.calibration
        if scale := input_scale(preprocessing, calibration.ground, calibration.radiometry.dark):
            spectra = spectra * torch.tensor(scale[0]).float() + torch.tensor(scale[1]).float()
        all_spectra.append(spectra)
        all_labels.append(labels)
    return torch.stack(all_spectra), torch.stack(all_labels).long()


def varied(ratios: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
    """As another flight might show it: from any side, in other light, with more noise."""
    turns, is_mirrored = int(torch.randint(4, ())), bool(torch.randint(2, ()))
    ratios, labels = (
        (each.flip(0) if is_mirrored else each).rot90(turns) for each in (ratios, labels)
    )
    tint = (0.05 * smooth_curves(1, ratios.shape[-1], 4)[0]).exp()
    noise = uniform(0, 1, 1) ** 2 * 0.04 * torch.randn(ratios.shape)
    return ratios * (log_uniform(0.6, 1.6, 1) * tint) + noise, labels
