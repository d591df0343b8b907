"""A very small network that says where the U-Net could find anything at all."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from plastic_mapper.engine.networks.layers import padded_to_grid

CELL = 4
"""The screen answers for squares of this many pixels."""

_MIN_BRIGHTNESS = 0.1
_CLUES = 8
_CACHED_ROWS = 32


class Screen(nn.Module):
    """Turns ratios (batch, rows, columns, bands) into a logit of doubt for each cell.

    It begins with one linear step, into which resampling and radiometry can be folded, so that a
    cube's values are touched only once. It then looks at single pixels, and at means over 2 and 6,
    which show what noise hides. Pictures are held plane by plane, in which a CPU does so few
    channels several times faster than torch's convolutions and pooling do.
    """

    def __init__(self, bands: int, width: int) -> None:
        super().__init__()
        self.shapes = nn.Linear(bands, width - 1, bias=False)
        self.scales = nn.ModuleList(
            nn.Sequential(
                nn.Conv2d(width, 2 * width, 1), nn.ReLU(True), nn.Conv2d(2 * width, _CLUES, 1)
            )
            for _ in range(3)
        )
        self.cells = nn.Sequential(
            nn.Conv2d(3 * _CLUES, width, 3, padding=1), nn.ReLU(True), nn.Conv2d(width, 1, 1)
        )

    def projection(self, band_shares: Tensor) -> Tensor:
        """(width, bands): a spectrum's brightness, then measures of shape that are 0 for grey."""
        shapes = self.shapes.weight
        return torch.cat([band_shares[None], shapes - shapes.mean(dim=1, keepdim=True)])

    def forward(self, ratios: Tensor) -> Tensor:
        evenly = torch.full_like(ratios[0, 0, 0], 1 / ratios.shape[-1])
        projected = functional.linear(ratios - 1, self.projection(evenly))
        return self.doubt(*self.look_closely(projected.permute(0, 3, 1, 2)))

    def look_closely(self, projected: Tensor) -> tuple[Tensor, Tensor]:
        """From the projection of `ratios - 1`: each cell's clues, and the means of 2 x 2 pixels.

        No cell needs its neighbours for this, so it can be done a few rows of cells at a time.
        """
        single = padded_to_grid(projected, CELL)
        return self._clues(0, single, CELL), _means_of_four(single)

    def doubt(self, clues: Tensor, small: Tensor) -> Tensor:
        around = functional.pad(small, (1, 1, 1, 1))
        coarse = []
        for top in range(0, small.shape[2], _CACHED_ROWS):
            large = _means_of_nine(around[:, :, top : top + _CACHED_ROWS + 2])
            both = small[:, :, top : top + _CACHED_ROWS], large
            coarse.append(torch.cat([self._clues(n, both[n - 1], CELL // 2) for n in (1, 2)], 1))
        return self.cells(torch.cat([clues, torch.cat(coarse, dim=2)], dim=1))[:, 0]

    def _clues(self, scale: int, means: Tensor, per_cell: int) -> Tensor:
        first, first_bias, second, second_bias = (
            each.flatten(1) if each.dim() > 1 else each[:, None]
            for each in self.scales[scale].parameters()
        )
        relative = means * (means[:, :1] + 1).clamp_(min=_MIN_BRIGHTNESS).reciprocal()
        # relu(x + bias) is max(x, -bias) + bias, and biases can wait until there are fewer values.
        hidden = torch.bmm(first.expand(len(means), -1, -1), relative.flatten(2))
        clues = torch.bmm(second.expand(len(means), -1, -1), hidden.clamp_(min=-first_bias))
        strongest = _highest(clues.unflatten(2, means.shape[2:]), per_cell)
        return strongest + (second @ first_bias + second_bias)[..., None]


def _highest(pictures: Tensor, side: int) -> Tensor:
    rows = pictures.unflatten(2, (-1, side)).amax(dim=3)
    return functional.max_pool1d(rows.flatten(1, 2), side).unflatten(1, rows.shape[1:3])


def _means_of_four(pictures: Tensor) -> Tensor:
    rows = pictures[:, :, ::2] + pictures[:, :, 1::2]
    return (rows[..., ::2] + rows[..., 1::2]).div_(4)


def _means_of_nine(pictures: Tensor) -> Tensor:
    rows = (pictures[:, :, :-2] + pictures[:, :, 1:-1]).add_(pictures[:, :, 2:])
    return (rows[..., :-2] + rows[..., 1:-1]).add_(rows[..., 2:]).div_(9)
