"""The drone paper's U-Net, with residual blocks and attention gates."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils import fuse_conv_bn_eval

PAPER_WIDTHS = (64, 128, 256, 512)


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
    """Turns spectra (batch, rows, columns, bands) into logits (batch, rows, columns, outputs).

    `stem` gives the widths of per-pixel layers that condense each spectrum first, so that the
    spatial levels can be narrow. The paper's network has none.
    """

    def __init__(
        self,
        bands: int,
        outputs: int,
        widths: Sequence[int] = PAPER_WIDTHS,
        stem: Sequence[int] = (),
    ) -> None:
        super().__init__()
        stem_widths = (bands, *stem)
        self.features = stem_widths[-1]
        self.stem = nn.Sequential()
        for before, after in pairwise(stem_widths):
            self.stem.extend([nn.Linear(before, after), nn.ReLU(inplace=True)])
        self.pixel_head = nn.Linear(self.features, outputs)
        self.encoder = nn.ModuleList(
            ResidualBlock(*pair) for pair in pairwise((self.features, *widths))
        )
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

    def forward(self, spectra: Tensor) -> Tensor:
        return self.segment(self.stem(spectra))

    def judge_pixels(self, spectra: Tensor) -> Tensor:
        """Logits from each spectrum alone, without its neighbours."""
        return self.pixel_head(self.stem(spectra))

    def segment(self, features: Tensor) -> Tensor:
        """The spatial part: logits from the output of the stem."""
        rows, columns = features.shape[1:3]
        x = features.permute(0, 3, 1, 2)
        if rows % self.stride or columns % self.stride:
            x = functional.pad(x, (0, -columns % self.stride, 0, -rows % self.stride), "replicate")
        skips: list[Tensor] = []
        for block in self.encoder:
            x = block(functional.max_pool2d(x, 2) if skips else x)
            skips.append(x)
        skips.pop()
        for stage in self.decoder:
            x = stage(x, skips.pop())
        return self.head(x).permute(0, 2, 3, 1)[:, :rows, :columns]

    def fuse(self) -> None:
        """Fold batch normalisation into the convolutions. The network cannot be trained after."""
        for module in list(self.eval().modules()):
            if isinstance(module, NormalisedConv):
                module.fuse()
