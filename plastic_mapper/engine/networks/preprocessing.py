"""What a network sees of a spectrum. Bands are the last axis.

The shipped model sees each spectrum against that of the scene's usual ground. The ratio cancels
sunlight, atmosphere, sensor gain and exposure alike, so one model serves reflectance, radiance and
raw counts. The papers' methods see the cube's values as they are.
"""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

from plastic_mapper.engine.arrays import Floats

LOG_RATIO = "log-ratio"
IN_THE_CUBES_UNITS = ("none", "first-derivative", "second-derivative", "hyper-hsv")

# Noise takes dark pixels to zero and below, where a plain logarithm would magnify it without bound.
_PEDESTAL = 0.1
_LIMITS = (0.04, 50.0)
_MAX_BAND_RATIO = 10.0


def log_ratio(ratios: Tensor) -> Tensor:
    """0 for the usual ground."""
    return ratios.new_full((), _PEDESTAL).add(ratios, alpha=1 - _PEDESTAL).clamp_(*_LIMITS).log_()


def log_derivative(spectra: Tensor) -> Tensor:
    ratios = (spectra[..., 1:] / spectra[..., :-1]).nan_to_num(1)
    return ratios.clamp(0, _MAX_BAND_RATIO) - 1


def spectral_norm(spectra: Tensor) -> Tensor:
    return functional.normalize(spectra, dim=-1)


def hue_vector(spectra: Tensor) -> Tensor:
    """Liu, Lee and Chahl's: the direction in the plane at right angles to grey."""
    rest = _sums_to_the_end(spectra)[..., 1:]
    count = torch.arange(spectra.shape[-1], 1, -1).to(spectra)
    chroma = ((count - 1) * spectra[..., :-1] - rest) / (count * (count - 1)).sqrt()
    return spectral_norm(chroma)


def hyper_hue(spectra: Tensor) -> Tensor:
    """The hue as hyperspherical angles. Only the last goes round the whole circle."""
    hue = hue_vector(spectra)
    rest = _sums_to_the_end(hue.square())[..., 1:-1].sqrt()
    return torch.atan2(torch.cat([rest, hue[..., -1:]], dim=-1), hue[..., :-1])


def hyper_hsv(spectra: Tensor) -> Tensor:
    saturation = spectra.amax(dim=-1) - spectra.amin(dim=-1)
    return torch.cat([hyper_hue(spectra), torch.stack([saturation, spectra.mean(dim=-1)], -1)], -1)


def _sums_to_the_end(values: Tensor) -> Tensor:
    return values.flip(-1).cumsum(dim=-1).flip(-1)


METHODS: dict[str, Callable[[Tensor], Tensor]] = {
    LOG_RATIO: log_ratio,
    "none": Tensor.clone,
    "level": Tensor.clone,
    "first-derivative": Tensor.diff,
    "second-derivative": lambda spectra: spectra.diff(n=2),
    "log-derivative": log_derivative,
    "spectral-norm": spectral_norm,
    "hyper-hue": hyper_hue,
    "hyper-hsv": hyper_hsv,
}


def input_scale(method: str, ground: Floats, dark: Floats) -> tuple[Floats, Floats] | None:
    """The gain and offset that turn a flight's ratios into what a method starts from, if any."""
    if method == LOG_RATIO:
        return None
    level = (ground + dark).mean() if method == "level" else 1
    return ground / level, dark / level
