"""The `train` command: from a folder of spectra to a model file with its card."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from plastic_mapper.engine.inference.devices import choose_device, device_name
from plastic_mapper.engine.networks.card import PAPER_WAVELENGTHS, Card
from plastic_mapper.engine.networks.model import ATTENTION_RESUNET, Model
from plastic_mapper.engine.networks.preprocessing import LOG_RATIO
from plastic_mapper.engine.reporting import SILENT, Reporter, Result
from plastic_mapper.engine.staging import refuse_existing, staged_files
from plastic_mapper.engine.training import band_table, measured
from plastic_mapper.engine.training.loop import fit, picture_batch
from plastic_mapper.engine.training.metrics import pixel_scores
from plastic_mapper.engine.training.scenes import Simulator
from plastic_mapper.engine.training.sensors import nominal_sunlight
from plastic_mapper.engine.training.specimens import Optics
from plastic_mapper.terms import POLYMERS

_SCORED_BATCHES = 100


def train(
    out: Path | str,
    *,
    spectra: Path | str | None = None,
    steps: int = 32_000,
    widths: Sequence[int] = (8, 16, 32),
    stem: Sequence[int] = (64, 32, 16),
    seed: int = 42,
    device: str = "auto",
    overwrite: bool = False,
    reporter: Reporter = SILENT,
) -> Result:
    """Trains a model on simulated scenes. Without `spectra`, on the built-in table of bands."""
    out = Path(out)
    if not overwrite:
        refuse_existing(out)
    chosen = choose_device(device)
    reporter.device(device_name(chosen))
    torch.manual_seed(seed)
    folder = Path(spectra) if spectra else None
    optics = measured.read_optics(folder) if folder else band_table.optics()
    simulators, sources = _simulators(folder, optics)
    model = Model.untrained(
        Card(
            architecture=ATTENTION_RESUNET,
            widths=list(widths),
            stem=list(stem),
            wavelengths=list(PAPER_WAVELENGTHS),
            preprocessing=LOG_RATIO,
            classes=list(POLYMERS),
            threshold=0.5,
            sunlight=[round(value, 4) for value in nominal_sunlight(optics).tolist()],
            training={"scenes": "simulated", "spectra": sources, "steps": steps, "seed": seed},
        )
    )
    with staged_files(out, reporter) as staged:
        fit(model.network, simulators["simulated_training_specimens"], steps, chosen, reporter)
        scores: dict[str, Any] = {
            name: pixel_scores(model, (picture_batch(simulator) for _ in range(_SCORED_BATCHES)))
            for name, simulator in simulators.items()
        }
        replace(model, card=replace(model.card, scores=scores)).save(staged)
    flat = {f"{name}_{key}": value for name, own in scores.items() for key, value in own.items()}
    return {"model": str(out.resolve()), **flat}


def _simulators(folder: Path | None, optics: Optics) -> tuple[dict[str, Simulator], list[str]]:
    """The scenes to train and score on, by name; and whose spectra the training scenes use."""
    if folder is None:
        simulator = Simulator(band_table.specimens(), optics)
        return {"simulated_training_specimens": simulator}, ["built-in table of absorption bands"]
    training = measured.read_specimens(folder, list(measured.TRAINING_LIBRARIES))
    training += measured.read_clear_sheets(folder)
    unseen = measured.read_specimens(folder, measured.TEST_LIBRARIES)
    simulators = {
        "simulated_training_specimens": Simulator(training, optics),
        "simulated_unseen_laboratories": Simulator(unseen, optics),
    }
    return simulators, [*measured.TRAINING_LIBRARIES.values(), measured.OPTICS_CREDIT]
