"""The `returns` command."""

import datetime
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from plastic_mapper.engine.crews.reports import Join, Report
from plastic_mapper.engine.crews.sheets import read_rows
from plastic_mapper.engine.options import iso_date
from plastic_mapper.engine.reporting import SILENT, Reporter, Result
from plastic_mapper.engine.surveys.survey import open_survey
from plastic_mapper.engine.surveys.totals import totals
from plastic_mapper.terms import OUTCOMES, STATUSES


@dataclass
class _Item:
    status: str | None
    outcome: str | None
    outcome_date: str | None
    note: str | None
    conflicts: list[str] = field(default_factory=list)

    @property
    def entries(self) -> tuple[str | None, ...]:
        return self.status, self.outcome, self.outcome_date, self.note

    def take_outcome(self, reports: Sequence[Report], date: str | None, overwrite: bool) -> None:
        """What is said of the item itself counts before what is said of its whole stop."""
        told = [each for each in reports if each.outcome]
        told = [each for each in told if not each.is_of_stop] or told
        if not told:
            return
        report = told[0]
        if other := next((each for each in told if each.outcome != report.outcome), None):
            both = (f"{each.outcome} ({each.place})" for each in (report, other))
            self.conflicts.append(f"the file says both {' and '.join(both)}")
        elif self.outcome == report.outcome:
            newer = report.date if overwrite else None
            self.outcome_date = newer or self.outcome_date or report.date or date
        elif overwrite or not self.outcome or self.outcome == _at_issue(report, "outcome"):
            self.outcome, self.outcome_date = report.outcome, report.date or date
        else:
            self.conflicts.append(f"{report.outcome} ({report.place}), but on file {self.outcome}")
        if self.status == "rejected" and self.outcome == report.outcome == "collected":
            self.conflicts.append("recorded as collected, but it stays rejected")

    def take_status(self, report: Report, overwrite: bool) -> None:
        """A status that was changed in the field, in the form of the GeoPackage."""
        if report.status not in STATUSES[1:]:
            return
        if report.status in (self.status, _at_issue(report, "status")):
            return
        if overwrite or self.status not in STATUSES[1:]:
            self.status = report.status
        else:
            self.conflicts.append(f"{report.status} ({report.place}), but on file {self.status}")

    def take_note(self, note: str) -> None:
        """Nothing that is on file is lost, and nothing is added twice."""
        old, new = (" ".join(text.split()) for text in (self.note or "", note))
        if new not in old:
            self.note = note if old in new else f"{self.note}\n{note}"


def _at_issue(report: Report, column: str) -> str | None:
    return report.issued[column] if report.issued else None


def returns(
    survey: Path | str,
    file: Path | str,
    *,
    pack: str | None = None,
    date: datetime.date | str | None = None,
    overwrite: bool = False,
    reporter: Reporter = SILENT,
) -> Result:
    """Records what a crew found, all in one transaction, and returns the survey's new totals.

    `pack` and `date` stand in where the file has none. With `overwrite` the file wins conflicts.
    """
    day, rows = iso_date(date), read_rows(Path(file))
    changed: Counter[str | None] = Counter()
    conflicts = []
    with open_survey(Path(survey), write=True) as opened:
        join = Join(opened, Path(file), pack)
        reports = join.reports(rows)
        if not join.names_its_origin(rows):
            reporter.warning("The file names no pack or survey, so it is taken to be of this one.")
        query = "SELECT fid, item_id, status, outcome, outcome_date, note FROM items"
        for fid, item_id, *entries in opened.select(query).rows:
            own, item = reports.by_item.get(item_id, []), _Item(*entries)
            for report in own:
                item.take_status(report, overwrite)
                item.take_note(report.note)
            item.take_outcome(own, day, overwrite)
            conflicts += [f"{item_id}: {each}" for each in item.conflicts]
            if item.entries != tuple(entries):
                changed[item.outcome] += 1
                opened.connection.execute(
                    "UPDATE items SET status = ?, outcome = ?, outcome_date = ?, note = ?"
                    " WHERE fid = ?",
                    [*item.entries, fid],
                )
    if not reports.by_item and not reports.unknown:
        reporter.warning("The file has no outcome filled in.")
    return totals(survey) | {
        "updated": changed.total(),
        **{outcome: changed[outcome] for outcome in OUTCOMES},
        "unknown": len(reports.unknown),
        "conflicts": len(conflicts),
        "unknown_list": "\n".join(reports.unknown),
        "conflict_list": "\n".join(conflicts),
    }
