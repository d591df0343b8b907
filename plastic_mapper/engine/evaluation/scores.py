"""Comparing surveys with the truth."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import shapely

from plastic_mapper.engine.arrays import Array, Floats, Mask
from plastic_mapper.engine.learning.metrics import plastic_scores
from plastic_mapper.engine.surveys.totals import plain_number
from plastic_mapper.terms import POLYMERS

# A find is true, and an item is found, if this share of it lies on the other.
_MIN_OVERLAP = 0.25
_CONFIDENCE_BINS = (0.5, 0.7, 0.8, 0.9, 0.95)


@dataclass(frozen=True)
class Items:
    outlines: Array
    polymers: Array
    pixels: Mask


@dataclass
class Tally:
    """Sums over any number of scenes. Plastic on ground that was not assessed counts as missed."""

    hits: int = 0
    false_pixels: int = 0
    missed_pixels: int = 0
    clean_pixels: int = 0
    true_area: float = 0
    true_items: int = 0
    names: Counter[tuple[str, str]] = field(default_factory=Counter)
    """How often each true polymer was given each name, among the items that were found."""
    confidences: list[float] = field(default_factory=list)
    is_true: list[bool] = field(default_factory=list)
    is_flagged: list[bool] = field(default_factory=list)

    def add(
        self, truth: Items, found: Items, confidences: Floats, flagged: Mask, judged: Mask
    ) -> None:
        self.hits += int((truth.pixels & found.pixels).sum())
        self.false_pixels += int((~truth.pixels & found.pixels).sum())
        self.missed_pixels += int((truth.pixels & ~found.pixels).sum())
        self.clean_pixels += int((~truth.pixels & judged).sum())
        self.true_area += shapely.area(truth.outlines).sum()
        self.true_items += len(truth.outlines)

        shared = shapely.area(shapely.intersection(truth.outlines[:, None], found.outlines))
        is_found = shared.sum(axis=1) >= _MIN_OVERLAP * shapely.area(truth.outlines)
        self.names.update(
            (truth.polymers[item], found.polymers[shared[item].argmax()])
            for item in np.flatnonzero(is_found)
        )
        self.is_true += list(shared.sum(axis=0) >= _MIN_OVERLAP * shapely.area(found.outlines))
        self.confidences += list(confidences)
        self.is_flagged += list(flagged)

    def scores(self) -> dict[str, float | None]:
        hits, false = self.hits, self.false_pixels
        pixels = plastic_scores(
            np.array([[self.clean_pixels - false, false], [self.missed_pixels, hits]])
        )
        is_true, is_flagged = np.array(self.is_true, bool), np.array(self.is_flagged, bool)
        found_items = self.names.total()
        return {
            **{key: plain_number(round(pixels[key], 3)) for key in ("dice", "iou", "kappa")},
            "item_recall": _ratio(found_items, self.true_items),
            "item_precision": _ratio(is_true.sum(), len(is_true)),
            "false_items_per_mpx": _ratio(1e6 * (~is_true).sum(), self.clean_pixels),
            "area_bias": _ratio(hits + false - self.true_area, self.true_area),
            "polymer_right": _ratio(sum(self.names[each, each] for each in POLYMERS), found_items),
            "calibration_error": self._calibration_error(is_true),
            "flagged": _ratio(is_flagged.sum(), len(is_true)),
            "unflagged_precision": _ratio((is_true & ~is_flagged).sum(), (~is_flagged).sum()),
        }

    def _calibration_error(self, is_true: Mask) -> float | None:
        """The mean gap between confidence and the share of true items, over bins of confidence."""
        bins = np.digitize(self.confidences, _CONFIDENCE_BINS)
        gaps = np.bincount(bins, np.array(self.confidences) - is_true)
        return _ratio(np.abs(gaps).sum(), len(is_true))


def _ratio(part: float, whole: float) -> float | None:
    return round(float(part / whole), 3) if whole else None
