"""The shipped network: per-pixel layers, then the drone paper's U-Net at small widths."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from plastic_mapper.engine.networks.layers import per_pixel
from plastic_mapper.engine.networks.preprocessing import log_ratio
from plastic_mapper.engine.networks.unet import UNet

# So many spectra stay in a CPU's cache all through the stem.
_CACHED_PIXELS = 16384


class StemmedUNet(UNet):
    """Takes ratios to the usual ground.

    `stem` gives the widths of per-pixel layers that condense each spectrum first, so that the
    spatial levels can be narrow. Each coarser level also gets the stem's view of the mean spectra
    at its scale, where faint bands rise out of the noise.
    """

    def __init__(
        self, bands: int, outputs: int, widths: Sequence[int], stem: Sequence[int]
    ) -> None:
        features = stem[-1] if stem else bands
        super().__init__(features, outputs, widths, side_input=features if stem else 0)
        self.stem = nn.ModuleList(nn.Linear(*pair) for pair in pairwise((bands, *stem)))
        self.pixel_head = nn.Linear(features, outputs)

    def judge_pixels(self, ratios: Tensor) -> Tensor:
        """Logits from each spectrum alone, without its neighbours."""
        return self.pixel_head(self._condense(ratios))

    def _inputs(self, pictures: Tensor) -> Iterator[Tensor]:
        yield self._condense_picture(pictures)
        for level in range(len(self.decoder) if self.stem else 0):
            pictures = _halved(pictures) if level else _overlapping_means(pictures)
            yield self._condense_picture(pictures)

    def _condense_picture(self, ratios: Tensor) -> Tensor:
        spectra = ratios.permute(0, 2, 3, 1)
        if self.training or not spectra.is_cpu or not self.stem:
            return self._condense(spectra).permute(0, 3, 1, 2)
        features = [self._condense(each) for each in spectra.flatten(0, 2).split(_CACHED_PIXELS)]
        return torch.cat(features).unflatten(0, spectra.shape[:3]).permute(0, 3, 1, 2)

    def _condense(self, ratios: Tensor) -> Tensor:
        x = log_ratio(ratios)
        for number, layer in enumerate(self.stem):
            # The first weighs small differences between bands, which half precision would lose.
            with nullcontext() if number else torch.autocast(x.device.type, enabled=False):
                x = per_pixel(layer, x).relu_()
        return x


def _overlapping_means(pictures: Tensor) -> Tensor:
    return functional.avg_pool2d(pictures, 4, stride=2, padding=1, count_include_pad=False)


def _halved(pictures: Tensor) -> Tensor:
    return functional.avg_pool2d(pictures, 2)
