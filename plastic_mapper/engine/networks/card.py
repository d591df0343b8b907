"""A model's card: the metadata of its file. Reading it does not need torch."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from plastic_mapper.engine.errors import ModelError
from plastic_mapper.paths import shipped

SHIPPED_MODEL = shipped("models/plastic-swir60.safetensors")
FORMAT_VERSION = 1
_FORMAT_KEY = "plastic_mapper_format"

# The drone paper's bands: 10 nm apart, less the dark ends and the water vapour gap.
PAPER_WAVELENGTHS = (*range(980, 1341, 10), *range(1460, 1681, 10))


@dataclass(frozen=True)
class Card:
    architecture: str
    widths: list[int]
    stem: list[int]
    wavelengths: list[float]
    preprocessing: str
    classes: list[str]
    """The polymers, in the order of their outputs."""
    threshold: float
    sunlight: list[float]
    """The spectrum of nominal sunlight that the model was taught to vet raw counts against."""
    screen: int = 0
    """The width of the screen that spares the network plain ground; 0 if there is none."""
    is_classifier: bool = False
    """One of the papers' methods, and not the shipped network."""
    level: float = 0
    """The usual ground's mean value in the flights that a classifier was trained on."""
    confidence: list[float] = field(default_factory=lambda: [0.0, 1.0, 0.0])
    """Weights of `confidence_features` in the log odds that an item is plastic."""
    training: dict[str, Any] = field(default_factory=dict)
    scores: dict[str, Any] = field(default_factory=dict)

    def to_metadata(self) -> dict[str, str]:
        entries = {_FORMAT_KEY: FORMAT_VERSION, **asdict(self)}
        return {key: json.dumps(value) for key, value in entries.items()}


def read_card(path: Path) -> Card:
    try:
        with safe_open(path, framework="numpy") as file:
            entries = {key: json.loads(text) for key, text in (file.metadata() or {}).items()}
        if entries.pop(_FORMAT_KEY) > FORMAT_VERSION:
            raise ModelError(path, "a newer Plastic Mapper made this model", "Update the program")
        return Card(**entries)
    except FileNotFoundError as error:
        raise ModelError(path, "there is no such file", "Check the path") from error
    except (SafetensorError, OSError, KeyError, TypeError, ValueError) as error:
        raise foreign_model(path) from error


def foreign_model(path: Path) -> ModelError:
    return ModelError(
        path,
        "this is not a Plastic Mapper model, or it is damaged",
        "Use the shipped model, or a .safetensors file made by `plastic-mapper train`",
    )
