"""The `report` command."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from plastic_mapper.engine.analysis.imagery import Imagery, open_imagery
from plastic_mapper.engine.analysis.series import Series
from plastic_mapper.engine.analysis.snapshot import Snapshot
from plastic_mapper.engine.analysis.trend import trend_of
from plastic_mapper.engine.analysis.zones import summary_of, zones_of
from plastic_mapper.engine.errors import InputError, OutputError
from plastic_mapper.engine.options import positive
from plastic_mapper.engine.outputs.layers import Layer
from plastic_mapper.engine.reporting import SILENT, Reporter, Result
from plastic_mapper.engine.reports import figures, maps
from plastic_mapper.engine.staging import refuse_existing, staged_files
from plastic_mapper.engine.surveys.survey import open_survey
from plastic_mapper.engine.surveys.totals import totals
from plastic_mapper.paths import shipped
from plastic_mapper.terms import (
    CHANGE_COLOURS,
    POLYMER_COLOURS,
    POLYMER_LABELS,
    SIZE_CLASS_LABELS,
    SIZE_CLASSES,
    decimals_for,
)

_HOTSPOTS = 5
_LARGEST = 12
_MAX_ZONE_ROWS = 60
_FINDINGS = """
    SELECT message, is_warning, count(*) AS cubes FROM findings
    GROUP BY message ORDER BY is_warning DESC, min(fid)
"""


def report(
    surveys: Path | str | Sequence[Path | str],
    out: Path | str,
    *,
    zones: Path | str | None = None,
    zone_field: str | None = None,
    grid: float | None = None,
    overwrite: bool = False,
    reporter: Reporter = SILENT,
) -> Result:
    """Writes one self-contained page on the latest survey, and on what led up to it."""
    folders, out = [surveys] if isinstance(surveys, Path | str) else surveys, Path(out)
    if not folders:
        raise InputError("The report", "it has no survey", "Give one or more")
    if out.suffix.lower() not in (".html", ".htm"):
        raise OutputError(out, "its ending names no web page", "End it in .html")
    if not overwrite:
        refuse_existing(out)
    series = Series.read(folders, reporter) if len(folders) > 1 else None
    latest = series.surveys[-1] if series else Snapshot.read(folders[0]).on_plane()
    by_zone = None
    if latest.ruler.has_scale or zones or grid:
        by_zone = zones_of(latest, zones, zone_field, positive("--grid", grid))
    with open_imagery(latest) as imagery:
        facts = _of_survey(latest, imagery, by_zone)
        facts["has_own_zones"] = bool(zones)
        facts["series"] = series and _of_series(series, imagery)
    for caution in series.cautions() if series else ():
        reporter.warning(caution)

    pages = Environment(
        loader=FileSystemLoader(shipped("resources/report")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {"number": _number, "colour": figures.hex_colour}
    with staged_files(out, reporter) as staged:
        staged.write_text(pages.get_template("report.html").render(facts), encoding="utf-8")
    headlines = {key: facts["totals"][key] for key in ("items", "plastic_m2", "assessed_m2")}
    return {"file": str(out.resolve()), "surveys": len(folders), **headlines}


def _of_survey(survey: Snapshot, imagery: Imagery, zones: Layer | None) -> dict[str, Any]:
    items, counted = survey.items, totals(survey.folder)
    with open_survey(survey.folder) as opened:
        findings = opened.select(_FINDINGS).rows
    hotspots = zones and zones[np.flatnonzero(zones.fields["rank"] <= _HOTSPOTS)]
    by_size = np.argsort(-survey.marks.areas[: len(items)], kind="stable")
    largest = items[by_size[survey.marks.areas[by_size] > 0][:_LARGEST]].with_places()
    colours = {name: figures.hex_colour(colour) for name, colour in POLYMER_COLOURS.items()}
    dots = [colours[each] for each in items.fields["polymer"]]

    def counts(labels: dict[str, str]) -> dict[str, int]:
        return {label: int(counted[f"items_{key}"] or 0) for key, label in labels.items()}

    sizes = {
        key: label + ("\n(too small to see)" if SIZE_CLASSES[key] < survey.smallest_m2**0.5 else "")
        for key, label in SIZE_CLASS_LABELS.items()
    }
    polymers = counts({name: name for name in POLYMER_LABELS})
    return {
        "survey": survey,
        "totals": counted,
        "findings": findings,
        "map": maps.site_map(survey, imagery, items, dots, hotspots),
        "polymer_colours": {name: colours[name] for name, count in polymers.items() if count},
        "polymer_chart": figures.bars(polymers, [colours[name] for name in polymers]),
        "size_chart": survey.ruler.has_scale and figures.bars(counts(sizes)),
        "hotspots": list(hotspots.rows()) if hotspots else [],
        "zones": list(zones[np.arange(len(zones))[:_MAX_ZONE_ROWS]].rows()) if zones else [],
        "in_zones": zones and summary_of(zones),
        "largest": [
            row | {"picture": maps.close_up(imagery, outline)}
            for row, outline in zip(largest.rows(), largest.geometries, strict=True)
        ],
    }


def _of_series(series: Series, imagery: Imagery) -> dict[str, Any]:
    step, table, spots = series.steps[-1], series.table(), series.spots()
    changes, first_spots = step.changes, spots[np.arange(len(spots))[:_HOTSPOTS]]
    kinds = np.where(changes.fields["detail"] == "removed", "removed", changes.fields["change"])
    dots = [figures.hex_colour(CHANGE_COLOURS[each]) for each in kinds]
    return {
        "change": step.result(),
        "change_map": maps.site_map(step.after, imagery, changes, dots, first_spots),
        "change_colours": CHANGE_COLOURS,
        "trend": trend_of(series),
        "chart": figures.over_time(table, list(series.cleanups())),
        "rows": list(table.rows()),
        "cleanups": series.cleanups(),
        "spots": list(first_spots.rows()),
        "cautions": list(series.cautions()),
    }


def _number(value: float | None, sign: str = "", scale: float = 0) -> str:
    """A dash for what is not known."""
    if value is None or math.isnan(value):
        return "\u2013"
    decimals = decimals_for(scale or value)
    value = round(value, decimals) or 0
    return f"{value:{sign if value else ''},.{decimals}f}".replace("-", "\u2212")
