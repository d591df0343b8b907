"""A model: one safetensors file with the weights and the card."""

from dataclasses import dataclass
from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import nn

from plastic_mapper.engine.networks.card import SHIPPED_MODEL, Card, foreign_model, read_card
from plastic_mapper.engine.networks.classifier import Classifier
from plastic_mapper.engine.networks.outputs import POLYMER
from plastic_mapper.engine.networks.preprocessing import LOG_RATIO
from plastic_mapper.engine.networks.screen import Screen
from plastic_mapper.engine.networks.stemmed import StemmedUNet

ATTENTION_RESUNET = "attention-resunet"


@dataclass(frozen=True)
class Model:
    card: Card
    network: StemmedUNet | Classifier
    screen: Screen | None

    @classmethod
    def untrained(cls, card: Card) -> "Model":
        if card.is_classifier:
            return cls(card, Classifier(card), None)
        bands, outputs = len(card.wavelengths), POLYMER.start + len(card.classes)
        network = StemmedUNet(bands, outputs, card.widths, card.stem)
        return cls(card, network, Screen(bands, card.screen) if card.screen else None)

    @classmethod
    def load(cls, path: Path) -> "Model":
        card = read_card(path)
        method = card.architecture, card.preprocessing
        if not card.is_classifier and method != (ATTENTION_RESUNET, LOG_RATIO):
            raise foreign_model(path)
        try:
            model = cls.untrained(card)
            weights = load_file(path)
            model._parts().load_state_dict(weights)
        except (SafetensorError, RuntimeError, TypeError, LookupError, ValueError) as error:
            raise foreign_model(path) from error
        # Weights that are not numbers would find nothing, and so call any ground clean.
        if not all(tensor.isfinite().all() for tensor in weights.values()):
            raise foreign_model(path)
        model.network.eval()
        return model

    def for_vetting(self) -> "Model":
        """A model that can judge single spectra: itself, or else the shipped one."""
        return self if self.card.stem else Model.load(SHIPPED_MODEL)

    def save(self, path: Path) -> None:
        weights = {name: value.contiguous() for name, value in self._parts().state_dict().items()}
        path.write_bytes(save(weights, self.card.to_metadata()))

    def _parts(self) -> nn.Module:
        return nn.ModuleDict(
            {"network": self.network} | ({"screen": self.screen} if self.screen else {})
        )
