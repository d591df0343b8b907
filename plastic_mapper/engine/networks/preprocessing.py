"""What the network sees: each spectrum against the spectrum of the scene's usual ground.

The ratio cancels sunlight, atmosphere, sensor gain and exposure alike, so one model serves
reflectance, radiance and raw counts.
"""

from torch import Tensor

LOG_RATIO = "log-ratio"

# Noise takes dark pixels to zero and below, where a plain logarithm would magnify it without bound.
_PEDESTAL = 0.1
_LIMITS = (0.04, 50.0)


def log_ratio(ratios: Tensor) -> Tensor:
    """0 for the usual ground."""
    return ratios.mul(1 - _PEDESTAL).add_(_PEDESTAL).clamp_(*_LIMITS).log_()
