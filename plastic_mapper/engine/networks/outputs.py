"""What a network's outputs mean.

Whether a thing is plastic and where its edge runs are asked apart. Were they one output, doubt
about an item would shrink its outline, and certainty would swell it.
"""

from torch import Tensor

ON_PLASTIC = 0
"""The pixel shows some of a plastic item."""
INSIDE = 1
"""If it does: the item covers half of it or more."""
POLYMER = slice(2, None)


def plastic_probability(logits: Tensor) -> Tensor:
    return logits[..., ON_PLASTIC].minimum(logits[..., INSIDE]).float().sigmoid()
