"""Choosing some of a survey's items."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import shapely

from plastic_mapper.engine.arrays import Array, Mask
from plastic_mapper.engine.errors import InputError
from plastic_mapper.engine.outputs.layers import Layer
from plastic_mapper.engine.vectors import read_polygons
from plastic_mapper.terms import CHANGES, COUNTED_OUTCOMES, COUNTED_STATUSES, POLYMER_LABELS

Names = str | Sequence[str] | None
"""A list, or one text with commas."""


@dataclass(frozen=True, kw_only=True)
class Selection:
    """An item must pass every test that is set."""

    status: Names = None
    outcome: Names = None
    polymer: Names = None
    change: Names = None
    min_area: float | None = None
    min_length: float | None = None
    max_length: float | None = None
    min_confidence: float | None = None
    area: Path | str | None = None

    def of(self, items: Layer) -> Layer:
        fields = items.fields
        outcomes = np.where(fields["outcome"].astype(bool), fields["outcome"], "none")
        # Rounded as in the statistics, so that a size class selects just what it counts.
        lengths = fields["length_m"].round(3)
        # What a person has drawn is beyond doubt.
        confidences = np.nan_to_num(fields["confidence"], nan=1)
        chosen = (
            _among("--status", self.status, COUNTED_STATUSES, fields["status"])
            & _among("--outcome", self.outcome, COUNTED_OUTCOMES, outcomes)
            & _among("--polymer", self.polymer, POLYMER_LABELS, fields["polymer"])
            & _reaches("--min-area", self.min_area, fields["area_m2"])
            & _reaches("--min-length", self.min_length, lengths)
            & _reaches("--max-length", self.max_length, lengths, from_above=True)
            & _reaches("--min-confidence", self.min_confidence, confidences, highest=1)
        )
        if self.change:
            if "change" not in fields:
                raise InputError("--change", "a survey has no changes", "Give it for a comparison")
            chosen &= _among("--change", self.change, CHANGES, fields["change"])
        if self.area:
            ground = read_polygons(self.area).in_crs(items.crs)
            shapely.prepare(ground)
            chosen &= shapely.intersects(ground, items.points)
        return items[chosen]


def _among(option: str, wanted: Names, choices: Sequence[str], values: Array) -> Mask:
    if not wanted:
        return np.ones(len(values), bool)
    by_spelling = {choice.lower(): choice for choice in choices}
    names = [name.strip() for name in (wanted.split(",") if isinstance(wanted, str) else wanted)]
    if unknown := [name for name in names if name.lower() not in by_spelling]:
        raise InputError(
            f"{option} {unknown[0]}", "it cannot be chosen", f"Give any of {', '.join(choices)}"
        )
    return np.isin(values, [by_spelling[name.lower()] for name in names])


def _reaches(
    option: str,
    limit: float | None,
    values: Array,
    *,
    from_above: bool = False,
    highest: float = math.inf,
) -> Mask:
    if limit is None:
        return np.ones(len(values), bool)
    if not 0 <= limit <= highest:
        remedy = "Give 0 or more" if highest == math.inf else f"Give a value from 0 to {highest}"
        raise InputError(f"{option} {limit}", "it is out of range", remedy)
    if np.isnan(values).any():
        raise InputError(option, "this survey has no scale", "Map it again with --pixel-size")
    return values <= limit if from_above else values >= limit
