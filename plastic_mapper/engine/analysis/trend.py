"""The `trend` command."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.stats import kendalltau, theilslopes

from plastic_mapper.engine.analysis.series import Series
from plastic_mapper.engine.arrays import Array
from plastic_mapper.engine.errors import InputError
from plastic_mapper.engine.outputs.targets import MAP_ENDINGS, Target
from plastic_mapper.engine.reporting import SILENT, Reporter, Result
from plastic_mapper.engine.surveys.totals import plain_number

# Even a steady fall over three surveys happens by chance one time in six.
_MIN_SURVEYS = 4
_SIGNIFICANT = 0.05
_DAYS_A_YEAR = 365.25


def trend(
    surveys: Sequence[Path | str],
    *,
    out: Path | str | None = None,
    spots: Path | str | None = None,
    overwrite: bool = False,
    reporter: Reporter = SILENT,
) -> Result:
    """How the litter of a site develops. The reporter gets each survey, cleanup and spot as a row.

    `out` takes the series as CSV, and `spots` the places where litter keeps returning.
    """
    if isinstance(surveys, Path | str) or not surveys:
        raise InputError("The surveys", "they are no list", "Give the folder of each")
    wanted = {"file": (out, (".csv",)), "spots_file": (spots, MAP_ENDINGS)}
    targets = {
        key: Target.checked(path, overwrite, endings)
        for key, (path, endings) in wanted.items()
        if path
    }
    series = Series.read(surveys, reporter)
    table, returning = series.table(), series.spots()
    result = trend_of(series) | {"spots": len(returning)}
    for key, target in targets.items():
        result[key] = target.write(table if key == "file" else returning, reporter)
    for caution in series.cautions():
        reporter.warning(caution)
    for survey, row in zip(series.surveys, table.rows(), strict=True):
        reporter.row("survey", row | {"folder": str(survey.folder)})
    for day, items in series.cleanups().items():
        reporter.row("cleanup", {"date": day, "items": items})
    for row in returning.rows():
        reporter.row("spot", row)
    return result


def trend_of(series: Series) -> Result:
    fields, narrowest = series.table().fields, series.narrowest
    days = fields["date"].astype("datetime64[D]")
    years = (days - days[0]).astype(float) / _DAYS_A_YEAR
    result: Result = {
        "site": series.surveys[-1].record["site"],
        "surveys": len(days),
        "first_date": str(days[0]),
        "last_date": str(days[-1]),
        "common_m2": plain_number(series.common_m2),
        "smallest_m2": plain_number(series.smallest_m2),
    }
    for prefix, measure in ("", "items_per_ha"), ("area_", "plastic_m2"):
        verdict, slope, p_value = tendency(years, fields[measure])
        result[f"{prefix}trend"], result[f"{prefix}p_value"] = verdict, plain_number(p_value)
        result[f"{measure}_per_year"] = plain_number(slope)
    result["shrinks_common_ground"] = str(narrowest.folder) if narrowest else None
    return result | {"cautions": "\n".join(series.cautions())}


def tendency(years: Array, values: Array) -> tuple[str, float, float]:
    """A verdict, the Theil-Sen slope, and the one-tailed p of the Mann-Kendall test."""
    if not np.ptp(years):
        return "too_few", np.nan, np.nan
    slope = float(theilslopes(values, years).slope)
    if len(np.unique(years)) < _MIN_SURVEYS:
        return "too_few", slope, np.nan
    tails = (kendalltau(years, values, alternative=each).pvalue for each in ("less", "greater"))
    falling, rising = np.nan_to_num(list(tails), nan=1)
    p_value = float(min(falling, rising))
    if p_value >= _SIGNIFICANT:
        return "unclear", slope, p_value
    return "falling" if falling < rising else "rising", slope, p_value
