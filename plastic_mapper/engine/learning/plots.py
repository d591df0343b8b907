"""Learning curves, confusion matrices and error maps, as PNG files."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.image import imsave

from plastic_mapper.engine.arrays import Array
from plastic_mapper.engine.reporting import Result

UNSCORED = 0
# Unscored, true ground, true plastic, false plastic, missed, and the wrong polymer.
_ERROR_COLOURS = np.array(
    [(0, 0, 0), (200, 200, 200), (255, 255, 255), (0, 114, 178), (230, 159, 0), (204, 121, 167)],
    np.uint8,
)
_PANELS = {
    "Loss": ("loss", "validation_loss"),
    "Validation": ("validation_accuracy", "validation_dice"),
}


def save_curves(path: Path, curves: Sequence[Sequence[Result]]) -> None:
    panels = {title: keys for title, keys in _PANELS.items() if keys[0] in curves[0][0]}
    figure = Figure((4.5 * len(panels), 3.2), layout="constrained")
    for axes, (title, keys) in zip(
        figure.subplots(1, len(panels), squeeze=False)[0], panels.items(), strict=True
    ):
        for key, colour in zip(keys, ("#0072b2", "#e69f00"), strict=True):
            for curve in curves:
                values = np.array([row[key] for row in curve], float)
                (line,) = axes.plot(np.arange(len(curve)) + 1, values, color=colour, lw=1)
            line.set_label(key.replace("_", " "))
        axes.set(title=title, xlabel="Epoch")
        axes.legend()
    figure.savefig(path)


def save_confusion(path: Path, confusion: Array, names: Sequence[str]) -> None:
    shares = confusion / confusion.sum(axis=1, keepdims=True).clip(min=1)
    figure = Figure((2.2 + 0.7 * len(names),) * 2, layout="constrained")
    axes = figure.subplots()
    axes.imshow(shares, "Blues", vmin=0, vmax=1)
    for (row, column), share in np.ndenumerate(shares):
        axes.text(
            column, row, f"{share:.3f}", ha="center", va="center", color="kw"[int(share > 0.5)]
        )
    ticks = range(len(names))
    axes.set(xticks=ticks, yticks=ticks, xticklabels=names, yticklabels=names)
    axes.set(xlabel="Given", ylabel="True")
    figure.savefig(path)


def outcomes_of(true: Array, given: Array) -> Array:
    """Indices into the colours of an error map."""
    tests = true < 0, (true == 0) & (given == 0), true == given, true == 0, given == 0
    return np.select(tests, range(len(tests)), len(tests))


def save_errors(path: Path, outcomes: Array) -> None:
    imsave(path, _ERROR_COLOURS[outcomes])
