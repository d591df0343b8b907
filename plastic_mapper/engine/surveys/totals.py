"""A survey's totals, computed from its geometries and statuses whenever they are asked for."""

import math
from pathlib import Path

import numpy as np
import shapely

from plastic_mapper.engine.arrays import Array, Floats
from plastic_mapper.engine.reporting import Result
from plastic_mapper.engine.surveys.survey import open_survey
from plastic_mapper.terms import COUNTED_OUTCOMES, POLYMER_LABELS, SIZE_CLASSES


def totals(survey: Path | str) -> Result:
    """Measures in metres are None if it has no scale."""
    with open_survey(Path(survey)) as opened:
        record, ruler, items = opened.record, opened.ruler, opened.counted_items()
        assessed = opened.select("SELECT geom FROM assessed").outlines()
        not_assessed = opened.select("SELECT geom FROM not_assessed").outlines()
        smallest_m2 = opened.smallest_m2
    outlines = items.outlines()
    areas, lengths = ruler.sizes(outlines)
    known = 1.0 if ruler.has_scale else math.nan
    assessed_m2 = ruler.areas(assessed).sum() * known
    figures = {
        "items": len(outlines),
        "plastic_m2": areas.sum() * known,
        "assessed_m2": assessed_m2,
        "not_assessed_m2": ruler.areas(not_assessed).sum() * known,
        "cover_percent": 100 * _share(outlines, assessed),
        "items_per_ha": len(outlines) / (assessed_m2 or math.nan) * 10_000,
        "smallest_m": smallest_m2**0.5,
    }

    confirmed = items["status"] == "confirmed"
    polymers, outcomes = items.polymers(), items["outcome"]
    sizes = size_classes(lengths)
    groups = {"confirmed": confirmed, "unreviewed": ~confirmed}
    groups["needs_look"] = ~confirmed & items["needs_look"].astype(bool)
    groups |= {outcome: outcomes == outcome for outcome in COUNTED_OUTCOMES[1:]}
    groups["remaining"] = outcomes != "collected"
    groups |= {polymer: polymers == polymer for polymer in POLYMER_LABELS}
    groups |= {name: sizes == number for number, name in enumerate(SIZE_CLASSES)}
    for name, members in groups.items():
        countable = ruler.has_scale or name not in SIZE_CLASSES
        figures[f"items_{name}"] = int(members.sum()) if countable else math.nan
        figures[f"plastic_m2_{name}"] = areas[members].sum() * known

    return {
        "survey": str(opened.folder.resolve()),
        "site": record["site"],
        "name": record["name"],
        "date": record["date"],
        **{key: plain_number(value) for key, value in figures.items()},
    }


def size_classes(lengths: Floats) -> Array:
    """Indices into `SIZE_CLASSES`."""
    # Rounded, so that an item of just 50 cm is in one class whatever the projection.
    return np.searchsorted(list(SIZE_CLASSES.values()), lengths.round(3))


def _share(part: Array, whole: Array) -> float:
    """In map units, which gives a cover even where there is no scale."""
    return shapely.area(part).sum() / (shapely.area(whole).sum() or math.nan)


def plain_number(value: float) -> int | float | None:
    if isinstance(value, int):
        return value
    return None if math.isnan(value) else float(f"{value:.9g}")
