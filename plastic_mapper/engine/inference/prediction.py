"""Running a model over stored values, on any device."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass

import torch

from plastic_mapper.engine.arrays import Array, Floats, Mask
from plastic_mapper.engine.networks.model import Model
from plastic_mapper.engine.networks.preprocessing import log_ratio_

# So many spectra stay in a CPU's cache from the stored values to the end of the stem.
_CACHED_PIXELS = 4096
# Each holds a tile's activations, so more would not fit in 1 GB.
_MAX_WORKERS = 2


@dataclass(frozen=True)
class Preparation:
    """Resampling, dark offset and division by the ground, as `weights @ stored + offsets`."""

    weights: Floats
    offsets: Floats
    ground: Floats


@dataclass(frozen=True)
class Prediction:
    probability: Floats
    """(rows, columns): that the pixel is plastic."""
    polymer_logits: Floats
    """(rows, columns, polymers)"""
    brightness: Floats
    """(rows, columns): 1 is the scene's usual ground."""


class Predictor:
    """Several threads may share one."""

    def __init__(self, model: Model, preparation: Preparation, device: torch.device) -> None:
        self._device = device
        self._network = deepcopy(model.network)
        self._network.fuse()
        self._network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._weights = self._on_device(preparation.weights.T)
        self._offsets = self._on_device(preparation.offsets)
        self._band_shares = self._on_device(preparation.ground / preparation.ground.sum())

    @torch.inference_mode()
    def predict(self, stored: Array, missing: Mask) -> Prediction:
        """`stored` is (bands, rows, columns). Missing pixels are shown to the network as ground."""
        _, rows, columns = stored.shape
        cached_rows = max(_CACHED_PIXELS * torch.get_num_threads() // columns, 1)
        step = cached_rows if self._device.type == "cpu" else rows
        features = torch.empty(rows, columns, self._network.features, device=self._device)
        brightness = torch.empty(rows, columns, device=self._device)
        for part in (slice(top, top + step) for top in range(0, rows, step)):
            values = self._on_device(stored[:, part]).flatten(1)
            ratios = torch.addmm(self._offsets, values.T, self._weights)
            if missing[part].any():
                gaps = torch.from_numpy(missing[part]).to(self._device)
                ratios.masked_fill_(gaps.reshape(-1, 1), 1)
            brightness[part] = (ratios @ self._band_shares).view(-1, columns)
            features[part] = self._network.stem(log_ratio_(ratios)).unflatten(0, (-1, columns))
        logits = self._network.segment(features[None])[0]
        return Prediction(
            probability=logits[..., 0].sigmoid().cpu().numpy(),
            polymer_logits=logits[..., 1:].cpu().numpy(),
            brightness=brightness.cpu().numpy(),
        )

    def _on_device(self, values: Array) -> torch.Tensor:
        return torch.from_numpy(values.astype("float32", order="C")).to(self._device)


@torch.inference_mode()
def pixel_probability(model: Model, ratios: Floats) -> Floats:
    """Judges spectra (..., bands) one by one, each already divided by a reference."""
    logits = model.network.judge_pixels(log_ratio_(torch.tensor(ratios, dtype=torch.float32)))
    return logits[..., 0].sigmoid().numpy()


@contextmanager
def tile_workers() -> Iterator[ThreadPoolExecutor]:
    """Threads that share the cores: whole tiles side by side beat one tile split up."""
    cores = torch.get_num_threads()
    workers = min(cores, _MAX_WORKERS)
    pool = ThreadPoolExecutor(
        workers, initializer=torch.set_num_threads, initargs=(cores // workers,)
    )
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(cores)
