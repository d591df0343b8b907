"""What the network sees: each spectrum against the spectrum of the scene's usual ground.

The ratio cancels sunlight, atmosphere, sensor gain and exposure alike, so one model serves
reflectance, radiance and raw counts.
"""

from torch import Tensor

LOG_RATIO = "log-ratio"

# Noise takes dark pixels to zero and below, where the logarithm has no bound.
RATIO_LIMITS = (0.02, 50.0)


def log_ratio_(ratios: Tensor) -> Tensor:
    """The network's input, computed in place."""
    return ratios.clamp_(*RATIO_LIMITS).log_()
