"""The drone paper's U-Net, with or without its residual blocks and attention gates."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils import fuse_conv_bn_eval

from plastic_mapper.engine.networks.layers import Pointwise, padded_to_grid, trimmed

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


class Block(nn.Module):
    def __init__(self, inputs: int, outputs: int, is_residual: bool) -> None:
        super().__init__()
        self.first = NormalisedConv(inputs, outputs)
        self.second = NormalisedConv(outputs, outputs)
        self.shortcut: nn.Module | None = None
        if is_residual:
            self.shortcut = nn.Identity() if inputs == outputs else Pointwise(inputs, outputs)

    def forward(self, x: Tensor) -> Tensor:
        y = self.second(self.first(x).relu_())
        return (y.add_(self.shortcut(x)) if self.shortcut else y).relu_()


class AttentionGate(nn.Module):
    """Weighs a skip connection by what the coarser level sees.

    The inner activation is the ReLU of Oktay et al.; the drone paper's formula prints a sigmoid.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        inner = max(width // 2, 1)
        self.from_gate = Pointwise(width, inner)
        self.from_skip = Pointwise(width, inner, bias=False)
        self.weigh = nn.Conv2d(inner, 1, 1)

    def forward(self, gate: Tensor, skip: Tensor) -> Tensor:
        return skip * self.weigh(self.from_gate(gate).add_(self.from_skip(skip)).relu_()).sigmoid()


class DecoderStage(nn.Module):
    def __init__(self, coarse: int, fine: int, is_residual: bool, is_gated: bool) -> None:
        super().__init__()
        self.up = nn.ConvTranspose2d(coarse, fine, 2, stride=2)
        self.gate = AttentionGate(fine) if is_gated else None
        self.block = Block(2 * fine, fine, is_residual)

    def forward(self, x: Tensor, skip: Tensor) -> Tensor:
        x = self.up(x)
        return self.block(torch.cat([x, self.gate(x, skip) if self.gate else skip], dim=1))


class UNet(nn.Module):
    """Turns (batch, rows, columns, features) into logits (batch, rows, columns, outputs).

    `side_input` is the number of further features that each coarser level gets from `_inputs`.
    """

    def __init__(
        self,
        features: int,
        outputs: int,
        widths: Sequence[int] = PAPER_WIDTHS,
        *,
        is_residual: bool = True,
        is_gated: bool = True,
        side_input: int = 0,
    ) -> None:
        super().__init__()
        inputs = [features, *(width + side_input for width in widths[:-1])]
        self.encoder = nn.ModuleList(
            Block(*pair, is_residual) for pair in zip(inputs, widths, strict=True)
        )
        self.decoder = nn.ModuleList(
            DecoderStage(*pair, is_residual, is_gated) for pair in pairwise(widths[::-1])
        )
        self.head = Pointwise(widths[0], outputs)

    @property
    def stride(self) -> int:
        """The pooling grid. Tiles agree with the whole scene only if they start on it."""
        return 2 ** len(self.decoder)

    @property
    def reach(self) -> int:
        """How many pixels away an input can still change an output."""
        return 7 * self.stride - 5

    def forward(self, pictures: Tensor, margin: int = 0) -> Tensor:
        """The logits of all but a `margin`, of which each block works on no more than it must."""
        rows, columns = (length - 2 * margin for length in pictures.shape[1:3])
        inputs = self._inputs(padded_to_grid(pictures.permute(0, 3, 1, 2), self.stride))
        downward, upward = self._trims(margin)
        skips = [self.encoder[0](trimmed(next(inputs), downward[0]))]
        for block, (gone, trim) in zip(self.encoder[1:], pairwise(downward), strict=True):
            x = functional.max_pool2d(trimmed(skips[-1], 2 * trim - gone), 2)
            if (beside := next(inputs, None)) is not None:
                x = torch.cat([x, trimmed(beside, trim)], dim=1)
            skips.append(block(x))
        x, gone = skips.pop(), downward.pop()
        for stage, trim in zip(self.decoder, upward, strict=True):
            x = stage(trimmed(x, trim - gone), trimmed(skips.pop(), 2 * trim - downward.pop()))
            gone = 2 * trim
        return trimmed(self.head(x), margin - gone).permute(0, 2, 3, 1)[:, :rows, :columns]

    def fuse(self) -> None:
        """Fold batch normalisation into the convolutions. The network cannot be trained after."""
        for module in list(self.eval().modules()):
            if isinstance(module, NormalisedConv):
                module.fuse()

    def _trims(self, margin: int) -> tuple[list[int], list[int]]:
        """How much of its input each encoder block, and each decoder stage, can do without.

        A block reaches 2 pixels.
        """
        upward = [margin]
        for _ in self.decoder:
            upward.insert(0, max(upward[0] - 2, 0) // 2)
        downward = [max(upward[0] - 2, 0)]
        for _ in self.decoder:
            downward.insert(0, max(2 * downward[0] - 2, 0))
        return downward, upward[:-1]

    def _inputs(self, pictures: Tensor) -> Iterator[Tensor]:
        """For one level after another."""
        yield pictures
