"""Running a model over stored values, on any device."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np
import torch
from torch import Tensor

from plastic_mapper.engine.arrays import Floats, Mask
from plastic_mapper.engine.inference import patches
from plastic_mapper.engine.inference.devices import worker_count
from plastic_mapper.engine.inference.runners import Preparation, Runner, Screener
from plastic_mapper.engine.inference.tiling import Box, rounded_up
from plastic_mapper.engine.networks.model import Model
from plastic_mapper.engine.networks.outputs import ON_PLASTIC, POLYMER
from plastic_mapper.engine.networks.screen import CELL
from plastic_mapper.engine.networks.stemmed import StemmedUNet
from plastic_mapper.engine.stored import Stored

MIN_SCREENED_THRESHOLD = 0.25
"""The screen lets through what the network gives this probability, and may drop what is lower."""

# The ground that a screened network is shown around a patch, in place of its whole reach.
# Less would swell outlines: by 0.4% of their area with 4.
_SHORT_MARGIN = 6
# In the screen's log odds. Any higher, and the faintest and smallest items would be lost.
_DOUBT_FROM = -1.5
_FAINT_FROM = -1.0
_OBVIOUS_FROM = 4.0
# Log odds below which a find leans on the far surroundings, and so gets a second look.
_SURE = 2.0
# One pixel more or less decides whether so small a find is an item, so it gets one too.
_SMALL_FIND_PIXELS = 10
_FEWEST_PIXELS = 3
# A tile is 272 rows high with its surround.
_CPU_PATCH_SIDE = 272
_GPU_PATCH_SIDE = 1088
_MIN_PATCH_SIDE = 64


@dataclass(frozen=True)
class Prediction:
    probability: Floats
    """(rows, columns): that the pixel is plastic."""
    logits: Floats
    """(rows, columns, outputs), to be read only where `probability` is above 0."""
    brightness: Floats
    """(rows, columns): 1 is the scene's usual ground."""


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
        self.grid = max(model.network.stride, CELL)
        self._reach = rounded_up(model.network.reach, self.grid)
        self._screener = None
        if model.screen and device.type == "cpu" and not exact:
            self._screener = Screener(model.screen, preparation)
        self.margin = _SHORT_MARGIN if self._screener else self._reach
        """How much a tile must have around it."""
        self.workers = worker_count(device, next(iter(model.card.widths), 0))
        self._move_to(device)

    @torch.inference_mode()
    def predict(self, stored: Stored, missing: Mask, wanted: Box) -> Prediction:
        """`stored` starts on the network's grid, as `wanted` does.

        Missing pixels, and all beyond `stored`, are shown to the network as the usual ground.
        """
        prediction = Prediction(
            np.zeros(missing.shape, np.float32),
            np.empty((*missing.shape, POLYMER.start + len(self._model.card.classes)), np.float32),
            np.ones(missing.shape, np.float32),
        )

        def around(cells: Mask, margin: int) -> list[Box]:
            boxes = patches.boxes_around(cells, CELL, margin)
            return [
                box.on_grid(self.grid).grown(0, wanted) for box in boxes if box.overlaps(wanted)
            ]

        work = _Work(stored, missing, prediction)
        if self._screener is None:
            self._run(work, [wanted], self.margin, self._exact)
            return prediction
        doubtful = _worth_a_look(self._screener.run(stored, missing, prediction.brightness))
        self._run(work, around(doubtful, self.margin), self.margin, exact=False)
        self._run(work, around(_close_calls(prediction), self._reach), self._reach, exact=True)
        return prediction

    def _run(self, work: "_Work", boxes: Sequence[Box], margin: int, exact: bool) -> None:
        while True:
            runner, side = self._runner, self._sheet_side
            try:
                pieces = patches.cut_up(boxes, side - 2 * margin, self.grid)
                for sheet in patches.pack(pieces, margin, side, self.grid):
                    work.run_sheet(runner, sheet, margin, exact)
                return
            except torch.OutOfMemoryError:
                if runner.device.type == "cpu":
                    raise
                self._make_room(runner, side)

    def _move_to(self, device: torch.device) -> None:
        side = _CPU_PATCH_SIDE if device.type == "cpu" else _GPU_PATCH_SIDE
        self._sheet_side = max(side + 2 * self.margin, 2 * self._reach + _MIN_PATCH_SIDE)
        self._runner = Runner(self._model, self._preparation, device)

    def _make_room(self, failed: Runner, side: int) -> None:
        """Smaller sheets, then the CPU. Another thread may have seen to it already."""
        if (failed, side) != (self._runner, self._sheet_side):
            return
        smaller = side // 2 // self.grid * self.grid
        if smaller >= 2 * self._reach + _MIN_PATCH_SIDE:
            self._sheet_side = smaller
        else:
            self._move_to(torch.device("cpu"))
            self._warn("The GPU ran out of memory, so the CPU does the rest, which takes longer.")


