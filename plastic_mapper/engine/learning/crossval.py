"""The `crossval` command: methods tested on each flight in turn, after training on the rest."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby, product
from pathlib import Path
from typing import cast

import numpy as np
import torch

from plastic_mapper.engine.arrays import Array
from plastic_mapper.engine.errors import InputError, OutputError
from plastic_mapper.engine.inference.devices import choose_device, device_name
from plastic_mapper.engine.learning import plots
from plastic_mapper.engine.learning.batches import polymers_in
from plastic_mapper.engine.learning.epochs import Checkpoint
from plastic_mapper.engine.learning.fitting import Pupil, fit
from plastic_mapper.engine.learning.flights import (
    Patch,
    chosen_bands,
    cut_into_patches,
    flights_from,
)
from plastic_mapper.engine.learning.methods import model_of_bands, new_card
from plastic_mapper.engine.learning.recipes import Recipe
from plastic_mapper.engine.learning.tables import Fold, cost_of, write_tables
from plastic_mapper.engine.learning.workplace import fingerprint
from plastic_mapper.engine.mapping.inspection import Source
from plastic_mapper.engine.networks.card import Card
from plastic_mapper.engine.networks.classifier import Classifier
from plastic_mapper.engine.reporting import SILENT, Reporter, Result
from plastic_mapper.engine.staging import is_vacant, staged_files, staging_folder

_MAX_MAP_SIDE = 4000


def crossval(
    out: Source,
    *,
    flights: Sequence[Sequence[Source]] = (),
    surveys: Sequence[Source] = (),
    wavelengths: str | None = None,
    networks: str | Sequence[str] = "attention-resunet",
    preprocessing: str | Sequence[str] | None = None,
    polymers: bool = False,
    bands: str | None = None,
    widths: Sequence[int] | None = None,
    recipe: str = "default",
    epochs: int | None = None,
    patch: int | None = None,
    learning_rate: float | None = None,
    seed: int = 42,
    device: str = "auto",
    reporter: Reporter = SILENT,
) -> Result:
    """Fills `out` with the papers' tables. Run again, it does only what is not yet there.

    `widths` are for the U-Nets alone.
    """
    how = Recipe.named(recipe, epochs=epochs, patch=patch, learning_rate=learning_rate, seed=seed)
    folder, processor = Path(out).resolve(), choose_device(device)
    labelled = flights_from(flights, surveys, wavelengths)
    if len(labelled) < 2:
        raise InputError("--flight", "there must be one to leave out", "Give two flights or more")
    own_bands = chosen_bands(bands, labelled[0])
    preprocessing = preprocessing or how.preprocessing
    cards = [
        new_card(network, method, own_bands, widths if network.endswith("unet") else None)
        for network, method in product(_names(networks), _names(preprocessing))
    ]
    with staging_folder(folder, reporter) as scratch:
        any_model = model_of_bands(own_bands)
        patches = cut_into_patches(labelled, any_model, how.patch, scratch, has_polymers=polymers)
        classes = polymers_in(patches) if polymers else []
        job = fingerprint(patches, how, own_bands, classes, widths and list(widths))
        _claim(folder, job)
        reporter.device(device_name(processor))
        runs = list(product(cards, enumerate(labelled, 1)))
        for done, (card, (number, flight)) in enumerate(runs):
            reporter.progress(done, len(runs))
            name = re.sub(r"\W+", "_", f"{number}_{flight.name[:40]}")
            file = folder / f"{card.architecture}_{card.preprocessing}" / f"{name}.json"
            if not file.exists():
                card = replace(card, classes=classes)
                fold = _fold(card, patches, flight.name, how, processor, file, job)
                with staged_files(file, SILENT) as staged:
                    staged.write_text(json.dumps(fold), encoding="utf-8")
        folds = [json.loads(file.read_text("utf-8")) for file in sorted(folder.glob("*/*.json"))]
        summary = write_tables(folder, folds, ["ground", *(classes or ["plastic"])])
    for row in summary:
        reporter.row("method", row)
    best = max(summary, key=lambda row: row["dice"] or 0)
    figures = {f"best_{key}": best[key] for key in ("network", "preprocessing", "dice")}
    return {"folder": str(folder), "flights": len(labelled), "methods": len(summary), **figures}


def _names(names: str | Sequence[str]) -> list[str]:
    return [
        each.strip().lower() for each in (names.split(",") if isinstance(names, str) else names)
    ]


def _claim(folder: Path, job: str) -> None:
    mark = folder / "job.txt"
    if is_vacant(folder):
        folder.mkdir(exist_ok=True)
        mark.write_text(job, encoding="utf-8")
    elif not mark.is_file() or mark.read_text(encoding="utf-8") != job:
        raise OutputError(folder, "it holds other work, or other settings", "Choose a new folder")


def _fold(
    card: Card,
    patches: Sequence[Patch],
    flight: str,
    recipe: Recipe,
    device: torch.device,
    file: Path,
    job: str,
) -> Fold:
    file.parent.mkdir(exist_ok=True)
    checkpoint = Checkpoint(file.with_suffix(".checkpoint"), job)
    others = [each for each in patches if each.flight != flight]
    model = fit(card, others, recipe, device, checkpoint, SILENT)
    model.save(file.with_suffix(".safetensors"))
    checkpoint.path.unlink(missing_ok=True)
    pupil = Pupil(model.card, cast(Classifier, model.network).to(device), device)
    unseen = recipe.usable([each for each in patches if each.flight == flight])
    if not unseen:
        raise InputError(flight, "it has no whole patch to test on", "Give a smaller --patch")
    for number, (_, own) in enumerate(groupby(unseen, lambda patch: patch.file), 1):
        plots.save_errors(
            file.with_name(f"{file.stem}_errors_{number}.png"), _errors(pupil, list(own))
        )
    return Fold(
        network=card.architecture,
        preprocessing=card.preprocessing,
        flight=flight,
        confusion=pupil.confusion(unseen).tolist(),
        curve=model.card.training["curve"],
        cost=cost_of(pupil),
    )


def _errors(pupil: Pupil, patches: Sequence[Patch]) -> Array:
    """Of one cube. A large one is shown at every so many pixels."""
    cube, side = patches[0].cube.cube, patches[0].side
    step = max(cube.rows, cube.columns) // _MAX_MAP_SIDE + 1
    picture = np.full((-(-cube.rows // step), -(-cube.columns // step)), plots.UNSCORED, np.uint8)
    for patch, (scores, truth) in zip(patches, pupil.answers(patches, 1), strict=True):
        true, given = truth[0].cpu().numpy(), scores[0].argmax(dim=-1).cpu().numpy()
        outcomes = plots.outcomes_of(true, given)
        rows, columns = (
            np.arange(-(-start // step), min(-(-(start + side) // step), end))
            for start, end in zip((patch.top, patch.left), picture.shape, strict=True)
        )
        shown = outcomes[np.ix_(rows * step - patch.top, columns * step - patch.left)]
        picture[np.ix_(rows, columns)] = shown
    return picture
