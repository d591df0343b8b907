"""A model's two networks, each joined to the preparation of one cube's stored values."""

from copy import deepcopy
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from plastic_mapper.engine.arrays import Array, Floats, Mask
from plastic_mapper.engine.inference.devices import fast_precision, own_stream
from plastic_mapper.engine.inference.tiling import rounded_up
from plastic_mapper.engine.networks.model import Model
from plastic_mapper.engine.networks.outputs import plastic_probability
from plastic_mapper.engine.networks.screen import CELL, Screen

# So many spectra stay in a CPU's cache from the stored values to their projection.
_CACHED_PIXELS = 8192
# In the screen's log odds. Any higher, and the faintest and smallest items would be lost.
_DOUBT_FROM = -1.5


@dataclass(frozen=True)
class Preparation:
    """Resampling, dark offset and division by the ground, as `weights @ stored + offsets`."""

    weights: Floats
    offsets: Floats
    ground: Floats
    typical: Floats
    """Any stored spectrum of the scene. Differences from it lose little in half precision."""


class Runner:
    """The U-Net, on one device."""

    def __init__(self, model: Model, preparation: Preparation, device: torch.device) -> None:
        self.device = device
        self._network = deepcopy(model.network)
        self._network.fuse()
        self._network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        shares = preparation.ground / preparation.ground.sum()
        # The last column gives the brightness.
        columns = np.c_[np.eye(len(shares)), shares]
        self._weights, self._offsets = (
            torch.tensor(each @ columns, dtype=torch.float32, device=device)
            for each in (preparation.weights.T, preparation.offsets)
        )

    def run(self, values: Tensor, missing: Tensor, exact: bool) -> Floats:
        """(rows, columns, 2 + outputs): brightness, probability and logits."""
        with own_stream(self.device):
            ratios, brightness = self._prepared(
                *(each.to(self.device, non_blocking=True) for each in (values, missing))
            )
            with fast_precision(self.device, enabled=not exact):
                logits = self._network(ratios[None])[0].float()
            summary = torch.stack([brightness, plastic_probability(logits)], dim=2)
            return torch.cat([summary, logits], dim=2).cpu().numpy()

    def _prepared(self, values: Tensor, missing: Tensor) -> tuple[Tensor, Tensor]:
        spectra, gaps = values.flatten(1).T, missing.view(-1, 1)
        ratios = self._weights.new_empty(len(spectra), len(self._offsets) - 1)
        brightness = self._weights.new_empty(len(spectra))
        step = _CACHED_PIXELS // 4 if values.is_cpu else len(spectra)
        for part in (slice(start, start + step) for start in range(0, len(spectra), step)):
            both = (spectra[part].float() @ self._weights).add_(self._offsets)
            both.masked_fill_(gaps[part], 1)
            ratios[part], brightness[part] = both[:, :-1], both[:, -1]
        return ratios.unflatten(0, missing.shape), brightness.view(missing.shape)


class Screener:
    """The screen, with the preparation folded into its first step."""

    def __init__(self, screen: Screen, preparation: Preparation) -> None:
        self._screen = deepcopy(screen).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        shares = torch.tensor(preparation.ground / preparation.ground.sum())
        projection = screen.projection(shares).detach().double().numpy()
        typical_ratios = preparation.weights @ preparation.typical + preparation.offsets
        self._typical = torch.tensor(preparation.typical, dtype=torch.float32)[:, None, None]
        self._weights, self._offsets = (
            torch.tensor(projection @ each, dtype=torch.float32)
            for each in (preparation.weights, typical_ratios - 1)
        )

    def run(self, stored: Array, missing: Mask, brightness: Floats) -> Mask:
        """The cells that are in doubt. It fills in each pixel's `brightness` on the way."""
        rows, columns = missing.shape
        step = max(_CACHED_PIXELS // columns, 1)
        band = rounded_up(4 * step, CELL)
        scratch = np.empty((len(stored), step, columns), np.float32)
        looks = []
        with fast_precision(torch.device("cpu")):
            for part in (slice(top, top + band) for top in range(0, rows, band)):
                pieces = np.split(stored[:, part], range(step, len(missing[part]), step), axis=1)
                projected = torch.cat([self._project(each, scratch) for each in pieces])
                projected = projected.view(*missing[part].shape, -1)
                if missing[part].any():
                    projected[torch.from_numpy(missing[part])] = 0
                np.add(projected[..., 0].float().numpy(), 1, out=brightness[part])
                looks.append(self._screen.look_closely(projected[None]))
            doubt = self._screen.doubt(
                *(torch.cat(each, dim=2) for each in zip(*looks, strict=True))
            )
        # Written so that a NaN counts as doubt.
        return ~(doubt[0] < _DOUBT_FROM).numpy()

    def _project(self, stored: Array, scratch: Floats) -> Tensor:
        values = scratch[:, : stored.shape[1]]
        np.copyto(values, stored)
        differences = torch.from_numpy(values).sub_(self._typical).flatten(1)
        return functional.linear(differences.T, self._weights, self._offsets)