@dataclass(frozen=True)
class _Work:
    stored: Stored
    missing: Mask
    prediction: Prediction

    def run_sheet(self, runner: Runner, sheet: patches.Sheet, margin: int, exact: bool) -> None:
        """The cube's own integers go to the device, through pinned memory if it is a CUDA one."""
        whole, is_pinned = Box(0, 0, *self.missing.shape), runner.device.type == "cuda"
        # Apple's GPU takes few types, and shares its memory anyway.
        kind = np.float32 if runner.device.type == "mps" else self.stored.dtype
        dtype = torch.from_numpy(np.zeros(0, kind)).dtype
        values = torch.empty(len(self.stored), *sheet.box.shape, dtype=dtype, pin_memory=is_pinned)
        blank = torch.ones(sheet.box.shape, dtype=torch.bool, pin_memory=is_pinned)
        moves = [
            (patch, (place.top + margin - patch.top, place.left + margin - patch.left))
            for patch, place in sheet.places
        ]
        for patch, move in moves:
            seen = patch.grown(margin, whole)
            source, target = seen.within(whole), seen.moved(*move).within(sheet.box)
            self.stored.copy(*source, values.numpy()[:, *target])
            blank.numpy()[target] = self.missing[source]
        results, into = runner.run(values, blank, margin, exact), self.prediction
        inner = sheet.box.grown(-margin, sheet.box)
        for patch, move in moves:
            result, target = results[patch.moved(*move).within(inner)], patch.within(whole)
            into.brightness[target], into.probability[target] = result[..., 0], result[..., 1]
            into.logits[target] = result[..., 2:]


def _worth_a_look(doubt: Tensor) -> Mask:
    """The cells in doubt. Faint plastic shows only against more ground, so it gets some."""
    odds = doubt.nan_to_num(0).numpy()  # a NaN counts as doubt
    faint = (odds >= _FAINT_FROM) & ~patches.grown(odds >= _OBVIOUS_FROM)
    return (odds >= _DOUBT_FROM) | patches.grown(faint)


def _close_calls(prediction: Prediction) -> Mask:
    """The cells on and around finds that are unsure or very small."""
    likely = np.flatnonzero(prediction.probability >= MIN_SCREENED_THRESHOLD)
    rows, columns = np.divmod(likely, prediction.probability.shape[1])
    is_unsure = prediction.logits[rows, columns, ON_PLASTIC] < _SURE
    shape = [-(-length // CELL) for length in prediction.probability.shape]
    cells = rows // CELL * shape[1] + columns // CELL
    pixels, unsure = (
        np.bincount(each, minlength=math.prod(shape)).reshape(shape)
        for each in (cells, cells[is_unsure])
    )
    nearby = patches.with_neighbours(pixels, np.add)
    # The tip of a larger find has few pixels near it too, but touches a cell that has many.
    is_small = ~patches.grown((pixels > 0) & (nearby > _SMALL_FIND_PIXELS))
    is_close = (pixels > 0) & (nearby >= _FEWEST_PIXELS) & (is_small | (2 * unsure > pixels))
    return patches.grown(is_close)


@torch.inference_mode()
def pixel_probability(model: Model, ratios: Floats) -> Floats:
    """Judges spectra (..., bands) one by one, each already divided by a reference."""
    logits = cast(StemmedUNet, model.network).judge_pixels(
        torch.tensor(ratios, dtype=torch.float32)
    )
    return logits[..., ON_PLASTIC].sigmoid().numpy()
