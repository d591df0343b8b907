"""A very small network that says where the U-Net could find anything at all."""

from typing import cast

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
        self._layers = [
            (nn.Conv2d(width, 2 * width, 1), nn.Conv2d(2 * width, _CLUES, 1)) for _ in range(3)
        ]
        self.scales = nn.ModuleList(
            nn.Sequential(first, nn.ReLU(True), second) for first, second in self._layers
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
        coarse, rows = [], small.shape[2]
        for top in range(0, rows, _CACHED_ROWS):
            bottom = min(top + _CACHED_ROWS, rows)
            around = small[:, :, max(top - 1, 0) : bottom + 1]
            edges = 1, 1, int(top == 0), int(bottom == rows)
            large = _means_of_nine(functional.pad(around, edges))
            both = small[:, :, top:bottom], large
            coarse.append(torch.cat([self._clues(n, both[n - 1], CELL // 2) for n in (1, 2)], 1))
        clues = torch.cat([clues, torch.cat(coarse, dim=2)], dim=1)
        # relu(x + bias) is max(x, -bias) + bias, so the biases have waited for fewer values.
        biases = [second(_bias(first)) for first, second in self._layers]
        return self.cells(clues.add_(torch.cat(biases)))[:, 0]

    def _clues(self, scale: int, means: Tensor, per_cell: int) -> Tensor:
        first, second = self._layers[scale]
        relative = means * (means[:, :1] + 1).clamp_(min=_MIN_BRIGHTNESS).reciprocal()
        hidden = _mixed(first, relative).clamp_(min=-_bias(first))
        return _highest(_mixed(second, hidden), per_cell)


def _mixed(layer: nn.Conv2d, pictures: Tensor) -> Tensor:
    """A 1 x 1 convolution, without its bias."""
    weights = layer.weight.flatten(1).expand(len(pictures), -1, -1)
    return torch.bmm(weights, pictures.flatten(2)).unflatten(2, pictures.shape[2:])


def _bias(layer: nn.Conv2d) -> Tensor:
    return cast(Tensor, layer.bias)[:, None, None]


def _highest(pictures: Tensor, side: int) -> Tensor:
    rows = pictures.unflatten(2, (-1, side)).amax(dim=3)
    return functional.max_pool1d(rows.flatten(1, 2), side).unflatten(1, rows.shape[1:3])


def _means_of_four(pictures: Tensor) -> Tensor:
    rows = pictures[:, :, ::2] + pictures[:, :, 1::2]
    return (rows[..., ::2] + rows[..., 1::2]).div_(4)


def _means_of_nine(pictures: Tensor) -> Tensor:
    rows = (pictures[:, :, :-2] + pictures[:, :, 1:-1]).add_(pictures[:, :, 2:])
    return (rows[..., :-2] + rows[..., 1:-1]).add_(rows[..., 2:]).div_(9)
