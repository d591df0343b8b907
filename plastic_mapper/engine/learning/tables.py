"""The tables and figures of a cross-validation."""

import time
from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import TypedDict

import numpy as np
import torch
from torch.utils.flop_counter import FlopCounterMode

from plastic_mapper.engine.learning import plots
from plastic_mapper.engine.learning.fitting import Pupil
from plastic_mapper.engine.learning.metrics import SCORES, scores_of
from plastic_mapper.engine.outputs.formats import write_table
from plastic_mapper.engine.reporting import Result
from plastic_mapper.engine.surveys.totals import plain_number

_TILE = 128
_TIMED_RUNS = 3


class Fold(TypedDict):
    network: str
    preprocessing: str
    flight: str
    confusion: list[list[int]]
    curve: list[Result]
    cost: dict[str, float]


@torch.no_grad()
def cost_of(pupil: Pupil) -> dict[str, float]:
    """For one of the drone paper's tiles. A multiplication and an addition are two FLOPs."""
    network = pupil.network.eval()
    tile = torch.rand(1, _TILE, _TILE, len(pupil.card.wavelengths), device=pupil.device)
    with FlopCounterMode(display=False) as counter:
        network(tile)
    seconds = []
    for _ in range(_TIMED_RUNS):
        started = time.perf_counter()
        network(tile).cpu()
        seconds.append(time.perf_counter() - started)
    stored = network.body.state_dict()
    return {
        "weights": sum(
            each.numel()
            for key, each in stored.items()
            if ".norm.running" not in key and "num_batches" not in key
        ),
        "gflops": counter.get_total_flops() / 1e9,
        "latency_ms": 1000 * min(seconds),
    }


def write_tables(folder: Path, folds: Sequence[Fold], names: Sequence[str]) -> list[Result]:
    """Returns a row for each method, with the plastic's scores."""
    classes = {name: slice(number, number + 1) for number, name in enumerate(names)}
    classes["plastic"] = slice(1, None)
    by_flight: list[Result] = []
    by_method: list[Result] = []
    for (network, preprocessing), group in groupby(folds, itemgetter("network", "preprocessing")):
        own, method = list(group), {"network": network, "preprocessing": preprocessing}
        cost = {key: np.median([fold["cost"][key] for fold in own]) for key in own[0]["cost"]}
        for name, members in classes.items():
            scores = [scores_of(np.array(fold["confusion"]), members) for fold in own]
            by_flight += [
                {**method, "flight": fold["flight"], "class": name, **_rounded(each)}
                for fold, each in zip(own, scores, strict=True)
            ]
            figures: dict[str, float] = {}
            for key in SCORES:
                known = [each[key] for each in scores if not np.isnan(each[key])] or [np.nan]
                spread = np.std(known, ddof=1) if len(known) > 1 else np.nan
                figures |= {key: float(np.mean(known)), f"{key}_sd": float(spread)}
            by_method.append(
                {**method, "class": name, "flights": len(own), **_rounded(figures | cost)}
            )
        _write_figures(folder / f"{network}_{preprocessing}", own, names)
    for file, rows in ("by_flight.csv", by_flight), ("by_method.csv", by_method):
        write_table(
            folder / file, {key: np.array([row[key] for row in rows], object) for key in rows[0]}
        )
    return [row for row in by_method if row["class"] == "plastic"]


def _write_figures(folder: Path, folds: Sequence[Fold], names: Sequence[str]) -> None:
    confusion = np.sum([fold["confusion"] for fold in folds], axis=0)
    columns = {f"as_{name}": column for name, column in zip(names, confusion.T, strict=True)}
    write_table(folder / "confusion.csv", {"true": np.array(names, object), **columns})
    plots.save_confusion(folder / "confusion.png", confusion, names)
    if folds[0]["curve"]:
        plots.save_curves(folder / "curves.png", [fold["curve"] for fold in folds])


def _rounded(figures: dict[str, float]) -> Result:
    return {key: plain_number(round(float(value), 4)) for key, value in figures.items()}
