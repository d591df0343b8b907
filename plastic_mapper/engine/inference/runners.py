"""A model's two networks, each joined to the preparation of one cube's stored values."""

from copy import deepcopy
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from plastic_mapper.engine.arrays import Floats, Mask
from plastic_mapper.engine.inference.devices import fast_precision, own_stream
from plastic_mapper.engine.networks.layers import trimmed
from plastic_mapper.engine.networks.model import Model
from plastic_mapper.engine.networks.outputs import plastic_probability
from plastic_mapper.engine.networks.preprocessing import input_scale
from plastic_mapper.engine.networks.screen import CELL, Screen
from plastic_mapper.engine.stored import Stored

# So many spectra stay in a CPU's cache from their stored values on.
_PREPARED_AT_ONCE = 8000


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
        # Brightness is one more band.
        weights, self._offsets = (
            torch.tensor(np.r_[each, [shares @ each]], dtype=torch.float32, device=device)
            for each in (preparation.weights, preparation.offsets[:, None])
        )
        # A band is made of its few neighbours, and a CPU is ten times faster without the zeros.
        self._weights = weights.to_sparse() if weights.is_cpu else weights
        scale = input_scale(model.card.preprocessing, preparation.ground, preparation.dark)
        self._scale = [weights.new_tensor(each) for each in scale or ()]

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
        ratios = self._offsets.new_empty(missing.numel(), len(self._offsets) - 1)
        brightness = self._offsets.new_empty(missing.numel())
        step = _PREPARED_AT_ONCE if values.is_cpu else len(ratios)
        for first in range(0, len(ratios), step):
            some = slice(first, first + step)
            planes = torch.addmm(self._offsets, self._weights, spectra[:, some].float())
            _copy(planes[:-1].T, ratios[some])
            brightness[some] = planes[-1]
        ratios.index_fill_(0, missing.flatten().nonzero()[:, 0], 1)
        return ratios.unflatten(0, missing.shape), brightness.view_as(missing).masked_fill_(
            missing, 1
        )


def _copy(source: Tensor, target: Tensor) -> None:
    if target.is_cpu:
        target.numpy()[:] = source.numpy()  # numpy transposes twice as fast
    else:
        target.copy_(source)


class Screener:
    """The screen, with the preparation folded into its first step."""

    def __init__(self, screen: Screen, preparation: Preparation) -> None:
        self._screen = screen
        shares = torch.tensor(preparation.ground / preparation.ground.sum())
        projection = screen.projection(shares).detach().double().numpy()
        # The offsets are the weights of one more band, of ones.
        folded = np.c_[preparation.weights, preparation.offsets - 1]
        self._weights = (projection @ folded).astype(np.float32)

    def run(self, stored: Stored, missing: Mask, brightness: Floats) -> Tensor:
        """Each cell's log odds of doubt. It fills in each pixel's `brightness` on the way."""
        columns, looks = stored.shape[1], []
        scratch = np.ones((_PREPARED_AT_ONCE // columns + 1, len(stored) + 1, columns), np.float32)
        for rows in stored.strips(CELL):
            projected = self._projected(stored, rows, scratch)
            if missing[rows].any():
                np.copyto(projected, 0, where=missing[rows])
            np.add(projected[0], 1, out=brightness[rows])
            looks.append(self._screen.look_closely(torch.from_numpy(projected[None])))
        clues, small = (torch.cat(each, dim=2) for each in zip(*looks, strict=True))
        looks.clear()
        return self._screen.doubt(clues, small)[0]

    @np.errstate(invalid="ignore", over="ignore")  # missing pixels may hold any value, or none
    def _projected(self, stored: Stored, rows: slice, scratch: Floats) -> Floats:
        """In numpy, which converts and multiplies so thin a matrix faster than torch does."""
        planes = np.empty((len(self._weights), rows.stop - rows.start, stored.shape[1]), np.float32)
        for top in range(0, planes.shape[1], len(scratch)):
            out = planes[:, top : top + len(scratch)].swapaxes(0, 1)
            values, first = scratch[: len(out)], rows.start + top
            stored.copy(slice(first, first + len(out)), slice(None), values[:, :-1].swapaxes(0, 1))
            np.matmul(self._weights, values, out=out)
        return planes
