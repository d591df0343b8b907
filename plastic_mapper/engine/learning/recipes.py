"""How a network is trained, and which patches it is kept from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from plastic_mapper.engine.errors import InputError
from plastic_mapper.engine.learning.flights import Patch
from plastic_mapper.engine.learning.labels import GROUND
from plastic_mapper.engine.networks.preprocessing import LOG_RATIO

# So many patches each way lie in one place.
_PLACE = 2


@dataclass(frozen=True)
class Recipe:
    is_the_papers: bool
    """Adam at a fixed rate over whole passes, with no augmentation and a split patch by patch."""
    patch: int
    epochs: int
    learning_rate: float
    patience: int = 10
    batch: int = 8
    weight_decay: float = 1e-4
    seed: int = 42

    @classmethod
    def named(cls, name: str, **changes: float | None) -> "Recipe":
        if name not in RECIPES:
            raise InputError(f"--recipe {name}", "there is none such", "Give default or paper")
        given = {key: value for key, value in changes.items() if value is not None}
        return replace(RECIPES[name], **given)  # type: ignore[arg-type]

    @property
    def preprocessing(self) -> str:
        """What is used unless another is asked for."""
        return "none" if self.is_the_papers else LOG_RATIO

    def usable(self, patches: Sequence[Patch]) -> list[Patch]:
        def is_whole(patch: Patch) -> bool:
            cube = patch.cube.cube
            fits = patch.top + patch.side <= cube.rows and patch.left + patch.side <= cube.columns
            return fits and 2 * patch.counts.sum() >= patch.side**2

        return list(filter(is_whole, patches) if self.is_the_papers else patches)


RECIPES = {
    "default": Recipe(
        False, patch=64, epochs=20, learning_rate=3e-3, patience=20, weight_decay=0.02
    ),
    "paper": Recipe(True, patch=128, epochs=100, learning_rate=1e-4),
}


def split(
    patches: Sequence[Patch], seed: int, *, by_place: bool, one_in: int = 5
) -> tuple[list[Patch], list[Patch]]:
    """For training and for validation, each with its share of the plastic."""
    size = _PLACE if by_place and len(patches) >= one_in * _PLACE**2 else 1

    def place(patch: Patch) -> tuple[str, str, int, int]:
        block = patch.top // (size * patch.side), patch.left // (size * patch.side)
        return patch.flight, str(patch.file), *block

    def plastic_share(group: list[Patch]) -> float:
        counts = np.sum([patch.counts for patch in group], axis=0)
        return float(1 - counts[GROUND] / counts.sum())

    generator = np.random.default_rng(seed)
    groups = [list(group) for _, group in groupby(sorted(patches, key=place), place)]
    shuffled = [groups[n] for n in generator.permutation(len(groups))]
    groups = sorted(shuffled, key=plastic_share)[::-1]
    strata = [
        range(start, min(start + one_in, len(groups))) for start in range(0, len(groups), one_in)
    ]
    held_out = {generator.choice(each) for each in strata if len(each) > one_in // 2}
    parts: tuple[list[Patch], list[Patch]] = [], []
    for number, group in enumerate(groups):
        parts[number in held_out].extend(group)
    if not all(parts):
        raise InputError(
            "The labels",
            f"they give {len(patches)} usable patches, too few to keep some for validation",
            "Label more ground, or give a smaller --patch",
        )
    return parts
