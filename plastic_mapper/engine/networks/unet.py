"""The drone paper's U-Net, with residual blocks and attention gates."""

from collections.abc import Sequence
from contextlib import nullcontext
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils import fuse_conv_bn_eval

from plastic_mapper.engine.networks.layers import padded_to_grid, per_pixel, trimmed
from plastic_mapper.engine.networks.preprocessing import log_ratio

PAPER_WIDTHS = (64, 128, 256, 512)
# So many spectra stay in a CPU's cache all through the stem.
_CACHED_PIXELS = 4096


class NormalisedConv(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, 3, padding=1, bias=False)
        self.norm: nn.Module = nn.BatchNorm2d(outputs)

    def forward(self, x: Tensor) -> Tensor:
        return self.norm(self.conv(x))

    def fuse(self) -> None:
        if isinstance(self.norm, nn.BatchNorm2d):
            self.conv, self.norm = fuse_conv_bn_eval(self.conv, self.norm), nn.Identity()


class ResidualBlock(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.first = NormalisedConv(inputs, outputs)
        self.second = NormalisedConv(outputs, outputs)
        self.shortcut = nn.Identity() if inputs == outputs else nn.Conv2d(inputs, outputs, 1)

    def forward(self, x: Tensor) -> Tensor:
        return self.second(self.first(x).relu_()).add_(self.shortcut(x)).relu_()


class AttentionGate(nn.Module):
    """Weighs a skip connection by what the coarser level sees.

    The inner activation is the ReLU of Oktay et al.; the drone paper's formula prints a sigmoid.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        inner = max(width // 2, 1)
        self.from_gate = nn.Conv2d(width, inner, 1)
        self.from_skip = nn.Conv2d(width, inner, 1, bias=False)
        self.weigh = nn.Conv2d(inner, 1, 1)

    def forward(self, gate: Tensor, skip: Tensor) -> Tensor:
        return skip * self.weigh(self.from_gate(gate).add_(self.from_skip(skip)).relu_()).sigmoid()


class DecoderStage(nn.Module):
    def __init__(self, coarse: int, fine: int) -> None:
        super().__init__()
        self.up = nn.ConvTranspose2d(coarse, fine, 2, stride=2)
        self.gate = AttentionGate(fine)
        self.block = ResidualBlock(2 * fine, fine)

    def forward(self, x: Tensor, skip: Tensor) -> Tensor:
        x = self.up(x)
        return self.block(torch.cat([x, self.gate(x, skip)], dim=1))


class AttentionResUNet(nn.Module):
    """Turns ratios (batch, rows, columns, bands) into logits (batch, rows, columns, outputs).

    `stem` gives the widths of per-pixel layers that condense each spectrum first, so that the
    spatial levels can be narrow. The paper's network has none. Each coarser level also gets the
    stem's view of the mean spectra at its scale, where faint bands rise out of the noise.
    """

    def __init__(
        self,
        bands: int,
        outputs: int,
        widths: Sequence[int] = PAPER_WIDTHS,
        stem: Sequence[int] = (),
    ) -> None:
        super().__init__()
        self.stem = nn.ModuleList(nn.Linear(*pair) for pair in pairwise((bands, *stem)))
        features = stem[-1] if stem else bands
        self.pixel_head = nn.Linear(features, outputs)
        inputs = [features, *(width + (features if stem else 0) for width in widths[:-1])]
        self.encoder = nn.ModuleList(map(ResidualBlock, inputs, widths))
        self.decoder = nn.ModuleList(DecoderStage(*pair) for pair in pairwise(widths[::-1]))
        self.head = nn.Conv2d(widths[0], outputs, 1)

    @property
    def stride(self) -> int:
        """The pooling grid. Tiles agree with the whole scene only if they start on it."""
        return 2 ** len(self.decoder)

    @property
    def reach(self) -> int:
        """How many pixels away an input can still change an output."""
        return 7 * self.stride - 5

    def forward(self, ratios: Tensor, margin: int = 0) -> Tensor:
        """The logits of all but a `margin`, which spares the decoder most of the work on that."""
        rows, columns = (length - 2 * margin for length in ratios.shape[1:3])
        ratios = padded_to_grid(ratios.permute(0, 3, 1, 2), self.stride)
        skips = [self.encoder[0](self._condense_picture(ratios))]
        for level, block in enumerate(self.encoder[1:], 1):
            x = functional.max_pool2d(skips[-1], 2)
            if self.stem:
                ratios = _overlapping_means(ratios) if level == 1 else _halved(ratios)
                x = torch.cat([x, self._condense_picture(ratios)], dim=1)
            skips.append(block(x))
        x, gone = skips.pop(), 0
        for stage, trim in zip(self.decoder, self._trims(margin), strict=True):
            x, gone = stage(trimmed(x, trim - gone), trimmed(skips.pop(), 2 * trim)), 2 * trim
        return trimmed(self.head(x), margin - gone).permute(0, 2, 3, 1)[:, :rows, :columns]

    def judge_pixels(self, ratios: Tensor) -> Tensor:
        """Logits from each spectrum alone, without its neighbours."""
        return self.pixel_head(self._condense(ratios))

    def fuse(self) -> None:
        """Fold batch normalisation into the convolutions. The network cannot be trained after."""
        for module in list(self.eval().modules()):
            if isinstance(module, NormalisedConv):
                module.fuse()

    def _trims(self, margin: int) -> list[int]:
        """How much of its coarse input each stage can do without. Its block reaches 2 pixels."""
        trims = [margin]
        for _ in self.decoder:
            trims.insert(0, max(trims[0] - 2, 0) // 2)
        return trims[:-1]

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
