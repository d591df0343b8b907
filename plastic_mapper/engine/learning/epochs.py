"""The loop over epochs. After each, all is saved that is needed to go on after an interruption."""

import json
import math
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from plastic_mapper.engine.errors import InputError
from plastic_mapper.engine.learning.recipes import Recipe
from plastic_mapper.engine.reporting import Reporter, Result
from plastic_mapper.engine.surveys.totals import plain_number

_WARM_UP = 0.05


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    job: str
    """Says what is being trained on what. Another job's checkpoint is not used."""

    def load(self) -> tuple[dict[str, Tensor], list[Result]] | None:
        try:
            with safe_open(self.path, "pt") as file:
                notes = file.metadata() or {}
        except (OSError, SafetensorError):
            return None
        is_own = notes.get("job") == self.job
        return (load_file(self.path), json.loads(notes["curve"])) if is_own else None

    def save(self, tensors: dict[str, Tensor], curve: list[Result]) -> None:
        partial = self.path.with_name(f"{self.path.name}.partial")
        tensors = {name: each.contiguous() for name, each in tensors.items()}
        save_file(tensors, partial, {"job": self.job, "curve": json.dumps(curve)})
        partial.replace(self.path)


@dataclass
class Training:
    network: nn.Module
    recipe: Recipe
    steps: int
    """In an epoch."""
    loss_of_step: Callable[[int], Tensor]
    validate: Callable[[], dict[str, float]]
    """Gives `validation_loss`, and anything else that belongs in the curves."""
    keeps_best: bool
    curve: list[Result] = field(default_factory=list)

    def run(self, checkpoint: Checkpoint, reporter: Reporter) -> list[Result]:
        recipe, kind = (
            self.recipe,
            torch.optim.Adam if self.recipe.is_the_papers else torch.optim.AdamW,
        )
        optimiser = kind(self.network.parameters(), weight_decay=recipe.weight_decay)
        best = self._resume(checkpoint, optimiser)
        for row in self.curve:
            reporter.row("epoch", row)
        while len(self.curve) < recipe.epochs and self._epochs_since_best() < recipe.patience:
            figures = {"loss": self._train_an_epoch(optimiser, reporter)}
            with torch.no_grad():
                figures |= self.validate()
            plain = {key: plain_number(float(value)) for key, value in figures.items()}
            self.curve.append({"epoch": len(self.curve) + 1, **plain})
            if not self._epochs_since_best():
                best = deepcopy(self.network.state_dict())
            parts = {"now": self.network.state_dict(), "best": best}
            parts |= {str(n): state for n, state in optimiser.state_dict()["state"].items()}
            tensors = {
                f"{p}/{key}": each for p, part in parts.items() for key, each in part.items()
            }
            checkpoint.save(tensors, self.curve)
            reporter.row("epoch", self.curve[-1])
        self.network.load_state_dict(best)
        return self.curve

    def _train_an_epoch(self, optimiser: torch.optim.Optimizer, reporter: Reporter) -> float:
        # Seeded afresh, so that a resumed run equals an unbroken one.
        torch.manual_seed(self.recipe.seed * 100_003 + len(self.curve))
        done, total, losses = len(self.curve) * self.steps, self.recipe.epochs * self.steps, 0.0
        for step in range(self.steps):
            share = (done + step + 1) / (total + 1)
            pace = min(share / _WARM_UP, (1 + math.cos(math.pi * share)) / 2)
            for group in optimiser.param_groups:
                group["lr"] = self.recipe.learning_rate * (1 if self.recipe.is_the_papers else pace)
            optimiser.zero_grad()
            loss = self.loss_of_step(step)
            loss.backward()
            optimiser.step()
            losses += loss.item()
            reporter.progress(done + step + 1, total)
        if not math.isfinite(losses):
            raise InputError(
                "The training", "its loss has run away", "Give a lower --learning-rate"
            )
        return losses / self.steps

    def _epochs_since_best(self) -> int:
        losses = [float(row["validation_loss"] or 0) for row in self.curve]
        return losses[::-1].index(min(losses)) if losses and self.keeps_best else 0

    def _resume(
        self, checkpoint: Checkpoint, optimiser: torch.optim.Optimizer
    ) -> dict[str, Tensor]:
        """Returns the best weights so far."""
        if not (saved := checkpoint.load()):
            return {}
        parts: dict[str, dict[str, Tensor]] = {}
        for name, tensor in saved[0].items():
            part, _, key = name.partition("/")
            parts.setdefault(part, {})[key] = tensor
        self.curve, best = saved[1], parts.pop("best")
        self.network.load_state_dict(parts.pop("now"))
        state = {int(number): tensors for number, tensors in parts.items()}
        optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
        return best
