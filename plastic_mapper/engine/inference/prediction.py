"""Running a model over stored values, on any device."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from plastic_mapper.engine.arrays import Array, Floats, Mask
from plastic_mapper.engine.inference import patches
from plastic_mapper.engine.inference.devices import fast_precision, own_stream
from plastic_mapper.engine.inference.tiling import Box, rounded_up
from plastic_mapper.engine.networks.model import Model
from plastic_mapper.engine.networks.outputs import ON_PLASTIC, plastic_probability
from plastic_mapper.engine.networks.screen import CELL, Screen

# So many spectra stay in a CPU's cache from the stored values to their projection.
_CACHED_PIXELS = 8192
# The ground that a screened network is shown around a patch, in place of its whole reach.
_SHORT_MARGIN = 8
# In the screen's log odds.
_DOUBT_FROM = -1.0
# With more noise the network leans on all its reach, and finds items that the screen barely sees.
_QUIET = 0.02
_NOISY_DOUBT_FROM = -2.0
_CPU_SHEET_SIDE = 288
_GPU_SHEET_SIDE = 1280
_MIN_PATCH_SIDE = 64
MIN_SCREENED_THRESHOLD = 0.25
"""The screen lets through what the network gives this probability, and may drop what is lower."""


@dataclass(frozen=True)
class Preparation:
    """Resampling, dark offset and division by the ground, as `weights @ stored + offsets`."""

    weights: Floats
    offsets: Floats
    ground: Floats
    typical: Floats
    """Any stored spectrum of the scene. Differences from it lose little in half precision."""
    noise: float
    """Of one band of one pixel, as a share of the usual ground."""


@dataclass(frozen=True)
class Prediction:
    probability: Floats
    """(rows, columns): that the pixel is plastic."""
    logits: Floats
    """(rows, columns, outputs), to be read only where `probability` is above 0."""
    brightness: Floats
    """(rows, columns): 1 is the scene's usual ground."""


class _Runner:
    """A model and a cube's preparation on one device."""

    def __init__(
        self, model: Model, preparation: Preparation, device: torch.device, exact: bool
    ) -> None:
        self.device, self._exact = device, exact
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

    def run(self, values: Tensor, missing: Tensor) -> Floats:
        """(rows, columns, 2 + outputs): brightness, probability and logits."""
        with own_stream(self.device):
            ratios, brightness = self._prepared(
                *(each.to(self.device, non_blocking=True) for each in (values, missing))
            )
            with fast_precision(self.device, enabled=not self._exact):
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


class _Screener:
    """A screen with a cube's preparation folded into its first step."""

    def __init__(self, screen: Screen, preparation: Preparation) -> None:
        self._screen = deepcopy(screen).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._doubt_from = _DOUBT_FROM if preparation.noise < _QUIET else _NOISY_DOUBT_FROM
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
        return ~(doubt[0] < self._doubt_from).numpy()

    def _project(self, stored: Array, scratch: Floats) -> Tensor:
        values = scratch[:, : stored.shape[1]]
        np.copyto(values, stored)
        differences = torch.from_numpy(values).sub_(self._typical).flatten(1)
        return functional.linear(differences.T, self._weights, self._offsets)


class Predictor:
    """Several threads may share one.

    Unless it is `exact` it takes two short cuts: half precision where that is faster, and on a CPU
    the model's screen.
    """

    def __init__(
        self,
        model: Model,
        preparation: Preparation,
        device: torch.device,
        *,
        exact: bool = False,
        warn: Callable[[str], None] = lambda message: None,
    ) -> None:
        self._model, self._preparation, self._exact, self._warn = model, preparation, exact, warn
        network, self._screener = model.network, None
        self.grid = max(network.stride, CELL)
        self.margin = rounded_up(network.reach, self.grid)
        """How far around a pixel its surroundings are looked at."""
        if model.screen and device.type == "cpu" and not exact:
            self._screener = _Screener(model.screen, preparation)
            self.margin = _SHORT_MARGIN if preparation.noise < _QUIET else self.margin
        self._move_to(device)

    @torch.inference_mode()
    def predict(self, stored: Array, missing: Mask, wanted: Box) -> Prediction:
        """`stored` is (bands, rows, columns), and starts on the network's grid, as `wanted` does.

        Missing pixels, and all beyond `stored`, are shown to the network as the usual ground.
        """
        prediction = Prediction(
            np.zeros(missing.shape, np.float32),
            np.empty((*missing.shape, self._model.network.head.out_channels), np.float32),
            np.ones(missing.shape, np.float32),
        )
        boxes = [wanted]
        if self._screener:
            doubtful = self._screener.run(stored, missing, prediction.brightness)
            around = patches.boxes_around(doubtful, CELL, self.margin)
            boxes = [box.grown(0, wanted) for box in around if box.overlaps(wanted)]
        while True:
            runner, side = self._runner, self._sheet_side
            try:
                pieces = patches.cut_up(boxes, side - 2 * self.margin, self.grid)
                for sheet in patches.pack(pieces, self.margin, side, self.grid):
                    self._predict_sheet(runner, sheet, stored, missing, prediction)
                return prediction
            except torch.OutOfMemoryError:
                if runner.device.type == "cpu":
                    raise
                self._make_room(runner, side)

    def _predict_sheet(
        self, runner: _Runner, sheet: patches.Sheet, stored: Array, missing: Mask, into: Prediction
    ) -> None:
        whole, is_pinned = Box(0, 0, *missing.shape), runner.device.type == "cuda"
        dtype = torch.from_numpy(np.zeros(0, stored.dtype)).dtype
        values = torch.empty(len(stored), *sheet.box.shape, dtype=dtype, pin_memory=is_pinned)
        blank = torch.ones(sheet.box.shape, dtype=torch.bool, pin_memory=is_pinned)
        moves = [
            (patch, place.top + self.margin - patch.top, place.left + self.margin - patch.left)
            for patch, place in sheet.places
        ]
        for patch, down, right in moves:
            seen = patch.grown(self.margin, whole)
            source, target = seen.within(whole), seen.moved(down, right).within(sheet.box)
            values.numpy()[:, *target] = stored[:, *source]
            blank.numpy()[target] = missing[source]
        results = runner.run(values, blank)
        for patch, down, right in moves:
            result, target = (
                results[patch.moved(down, right).within(sheet.box)],
                patch.within(whole),
            )
            into.brightness[target], into.probability[target] = result[..., 0], result[..., 1]
            into.logits[target] = result[..., 2:]

    def _move_to(self, device: torch.device) -> None:
        side = _CPU_SHEET_SIDE if device.type == "cpu" else _GPU_SHEET_SIDE
        self._sheet_side = max(side, 2 * self.margin + _MIN_PATCH_SIDE)
        self._runner = _Runner(self._model, self._preparation, device, self._exact)

    def _make_room(self, failed: _Runner, side: int) -> None:
        """Smaller sheets, then the CPU. Another thread may have seen to it already."""
        if (failed, side) != (self._runner, self._sheet_side):
            return
        smaller = side // 2 // self.grid * self.grid
        if smaller >= 2 * self.margin + _MIN_PATCH_SIDE:
            self._sheet_side = smaller
        else:
            self._move_to(torch.device("cpu"))
            self._warn("The GPU ran out of memory, so the CPU does the rest, which takes longer.")


@torch.inference_mode()
def pixel_probability(model: Model, ratios: Floats) -> Floats:
    """Judges spectra (..., bands) one by one, each already divided by a reference."""
    logits = model.network.judge_pixels(torch.tensor(ratios, dtype=torch.float32))
    return logits[..., ON_PLASTIC].sigmoid().numpy()
