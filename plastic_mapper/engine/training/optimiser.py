"""Muon for the weight matrices and AdamW for the rest, on one schedule.

This network learns markedly faster so than under AdamW alone.
"""

import torch
from torch import Tensor, nn

_PEAK_LEARNING_RATE = 6e-3
_WEIGHT_DECAY = 0.02
_MAX_GRADIENT_NORM = 1.0
_MIN_MATRIX_SIDE = 8


class Optimiser:
    """The network must be on its device already, with its channels last."""

    def __init__(self, network: nn.Module, steps: int) -> None:
        self._network = network
        weights = list(network.parameters())
        # Muon takes only matrices, so it gets views that share their memory with the kernels.
        self._views = {
            each: nn.Parameter(_channels_last(each.data).view(len(each), -1))
            for each in weights
            if min(len(each), each[0].numel()) >= _MIN_MATRIX_SIDE
        }
        self._optimisers: list[torch.optim.Optimizer] = [
            torch.optim.AdamW([w for w in weights if w not in self._views], weight_decay=0),
        ]
        if self._views:
            muon = torch.optim.Muon(
                self._views.values(), weight_decay=_WEIGHT_DECAY, adjust_lr_fn="match_rms_adamw"
            )
            self._optimisers.append(muon)
        self._schedules = [
            torch.optim.lr_scheduler.OneCycleLR(
                each, _PEAK_LEARNING_RATE, total_steps=steps, pct_start=0.05, cycle_momentum=False
            )
            for each in self._optimisers
        ]

    def step(self, loss: Tensor) -> None:
        self._network.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(self._network.parameters(), _MAX_GRADIENT_NORM)
        for weight, view in self._views.items():
            if weight.grad is not None:
                view.grad = _channels_last(weight.grad).reshape(view.shape)
        for optimiser, schedule in zip(self._optimisers, self._schedules, strict=True):
            optimiser.step()
            schedule.step()


def _channels_last(weight: Tensor) -> Tensor:
    return weight.movedim(1, -1)
