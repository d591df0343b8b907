"""Teaching a trained model an agency's own ground, without its forgetting the rest."""

from collections.abc import Sequence
from copy import deepcopy
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from plastic_mapper.engine.learning.batches import batch_of, class_of_label
from plastic_mapper.engine.learning.epochs import Checkpoint, Training
from plastic_mapper.engine.learning.flights import Patch
from plastic_mapper.engine.learning.labels import GROUND, UNASSIGNED
from plastic_mapper.engine.learning.recipes import Recipe
from plastic_mapper.engine.networks.model import Model
from plastic_mapper.engine.networks.outputs import INSIDE, ON_PLASTIC, POLYMER
from plastic_mapper.engine.networks.preprocessing import LOG_RATIO, log_ratio
from plastic_mapper.engine.networks.screen import CELL, Screen
from plastic_mapper.engine.networks.stemmed import StemmedUNet
from plastic_mapper.engine.reporting import Reporter, Result
from plastic_mapper.engine.training import band_table, layouts
from plastic_mapper.engine.training.loop import swatch_batch, swatch_ratios, whitened_input
from plastic_mapper.engine.training.scenes import Simulator

RECIPE = Recipe(False, patch=48, epochs=20, learning_rate=4e-4, weight_decay=0)
_STEPS = 25
_MEMORY_WEIGHT = 8.0
_POLYMER_WEIGHT = 0.1
_CLEAN_ENOUGH = -1.5
_FORGETTING_WEIGHT = 3.0


def fine_tune(
    old: Model,
    training: Sequence[Patch],
    validation: Sequence[Patch],
    recipe: Recipe,
    device: torch.device,
    checkpoint: Checkpoint,
    reporter: Reporter,
) -> tuple[Model, list[Result]]:
    """On the labels it learns. On simulated scenes it must go on answering as the old model did."""
    torch.manual_seed(recipe.seed)
    new, simulator = deepcopy(old), Simulator(band_table.specimens(), band_table.optics())
    network, teacher = cast(StemmedUNet, new.network), cast(StemmedUNet, deepcopy(old.network))
    old_screen = deepcopy(old.screen)
    classes = torch.from_numpy(class_of_label(old.card.classes)).to(device)
    # Rejected and confirmed items are drawn equally often, however few there are of either.
    kinds = np.array([[each.counts[GROUND] > 0, each.counts[1:].any()] for each in training])
    odds = torch.tensor((kinds / kinds.sum(axis=0).clip(min=1)).sum(axis=1))

    def real(patches: Sequence[Patch], *, vary: bool) -> tuple[Tensor, Tensor]:
        ratios, labels = batch_of(patches, LOG_RATIO, vary=vary)
        return ratios.to(device), labels.to(device)

    def loss_of_step(step: int) -> Tensor:
        chosen = torch.multinomial(odds, recipe.batch, replacement=True).tolist()
        ratios, labels = real([training[n] for n in chosen], vary=True)
        scenes = simulator.batch(layouts.pictures(recipe.batch, recipe.patch))
        pictures, swatches = scenes.ratios.to(device), swatch_batch(simulator).ratios.to(device)
        # Unless simulated plastic also lies on the site's own ground, the network learns to tell
        # the site from the simulator, and grows blind to faint plastic there.
        is_free = functional.max_pool2d((labels != UNASSIGNED).float(), 5, 1, padding=2) == 0
        strewn = (scenes.seen * scenes.counted).to(device) * is_free
        ratios = ratios.lerp(pictures, strewn[..., None])
        with torch.no_grad():
            remembered = teacher(pictures), teacher.judge_pixels(swatches), teacher(ratios)
        answers = network(pictures), network.judge_pixels(swatches), network(ratios)
        everywhere = torch.ones((), device=device)
        drifts = map(_drift, answers, remembered, (everywhere, everywhere, strewn >= 0.5))
        loss = _label_loss(answers[2], labels, classes) + _MEMORY_WEIGHT * sum(drifts)
        if new.screen and old_screen:
            loss += _screen_loss(new.screen, old_screen, ratios, labels, pictures)
        return loss

    def validate() -> dict[str, float]:
        batches = (real(validation[n : n + 16], vary=False) for n in range(0, len(validation), 16))
        losses = [
            _label_loss(network(ratios), labels, classes).item() for ratios, labels in batches
        ]
        return {"validation_loss": float(np.mean(losses))}

    with whitened_input(network.stem[0], log_ratio(swatch_ratios(simulator)), is_trained=True):
        # The batch statistics stay those of all the scenes that it was first trained on.
        parts = nn.ModuleList(filter(None, (network, new.screen))).to(device).eval()
        nn.ModuleList(filter(None, (teacher, old_screen))).to(device).eval()
        # The last epoch is kept, so that the validation ground stays fair for the comparison.
        run = Training(parts, recipe, _STEPS, loss_of_step, validate, keeps_best=False)
        curve = run.run(checkpoint, reporter)
    parts.cpu()
    return new, curve


def _label_loss(logits: Tensor, labels: Tensor, classes: Tensor) -> Tensor:
    is_ground = labels == GROUND
    is_plastic = ~is_ground & (labels != UNASSIGNED)
    # An outline is the model's own or a rough drawing, so only its core is taught as inside.
    is_core = functional.max_pool2d((~is_plastic).float(), 3, stride=1, padding=1) == 0
    named = classes[labels] > 0
    terms = (
        # Pushed no further than needed, or plastic that looks somewhat like it would go too.
        functional.relu(logits[..., ON_PLASTIC][is_ground] - _CLEAN_ENOUGH),
        functional.softplus(-logits[..., ON_PLASTIC][is_plastic]),
        functional.softplus(-logits[..., INSIDE][is_core]),
        _POLYMER_WEIGHT
        * functional.cross_entropy(
            logits[named][:, POLYMER], classes[labels][named] - 1, reduction="none"
        ),
    )
    return torch.stack([each.sum() / max(len(each), 1) for each in terms]).sum()


def _drift(logits: Tensor, remembered: Tensor, counted: Tensor) -> Tensor:
    """The cross-entropy with the old answers, less its lowest possible value."""
    wanted = remembered.sigmoid()
    shows = wanted[..., ON_PLASTIC]
    plain = [
        functional.binary_cross_entropy_with_logits(each, wanted, reduction="none")
        for each in (logits, remembered)
    ]
    drift = plain[0] - plain[1]
    new, old = (each[..., POLYMER].log_softmax(dim=-1) for each in (logits, remembered))
    naming = functional.kl_div(new, old, reduction="none", log_target=True).sum(dim=-1)
    of_plastic = _FORGETTING_WEIGHT * drift[..., ON_PLASTIC] + drift[..., INSIDE]
    of_plastic += _POLYMER_WEIGHT * naming
    return (counted * (drift[..., ON_PLASTIC] + shows * of_plastic)).mean()


def _screen_loss(
    new: Screen, old: Screen, ratios: Tensor, labels: Tensor, scenes: Tensor
) -> Tensor:
    """It must also let through what was drawn, which it may have been the one to miss."""
    is_plastic = ((labels != GROUND) & (labels != UNASSIGNED)).float()
    cells = functional.max_pool2d(is_plastic, CELL, ceil_mode=True)
    missed = (cells * functional.relu(-new(ratios))).sum() / cells.sum().clamp(min=1)
    return missed + functional.mse_loss(new(scenes), old(scenes).detach())
