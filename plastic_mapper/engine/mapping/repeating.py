"""What a survey takes over from the last one of its site."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from plastic_mapper.engine.analysis.alignment import Basis, align
from plastic_mapper.engine.analysis.matching import match
from plastic_mapper.engine.analysis.snapshot import Snapshot, on_one_plane
from plastic_mapper.engine.arrays import Array
from plastic_mapper.engine.errors import SurveyError
from plastic_mapper.engine.reporting import Reporter
from plastic_mapper.engine.surveys.items import flag_rejected_before
from plastic_mapper.engine.surveys.survey import open_survey
from plastic_mapper.terms import SURVEY_FILE


@dataclass(frozen=True)
class LastSurvey:
    snapshot: Snapshot
    doubted: Array
    """Rows of its marks: what was rejected there, or earlier and not looked at since."""

    @classmethod
    def read(cls, folder: Path | str) -> "LastSurvey":
        snapshot = Snapshot.read(folder)
        with open_survey(snapshot.folder) as survey:
            items = survey.counted_items()
        flagged = items["rejected_before"].astype(bool) & (items["status"] != "confirmed")
        return cls(snapshot, np.flatnonzero(np.r_[flagged, np.ones(len(snapshot.rejected))]))

    def filling_in(self, **options: Any) -> list[Any]:
        """Options of `map`. References and wavelengths belong to one flight, and do not carry."""
        record, settings = self.snapshot.record, self.snapshot.settings
        own = settings | {"site": record["site"] or record["name"]}
        for layer in "area", "exclude":
            own[layer] = own[layer] and f"{self.snapshot.folder / SURVEY_FILE}|layername={layer}"
        return [own[key] if value is None else value for key, value in options.items()]

    def flag_doubts_in(self, folder: Path, reporter: Reporter) -> None:
        if not len(self.doubted):
            return
        unflagged = f"What was rejected in {self.snapshot.title} is not flagged"
        try:
            before, after = on_one_plane([self.snapshot, Snapshot.read(folder)])
            alignment = align(before, after)
        except SurveyError as error:
            reporter.warning(f"{unflagged}. {error.subject}: {error.cause}.")
            return
        if alignment.basis == Basis.UNTRUSTED:
            reporter.warning(f"{unflagged}, as the two flights could not be aligned.")
            return
        counted = after.marks[: len(after.items)]
        earlier, later = match(alignment.carried(before.marks), counted, alignment)
        with open_survey(folder, write=True) as survey:
            again = later[np.isin(earlier, self.doubted)]
            flag_rejected_before(survey, after.items.fields["item_id"][again])
