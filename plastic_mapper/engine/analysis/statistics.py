"""The `stats` command."""

from pathlib import Path

from plastic_mapper.engine.options import positive
from plastic_mapper.engine.reporting import SILENT, Reporter, Result
from plastic_mapper.engine.surveys.survey import open_survey
from plastic_mapper.engine.surveys.totals import totals


def stats(
    survey: Path | str,
    *,
    refresh: bool = False,
    zones: Path | str | None = None,
    zone_field: str | None = None,
    grid: float | None = None,
    hotspots: bool = False,
    out: Path | str | None = None,
    overwrite: bool = False,
    reporter: Reporter = SILENT,
) -> Result:
    """The totals of a survey. Measures in metres are None if it has no scale.

    With `refresh`, the sizes stored with drawn and edited items are brought up to date. With
    `zones`, `grid`, `hotspots` or `out`, the reporter gets a row for each zone, and so does `out`.
    """
    if refresh:
        with open_survey(Path(survey), write=True) as opened:
            opened.refresh_sizes()
    if not (zones or hotspots or out or grid is not None):
        return totals(survey)

    # Loaded late, as the dock asks for the plain totals after every decision.
    from plastic_mapper.engine.analysis.snapshot import Snapshot
    from plastic_mapper.engine.analysis.zones import summary_of, zones_of
    from plastic_mapper.engine.outputs.targets import MAP_ENDINGS, Target

    target = Target.checked(out, overwrite, MAP_ENDINGS) if out else None
    table = zones_of(Snapshot.read(survey).on_plane(), zones, zone_field, positive("--grid", grid))
    result = totals(survey) | summary_of(table)
    if target:
        result["file"] = target.write(table, reporter)
    for row in table.rows():
        reporter.row("zone", row)
    return result
