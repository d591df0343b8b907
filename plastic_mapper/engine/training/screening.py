"""Teaching the screen to foresee where a trained network finds something."""

from collections import deque
from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

from plastic_mapper.engine.inference.devices import fast_precision
from plastic_mapper.engine.networks.outputs import ON_PLASTIC, plastic_probability
from plastic_mapper.engine.networks.screen import CELL, Screen
from plastic_mapper.engine.networks.stemmed import StemmedUNet
from plastic_mapper.engine.training.loop import picture_batch, swatch_ratios, whitened_input
from plastic_mapper.engine.training.optimiser import Optimiser
from plastic_mapper.engine.training.scenes import Simulator

# A cell that is wrongly passed loses plastic; one that is wrongly doubted, a few microseconds.
_MISS_WEIGHT = 30.0
# Simulating and judging a batch takes three times as long as learning from it.
_STEPS_PER_BATCH = 4
_BATCHES_KEPT = 100


def fit_screen(
    screen: Screen,
    network: StemmedUNet,
    simulator: Simulator,
    steps: int,
    advance: Callable[[], None],
) -> None:
    ratios = swatch_ratios(simulator)
    with whitened_input(
        screen.shapes, ratios / ratios.mean(dim=1, keepdim=True).clamp(min=0.1) - 1
    ):
        screen.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        optimiser = Optimiser(screen, steps)
        recent: deque[tuple[Tensor, Tensor]] = deque(maxlen=_BATCHES_KEPT)
        for step in range(steps):
            if step % _STEPS_PER_BATCH == 0:
                ratios = picture_batch(simulator).ratios
                with torch.no_grad(), fast_precision(ratios.device):
                    recent.append((ratios, network(ratios).float()))
            ratios, logits = recent[int(torch.randint(len(recent), ()))]
            optimiser.step(_loss(screen(ratios), logits))
            advance()


def _loss(doubt: Tensor, logits: Tensor) -> Tensor:
    plastic = functional.max_pool2d(plastic_probability(logits), CELL)
    # Cells on an item's rim may go either way.
    clean = 1 - functional.max_pool2d(logits[..., ON_PLASTIC].sigmoid(), CELL)
    wanted = _MISS_WEIGHT * (2 * plastic - 0.2).clamp(0, 1)
    return (wanted * functional.softplus(-doubt) + clean * functional.softplus(doubt)).mean()
