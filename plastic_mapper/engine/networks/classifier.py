"""Any method of the two papers, with its pre-processing, in the form that the engine runs."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from plastic_mapper.engine.networks.card import Card
from plastic_mapper.engine.networks.layers import trimmed
from plastic_mapper.engine.networks.preprocessing import METHODS
from plastic_mapper.engine.networks.shallow import KernelMachine, SamNet, convolutions
from plastic_mapper.engine.networks.unet import PAPER_WIDTHS, UNet

_PLASTICNET_SIDES = {"plasticnet": (3, 5, 7, 1), "plasticnet-xl": (3, 7, 13, 1)}
_SAM_SIDES = {"samnet": 1, "samnet3x3": 3}
_MIN_WIDTH = 8


def papers_widths(architecture: str, bands: int) -> list[int]:
    """The second paper's follow from its 224 bands, and are scaled to these."""
    if architecture.endswith("unet"):
        return list(PAPER_WIDTHS)
    if architecture in _PLASTICNET_SIDES:
        return [max(bands >> halvings, _MIN_WIDTH) for halvings in (1, 2, 3)]
    return [bands, 2 ** round(math.log2(bands))] if architecture == "mlpnet" else []


class Classifier(nn.Module):
    """Its classes are the ground, then the card's polymers, or plastic if it has none."""

    centre: Tensor
    spread: Tensor

    def __init__(self, card: Card) -> None:
        super().__init__()
        self._preprocess, self._names_polymers = METHODS[card.preprocessing], bool(card.classes)
        features = len(self._preprocess(torch.ones(len(card.wavelengths))))
        self.register_buffer("centre", torch.zeros(features))
        self.register_buffer("spread", torch.ones(features))
        self.body = _body(card.architecture, features, card.widths, 1 + (len(card.classes) or 1))
        self.stride: int = getattr(self.body, "stride", 1)
        sides = _PLASTICNET_SIDES.get(card.architecture, [_SAM_SIDES.get(card.architecture, 1)])
        self.reach: int = getattr(self.body, "reach", sum(side // 2 for side in sides))

    def features(self, spectra: Tensor) -> Tensor:
        return (self._preprocess(spectra) - self.centre) / self.spread

    def scores(self, spectra: Tensor, margin: int = 0) -> Tensor:
        """From (batch, rows, columns, bands) to (batch, rows, columns, classes)."""
        # Half precision would lose the small differences between bands.
        with torch.autocast(spectra.device.type, enabled=False):
            features = self.features(spectra)
            if not isinstance(self.body, UNet):
                return trimmed(self.body(features.movedim(-1, 1)), margin).movedim(1, -1)
        return self.body(features, margin)

    def forward(self, spectra: Tensor, margin: int = 0) -> Tensor:
        """Logits as `outputs` has them. A pixel is plastic if its best class is."""
        scores = self.scores(spectra, margin)
        plastic = scores[..., 1:].amax(dim=-1, keepdim=True) - scores[..., :1]
        return torch.cat([plastic, plastic, *[scores[..., 1:]] * self._names_polymers], dim=-1)

    def fuse(self) -> None:
        if isinstance(self.eval().body, UNet):
            self.body.fuse()  # type: ignore[operator]


def _body(architecture: str, features: int, widths: Sequence[int], classes: int) -> nn.Module:
    all_widths = features, *widths, classes
    match architecture:
        case "unet" | "resunet" | "attention-unet" | "attention-resunet":
            is_residual, is_gated = "resunet" in architecture, "attention" in architecture
            return UNet(features, classes, widths, is_residual=is_residual, is_gated=is_gated)
        case "plasticnet" | "plasticnet-xl":
            return convolutions(all_widths, _PLASTICNET_SIDES[architecture], nn.ReLU())
        case "mlpnet" | "lda":
            return convolutions(all_widths, [1] * (len(widths) + 1), nn.Tanh())
        case "samnet" | "samnet3x3":
            return SamNet(features, classes, _SAM_SIDES[architecture])
        case "svm":
            return KernelMachine(features, classes, widths[0])
    raise KeyError(architecture)
