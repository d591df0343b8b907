"""A model's two networks, each joined to the preparation of one cube's stored values."""

from copy import deepcopy
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from plastic_mapper.engine.arrays import Array, Floats, Mask
from plastic_mapper.engine.inference.devices import fast_precision, own_stream
from plastic_mapper.engine.inference.tiling import rounded_up
from plastic_mapper.engine.networks.layers import trimmed
from plastic_mapper.engine.networks.model import Model
from plastic_mapper.engine.networks.outputs import plastic_probability
from plastic_mapper.engine.networks.preprocessing import input_scale
from plastic_mapper.engine.networks.screen import CELL, Screen

# So many spectra stay in a CPU's cache from their stored values on.
_PREPARED_AT_ONCE = 2000
_SCREENED_AT_ONCE = 16000
# In the screen's log odds. Any higher, and the faintest and smallest items would be lost.
_DOUBT_FROM = -1.5


@dataclass(frozen=True)
class Preparation:
    """Resampling, dark offset and division by the ground, as `weights @ stored + offsets`."""

    weights: Floats
    offsets: Floats
    ground: Floats
    dark: Floats


class Runner:
    """The network, on one device."""

    def __init__(self, model: Model, preparation: Preparation, device: torch.device) -> None:
        self.device = device
        self._network = deepcopy(model.network)
        self._network.fuse()
        self._network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        shares = preparation.ground / preparation.ground.sum()
        self._weights, self._offsets, self._shares = (
            torch.tensor(each, dtype=torch.float32, device=device)
            for each in (preparation.weights.T.copy(), preparation.offsets, shares)
        )
        scale = input_scale(model.card.preprocessing, preparation.ground, preparation.dark)
        self._scale = [self._weights.new_tensor(each) for each in scale or ()]

    def run(self, values: Tensor, missing: Tensor, margin: int, exact: bool) -> Floats:
        """(rows, columns, 2 + outputs) within the margin: brightness, probability and logits."""
        with own_stream(self.device):
            ratios, brightness = self._prepared(
                *(each.to(self.device, non_blocking=True) for each in (values, missing))
            )
            if self._scale:
                ratios.mul_(self._scale[0]).add_(self._scale[1])
            with fast_precision(self.device, enabled=not exact):
                logits = self._network(ratios[None], margin)[0].float()
            summary = torch.stack([trimmed(brightness, margin), plastic_probability(logits)], dim=2)
            return torch.cat([summary, logits], dim=2).cpu().numpy()

    def _prepared(self, values: Tensor, missing: Tensor) -> tuple[Tensor, Tensor]:
        spectra = values.flatten(1)
        ratios = self._weights.new_empty(missing.numel(), len(self._offsets))
        step = _PREPARED_AT_ONCE if values.is_cpu else len(ratios)
        for stored, out in zip(spectra.split(step, dim=1), ratios.split(step), strict=True):
            torch.addmm(self._offsets, stored.float().T, self._weights, out=out)
        ratios.index_fill_(0, missing.flatten().nonzero()[:, 0], 1)
        return ratios.unflatten(0, missing.shape), (ratios @ self._shares).view(missing.shape)


class Screener:
    """The screen, with the preparation folded into its first step."""

    def __init__(self, screen: Screen, preparation: Preparation) -> None:
        self._screen = screen
        shares = torch.tensor(preparation.ground / preparation.ground.sum())
        projection = screen.projection(shares).detach().double().numpy()
        self._weights, self._offsets = (
            torch.tensor(projection @ each, dtype=torch.float32)
            for each in (preparation.weights, preparation.offsets[:, None] - 1)
        )

    def run(self, stored: Array, missing: Mask, brightness: Floats) -> Mask:
        """The cells that are in doubt. It fills in each pixel's `brightness` on the way."""
        rows, columns = missing.shape
        step = rounded_up(_SCREENED_AT_ONCE // columns + 1, CELL)
        scratch = np.empty((len(stored), step, columns), np.float32)
        looks = []
        for part in (slice(top, top + step) for top in range(0, rows, step)):
            values = scratch[:, : len(missing[part])]
            np.copyto(values, stored[:, part])
            projected = (self._weights @ torch.from_numpy(values).flatten(1)).add_(self._offsets)
            projected = projected.view(1, -1, *missing[part].shape)
            if missing[part].any():
                projected.masked_fill_(torch.from_numpy(missing[part]), 0)
            np.add(projected[0, 0].numpy(), 1, out=brightness[part])
            looks.append(self._screen.look_closely(projected))
        doubt = self._screen.doubt(*(torch.cat(each, dim=2) for each in zip(*looks, strict=True)))
        # Written so that a NaN counts as doubt.
        return ~(doubt[0] < _DOUBT_FROM).numpy()
