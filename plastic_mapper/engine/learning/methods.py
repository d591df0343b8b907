"""From the names of a method to the card of a model that is yet to be trained."""

from collections.abc import Sequence

import torch

from plastic_mapper.engine.errors import InputError
from plastic_mapper.engine.networks.card import Card
from plastic_mapper.engine.networks.classifier import papers_widths
from plastic_mapper.engine.networks.model import Model
from plastic_mapper.engine.training import band_table
from plastic_mapper.engine.training.sensors import nominal_sunlight
from plastic_mapper.terms import NETWORKS, PREPROCESSINGS


def new_card(
    network: str, preprocessing: str, bands: Sequence[float], widths: Sequence[int] | None = None
) -> Card:
    for option, name, known in (
        ("--network", network, NETWORKS),
        ("--preprocessing", preprocessing, PREPROCESSINGS),
    ):
        if name not in known:
            raise InputError(
                f"{option} {name}", "there is none such", f"Give one of {', '.join(known)}"
            )
    own = papers_widths(network, len(bands))
    if widths and network.startswith("plasticnet") and len(widths) != len(own):
        raise InputError("--widths", f"{network} has {len(own)} layers", "Give a width for each")
    sunlight = nominal_sunlight(band_table.optics(), torch.tensor(bands, dtype=torch.float32))
    return Card(
        architecture=network,
        widths=[1] if network == "svm" else list(own and (widths or own)),
        stem=[],
        wavelengths=list(bands),
        preprocessing=preprocessing,
        classes=[],
        threshold=0.5,
        sunlight=sunlight.tolist(),
        is_classifier=True,
    )


def model_of_bands(bands: Sequence[float]) -> Model:
    """Enough of one to calibrate cubes for any method with these bands."""
    return Model.untrained(new_card("lda", "level", bands))
