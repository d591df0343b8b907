"""The `train` command."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from plastic_mapper.engine.errors import InputError
from plastic_mapper.engine.inference.devices import choose_device, device_name
from plastic_mapper.engine.learning.batches import polymers_in
from plastic_mapper.engine.learning.fitting import fit
from plastic_mapper.engine.learning.flights import chosen_bands, cut_into_patches, flights_from
from plastic_mapper.engine.learning.improving import improve
from plastic_mapper.engine.learning.methods import model_of_bands, new_card
from plastic_mapper.engine.learning.recipes import Recipe
from plastic_mapper.engine.learning.workplace import workplace
from plastic_mapper.engine.mapping.inspection import Source
from plastic_mapper.engine.reporting import SILENT, Reporter, Result
from plastic_mapper.engine.training.recipe import train_on_simulations


def train(
    out: Source,
    *,
    flights: Sequence[Sequence[Source]] = (),
    surveys: Sequence[Source] = (),
    wavelengths: str | None = None,
    network: str | None = None,
    preprocessing: str | None = None,
    polymers: bool = False,
    bands: str | None = None,
    widths: Sequence[int] | None = None,
    recipe: str | None = None,
    epochs: int | None = None,
    patch: int | None = None,
    learning_rate: float | None = None,
    spectra: Source | None = None,
    hold_out: bool = False,
    steps: int | None = None,
    stem: Sequence[int] | None = None,
    seed: int = 42,
    device: str = "auto",
    overwrite: bool = False,
    reporter: Reporter = SILENT,
) -> Result:
    """Trains `network` on labelled flights, which are pairs of a cube and its labels, or surveys.

    Without a network it fine-tunes the shipped model, and without labels it trains on simulations.
    """
    of_simulations: dict[str, Any] = {
        "spectra": spectra,
        "hold_out": hold_out or None,
        "steps": steps,
        "stem": stem,
    }
    of_methods: dict[str, Any] = {
        "network": network,
        "preprocessing": preprocessing,
        "polymers": polymers or None,
    }
    of_methods |= {"bands": bands, "recipe": recipe, "patch": patch, "learning_rate": learning_rate}
    if not flights and not surveys:
        _refuse(of_methods | {"epochs": epochs}, "it needs labels", "Give --flight or --survey")
        given: dict[str, Any] = {
            k: v for k, v in (of_simulations | {"widths": widths}).items() if v is not None
        }
        return train_on_simulations(
            out, **given, seed=seed, device=device, overwrite=overwrite, reporter=reporter
        )
    _refuse(of_simulations, "it is for training on simulations", "Leave it out, or the labels")
    if not network:
        _refuse(of_methods | {"widths": widths}, "it needs a network", "Give --network")
        return improve(
            surveys,
            out,
            flights=flights,
            wavelengths=wavelengths,
            epochs=epochs,
            seed=seed,
            device=device,
            overwrite=overwrite,
            reporter=reporter,
        )

    how = Recipe.named(
        recipe or "default", epochs=epochs, patch=patch, learning_rate=learning_rate, seed=seed
    )
    labelled, processor = flights_from(flights, surveys, wavelengths), choose_device(device)
    preprocessing = preprocessing or how.preprocessing
    card = new_card(network, preprocessing, chosen_bands(bands, labelled[0]), widths)
    with workplace(Path(out), overwrite, reporter) as place:
        any_model = model_of_bands(card.wavelengths)
        patches = cut_into_patches(
            labelled, any_model, how.patch, place.scratch, has_polymers=polymers
        )
        card = replace(card, classes=polymers_in(patches) if polymers else [])
        reporter.device(device_name(processor))
        model = fit(card, patches, how, processor, place.checkpoint(patches, card, how), reporter)
        return {
            "model": place.deliver(model),
            "epochs": len(model.card.training["curve"]),
            **{f"validation_{key}": model.card.scores[key] for key in ("dice", "iou", "kappa")},
        }


def _refuse(options: Mapping[str, object], cause: str, remedy: str) -> None:
    for name, value in options.items():
        if value is not None:
            raise InputError(f"--{name.replace('_', '-')}", cause, remedy)
