"""The training loop."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields

import torch
from torch import Tensor, nn
from torch.nn.utils import parametrize

from plastic_mapper.engine.networks.unet import AttentionResUNet
from plastic_mapper.engine.reporting import Reporter
from plastic_mapper.engine.training import layouts
from plastic_mapper.engine.training.losses import segmentation_loss
from plastic_mapper.engine.training.optimiser import Optimiser
from plastic_mapper.engine.training.scenes import Batch, Simulator


def picture_batch(simulator: Simulator) -> Batch:
    return simulator.batch(layouts.pictures(count=16, size=40))


def _swatch_batch(simulator: Simulator) -> Batch:
    return simulator.batch(layouts.swatches(count=96, materials=24), vetting=0.1)


def fit(
    network: AttentionResUNet,
    simulator: Simulator,
    steps: int,
    device: torch.device,
    reporter: Reporter,
) -> None:
    """Each step sees fresh pictures, and fresh swatches for the per-pixel layers."""
    with _whitened_input(network, simulator):
        network.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
        optimiser = Optimiser(network, steps)
        for step in range(steps):
            pictures = _moved(picture_batch(simulator), device)
            swatches = _moved(_swatch_batch(simulator), device)
            loss = segmentation_loss(network(pictures.inputs), pictures)
            loss += segmentation_loss(network.judge_pixels(swatches.inputs), swatches)
            optimiser.step(loss)
            reporter.progress(step + 1, steps)
    network.cpu().eval()


class _Whitening(nn.Module):
    matrix: Tensor

    def __init__(self, spectra: Tensor) -> None:
        super().__init__()
        variance, directions = torch.linalg.eigh(spectra.mT @ spectra / len(spectra))
        self.register_buffer("matrix", (directions * variance.clamp(min=1e-6).rsqrt()).mT)

    def forward(self, weight: Tensor) -> Tensor:
        return weight @ self.matrix


@contextmanager
def _whitened_input(network: AttentionResUNet, simulator: Simulator) -> Iterator[None]:
    """Trains the first layer on decorrelated spectra, then folds that into its weights.

    Colour varies a hundred times more than the polymers' bands, and would drown their gradients.
    """
    if not network.stem:
        yield
        return
    spectra = torch.cat([_swatch_batch(simulator).inputs.flatten(0, 2) for _ in range(8)])
    roughness = spectra.diff(dim=1).abs().mean(dim=1)
    quiet = spectra[roughness < roughness.quantile(0.7)]
    parametrize.register_parametrization(network.stem[0], "weight", _Whitening(quiet))
    yield
    parametrize.remove_parametrizations(network.stem[0], "weight")


def _moved(batch: Batch, device: torch.device) -> Batch:
    return Batch(*(getattr(batch, field.name).to(device) for field in fields(batch)))
