"""From a folder of spectra, by way of simulated scenes, to a model of the shipped kind."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import cast

import torch

from plastic_mapper.engine.errors import InputError
from plastic_mapper.engine.inference.devices import choose_device, device_name
from plastic_mapper.engine.networks.card import PAPER_WAVELENGTHS, Card
from plastic_mapper.engine.networks.model import ATTENTION_RESUNET, Model
from plastic_mapper.engine.networks.preprocessing import LOG_RATIO
from plastic_mapper.engine.networks.screen import Screen
from plastic_mapper.engine.networks.stemmed import StemmedUNet
from plastic_mapper.engine.reporting import SILENT, Reporter, Result
from plastic_mapper.engine.staging import refuse_existing, staged_files
from plastic_mapper.engine.training import band_table, measured
from plastic_mapper.engine.training.calibration import fit_confidence, widen_outlines
from plastic_mapper.engine.training.loop import fit, picture_batch
from plastic_mapper.engine.training.scenes import Simulator
from plastic_mapper.engine.training.screening import fit_screen
from plastic_mapper.engine.training.sensors import nominal_sunlight
from plastic_mapper.engine.training.specimens import Optics, Specimen
from plastic_mapper.terms import POLYMERS

_CALIBRATION_BATCHES = 400
_SCREEN_WIDTH = 8
_MIN_SCREEN_STEPS = 4000


def train_on_simulations(
    out: Path | str,
    *,
    spectra: Path | str | None = None,
    hold_out: bool = False,
    steps: int = 26_000,
    widths: Sequence[int] = (8, 16, 32),
    stem: Sequence[int] = (64, 32, 16),
    seed: int = 42,
    device: str = "auto",
    overwrite: bool = False,
    reporter: Reporter = SILENT,
) -> Result:
    """Trains a model on simulated scenes. Without `spectra`, on the built-in table of bands.

    `hold_out` leaves out the specimens that `evaluate` tests on.
    """
    out = Path(out)
    if not overwrite:
        refuse_existing(out)
    if not widths:
        raise InputError("--widths", "none was given", "Give some, such as 8,16,32")
    chosen = choose_device(device)
    reporter.device(device_name(chosen))
    torch.manual_seed(seed)
    specimens, optics, sources = _training_material(Path(spectra) if spectra else None, hold_out)
    simulator = Simulator(specimens, optics)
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
            training={
                "scenes": "simulated",
                "spectra": sources,
                "hold_out": hold_out,
                "steps": steps,
                "seed": seed,
            },
        )
    )
    done = count(1)

    def advance() -> None:
        reporter.progress(next(done), steps + _screen_steps(steps))

    with staged_files(out, reporter) as staged:
        fit(cast(StemmedUNet, model.network), simulator, steps, chosen, advance)
        _finished(model, simulator, steps, seed, advance).save(staged)
    return {"model": str(out.resolve()), "specimens": len(specimens), "steps": steps}


def _finished(
    model: Model, simulator: Simulator, steps: int, seed: int, advance: Callable[[], None]
) -> Model:
    """The trained network with true areas, a calibrated confidence and a screen."""
    torch.manual_seed(seed + 1)
    widen_outlines(model)
    fresh = (picture_batch(simulator) for _ in range(min(steps, _CALIBRATION_BATCHES)))
    card = replace(model.card, confidence=fit_confidence(model, fresh))
    if not _screen_steps(steps):
        return replace(model, card=card)
    screen = Screen(len(card.wavelengths), _SCREEN_WIDTH)
    fit_screen(screen, cast(StemmedUNet, model.network), simulator, _screen_steps(steps), advance)
    return Model(replace(card, screen=_SCREEN_WIDTH), model.network, screen)


def _screen_steps(steps: int) -> int:
    """A screen with less training could lose items, so a short run goes without one."""
    return steps if steps >= _MIN_SCREEN_STEPS else 0


def _training_material(
    folder: Path | None, hold_out: bool
) -> tuple[list[Specimen], Optics, list[str]]:
    """The spectra to train on, and whose they are."""
    if folder is None:
        if hold_out:
            raise InputError("--hold-out", "the band table has nothing to spare", "Give --spectra")
        return band_table.specimens(), band_table.optics(), ["built-in table of absorption bands"]
    kept, held_out = measured.read_split(folder)
    specimens = kept + measured.read_clear_sheets(folder) + ([] if hold_out else held_out)
    sources = [*measured.TRAINING_LIBRARIES.values(), measured.OPTICS_CREDIT]
    return specimens, measured.read_optics(folder), sources
