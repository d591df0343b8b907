"""The `improve` command: fine-tuning, and whether it has helped."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import torch
from scipy import ndimage

from plastic_mapper.engine.arrays import Array, Mask
from plastic_mapper.engine.errors import InputError, ModelError
from plastic_mapper.engine.inference.devices import choose_device, device_name
from plastic_mapper.engine.learning import finetuning
from plastic_mapper.engine.learning.flights import Patch, cut_into_patches, flights_from
from plastic_mapper.engine.learning.labels import GROUND, UNASSIGNED
from plastic_mapper.engine.learning.recipes import split
from plastic_mapper.engine.learning.workplace import workplace
from plastic_mapper.engine.mapping.inspection import Source
from plastic_mapper.engine.networks.card import PAPER_WAVELENGTHS, SHIPPED_MODEL
from plastic_mapper.engine.networks.model import Model
from plastic_mapper.engine.networks.outputs import plastic_probability
from plastic_mapper.engine.reporting import SILENT, Reporter, Result
from plastic_mapper.engine.surveys.totals import plain_number
from plastic_mapper.engine.training import band_table
from plastic_mapper.engine.training.loop import picture_batch
from plastic_mapper.engine.training.scenes import Simulator
from plastic_mapper.terms import MIN_ITEM_PIXELS

_MIN_PATCHES = 8
_HELD_OUT_ONE_IN = 4
_MIN_SHARE_FOUND = 0.25
_MAX_LOSS_OF_RECALL = 0.02
_MAX_LOSS_OF_DICE = 0.02
_SIMULATED_BATCHES = 30


def improve(
    surveys: Sequence[Source],
    out: Source,
    *,
    flights: Sequence[Sequence[Source]] = (),
    wavelengths: str | None = None,
    model: Source | None = None,
    epochs: int | None = None,
    seed: int | None = None,
    device: str = "auto",
    overwrite: bool = False,
    reporter: Reporter = SILENT,
) -> Result:
    """Fine-tunes a model on reviewed surveys, and compares it with the old one on unseen ground.

    `flights` are further pairs of a cube and its labels.
    """
    start, processor = Path(model or SHIPPED_MODEL), choose_device(device)
    old = Model.load(start)
    if not old.card.stem or old.card.wavelengths != list(PAPER_WAVELENGTHS):
        raise ModelError(start, "it is not of the shipped model's kind", "Train it anew")
    recipe = finetuning.RECIPE
    recipe = replace(
        recipe, epochs=epochs or recipe.epochs, seed=recipe.seed if seed is None else seed
    )
    labelled = flights_from(flights, surveys, wavelengths)
    with workplace(Path(out), overwrite, reporter) as place:
        patches = cut_into_patches(labelled, old, recipe.patch, place.scratch, has_polymers=False)
        if len(patches) < _MIN_PATCHES:
            raise InputError(
                ", ".join(each.name for each in labelled) or "The surveys",
                "too few items are reviewed to learn from and to test on",
                "Confirm or reject about 50, all over the site",
            )
        reporter.device(device_name(processor))
        training, validation = split(patches, recipe.seed, by_place=True, one_in=_HELD_OUT_ONE_IN)
        checkpoint = place.checkpoint(patches, recipe, start.read_bytes())
        new, curve = finetuning.fine_tune(
            old, training, validation, recipe, processor, checkpoint, reporter
        )
        scores = _compared(old, new, validation)
        names = [each.name for each in labelled]
        history = {"from": start.name, "flights": names, "recipe": asdict(recipe), "curve": curve}
        card = replace(
            old.card,
            training=old.card.training | history,
            scores={"data": "labelled ground that was kept out of training", **scores},
        )
        return {"model": place.deliver(replace(new, card=card)), **scores}


def _compared(old: Model, new: Model, patches: Sequence[Patch]) -> Result:
    before, after = _tally(old, patches), _tally(new, patches)
    dice_before, dice_after = _simulated_dice(old), _simulated_dice(new)
    is_better = (
        after["missed"] + after["false"] < before["missed"] + before["false"]
        and after["missed"] - before["missed"] <= _MAX_LOSS_OF_RECALL * before["plastic"]
        and dice_before - dice_after <= _MAX_LOSS_OF_DICE
    )
    return {
        "recommended": is_better,
        "plastic_items": before["plastic"],
        "rejected_items": before["rejected"],
        "old_missed": before["missed"],
        "new_missed": after["missed"],
        "old_false": before["false"],
        "new_false": after["false"],
        "old_simulated_dice": plain_number(round(dice_before, 3)),
        "new_simulated_dice": plain_number(round(dice_after, 3)),
    }


@torch.no_grad()
def _tally(model: Model, patches: Sequence[Patch]) -> Counter[str]:
    """In items, or in those pieces of them that lie in one patch."""
    tally: Counter[str] = Counter()
    for patch in patches:
        ratios, labels = patch.read()
        logits = model.network(torch.from_numpy(ratios)[None])[0]
        found = plastic_probability(logits).numpy() >= model.card.threshold
        plastic = _pieces((labels != GROUND) & (labels != UNASSIGNED), found)
        tally["plastic"] += len(plastic)
        tally["missed"] += int(np.sum(plastic < _MIN_SHARE_FOUND))
        tally["rejected"] += len(_pieces(labels == GROUND, found))
        tally["false"] += int(np.sum(_pieces(found, labels == GROUND) > 0.5))
    return tally


def _pieces(mask: Mask, other: Mask) -> Array:
    """For each piece of the mask that is large enough to be an item, its share in the other."""
    pieces = ndimage.label(mask, np.ones((3, 3)))[0].ravel()
    sizes, shared = np.bincount(pieces)[1:], np.bincount(pieces, other.ravel())[1:]
    return (shared / sizes)[sizes >= MIN_ITEM_PIXELS]


@torch.no_grad()
def _simulated_dice(model: Model) -> float:
    """On the same fresh scenes for any model. It falls if the model has forgotten."""
    torch.manual_seed(0)
    simulator, shared, both = Simulator(band_table.specimens(), band_table.optics()), 0, 0
    for batch in (picture_batch(simulator) for _ in range(_SIMULATED_BATCHES)):
        found = plastic_probability(model.network(batch.ratios)) >= model.card.threshold
        found, true = found[batch.counted], batch.cover[batch.counted] >= 0.5
        shared, both = shared + int((found & true).sum()), both + int(found.sum() + true.sum())
    return 2 * shared / both
