"""The training loop."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import fields

import torch
from torch import Tensor, nn
from torch.nn.utils import parametrize

from plastic_mapper.engine.inference.devices import fast_precision
from plastic_mapper.engine.networks.preprocessing import log_ratio
from plastic_mapper.engine.networks.stemmed import StemmedUNet
from plastic_mapper.engine.training import layouts
from plastic_mapper.engine.training.losses import outline_loss, spectral_loss
from plastic_mapper.engine.training.optimiser import Optimiser
from plastic_mapper.engine.training.scenes import Batch, Simulator


def picture_batch(simulator: Simulator) -> Batch:
    return simulator.batch(layouts.pictures(count=16, size=40))


def swatch_batch(simulator: Simulator) -> Batch:
    return simulator.batch(layouts.swatches(count=96, materials=24), vetting=0.1)


def swatch_ratios(simulator: Simulator) -> Tensor:
    """Thousands of spectra (count, bands) of all kinds."""
    return torch.cat([swatch_batch(simulator).ratios.flatten(0, 2) for _ in range(8)])


def fit(
    network: StemmedUNet,
    simulator: Simulator,
    steps: int,
    device: torch.device,
    advance: Callable[[], None],
) -> None:
    """Each step sees fresh pictures, and fresh swatches for the per-pixel layers."""
    with ExitStack() as stack:
        if network.stem:
            stack.enter_context(
                whitened_input(network.stem[0], log_ratio(swatch_ratios(simulator)))
            )
        network.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
        optimiser = Optimiser(network, steps)
        for _ in range(steps):
            pictures = _moved(picture_batch(simulator), device)
            swatches = _moved(swatch_batch(simulator), device)
            # Half precision on a GPU would need scaled losses, and the simulator sets the pace.
            with fast_precision(device, enabled=device.type == "cpu"):
                logits = network(pictures.ratios).float()
                single = network.judge_pixels(swatches.ratios).float()
            loss = spectral_loss(logits, pictures) + spectral_loss(single, swatches)
            optimiser.step(loss + outline_loss(logits, pictures))
            advance()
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
def whitened_input(
    layer: nn.Module, spectra: Tensor, *, is_trained: bool = False
) -> Iterator[None]:
    """Trains a first layer on decorrelated spectra, then folds that into its weights.

    Colour varies a hundred times more than the polymers' bands, and would drown their gradients.
    """
    roughness = spectra.diff(dim=1).abs().mean(dim=1)
    quiet = spectra[roughness < roughness.quantile(0.7)]
    whitening = _Whitening(quiet)
    if is_trained:
        weight = layer.get_parameter("weight")
        weight.data = (weight.double() @ whitening.matrix.double().inverse()).float().detach()
    parametrize.register_parametrization(layer, "weight", whitening)
    yield
    parametrize.remove_parametrizations(layer, "weight")


def _moved(batch: Batch, device: torch.device) -> Batch:
    return Batch(*(getattr(batch, field.name).to(device) for field in fields(batch)))
