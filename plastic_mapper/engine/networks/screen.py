"""A very small network that says where the U-Net could find anything at all."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from plastic_mapper.engine.networks.layers import padded_to_grid

CELL = 4
"""The screen answers for squares of this many pixels."""

_MIN_BRIGHTNESS = 0.1
_CLUES = 8


class Screen(nn.Module):
    """Turns ratios (batch, rows, columns, bands) into a logit of doubt for each cell.

    It begins with one linear step, into which resampling and radiometry can be folded, so that a
    cube's values are touched only once. It then looks at single pixels, and at means over 2 and 6,
    which show what noise hides. Means and broadcasts are written as convolutions, as torch does
    them several times faster so.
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
        return self.doubt(*self.look_closely(projected))

    def look_closely(self, projected: Tensor) -> tuple[Tensor, Tensor]:
        """From the projection of `ratios - 1`: each cell's clues, and the means of 2 x 2 pixels.

        No cell needs its neighbours for this, so it can be done a few rows of cells at a time.
        """
        single = padded_to_grid(projected.permute(0, 3, 1, 2), CELL)
        return self._clues(0, single, CELL), _means(single, 2, stride=2)

    def doubt(self, clues: Tensor, small: Tensor) -> Tensor:
        large = _means(small, 3, padding=1)
        coarse = self._clues(1, small, CELL // 2), self._clues(2, large, CELL // 2)
        return self.cells(torch.cat([clues, *coarse], dim=1))[:, 0]

    def _clues(self, scale: int, means: Tensor, per_cell: int) -> Tensor:
        width = means.shape[1]
        first_to_all = means.new_zeros(width, width, 1, 1)
        first_to_all[:, 0] = 1
        brightness = functional.conv2d(means, first_to_all, means.new_ones(width))
        relative = means / brightness.clamp_(min=_MIN_BRIGHTNESS)
        return functional.max_pool2d(self.scales[scale](relative), per_cell)


def _means(pictures: Tensor, side: int, stride: int = 1, padding: int = 0) -> Tensor:
    width = pictures.shape[1]
    kernel = pictures.new_full((width, 1, side, side), 1 / side**2)
    return functional.conv2d(pictures, kernel, None, stride, padding, groups=width)
