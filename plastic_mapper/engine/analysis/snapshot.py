"""A survey as it is now, in memory, on a plane whose unit is the metre."""

import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from plastic_mapper.engine.analysis.marks import Marks
from plastic_mapper.engine.arrays import Array
from plastic_mapper.engine.errors import SurveyError
from plastic_mapper.engine.georeferencing import Ruler, one_polygonal, reproject
from plastic_mapper.engine.outputs.layers import Layer, items_of
from plastic_mapper.engine.surveys.survey import open_survey


@dataclass(frozen=True)
class Snapshot:
    folder: Path
    record: dict[str, Any]
    cubes: list[dict[str, Any]]
    ruler: Ruler
    items: Layer
    """Those that count, with the sizes that the survey's totals give them."""
    rejected: Layer
    assessed: shapely.Geometry
    not_assessed: shapely.Geometry
    smallest_m2: float

    @classmethod
    def read(cls, folder: Path | str) -> "Snapshot":
        with open_survey(Path(folder)) as survey:
            assessed, not_assessed = (
                one_polygonal(shapely.union_all(survey.select(query).outlines()))
                for query in ("SELECT geom FROM assessed", "SELECT geom FROM not_assessed")
            )
            return cls(
                survey.folder.resolve(),
                dict(survey.record),
                [dict(row) for row in survey.select("SELECT * FROM cubes ORDER BY cube_id").rows],
                survey.ruler,
                items_of(survey),
                items_of(survey, survey.rejected_items()),
                assessed,
                not_assessed,
                survey.smallest_m2,
            )

    def on_plane(self, ruler: Ruler | None = None) -> "Snapshot":
        """On the plane of `ruler`, or else on one of its own."""
        source, ruler = self.ruler.crs, ruler or self.ruler.in_metres_near(self.assessed)
        if not source or not ruler.crs or source == ruler.crs:
            return self
        ground = reproject(np.array([self.assessed, self.not_assessed]), source, ruler.crs)
        if not np.isfinite(shapely.bounds(ground[0])).all():
            raise SurveyError(self.folder, "it lies elsewhere on Earth", "Give surveys of one site")
        items, rejected = (each.in_crs(ruler.crs) for each in (self.items, self.rejected))
        assessed, not_assessed = map(one_polygonal, ground)
        return replace(
            self,
            ruler=ruler,
            items=items,
            rejected=rejected,
            assessed=assessed,
            not_assessed=not_assessed,
        )

    @property
    def title(self) -> str:
        return f"{self.record['name']} {self.record['date'] or ''}".strip()

    @property
    def flown(self) -> shapely.Geometry:
        return self.assessed | self.not_assessed

    @property
    def settings(self) -> dict[str, Any]:
        return json.loads(self.record["settings"])

    @property
    def pixel_m(self) -> float:
        """Of its coarsest cube."""
        return max(cube["pixel_m"] or np.nan for cube in self.cubes)

    @property
    def share_reviewed(self) -> float:
        decided = (self.items.fields["status"] == "confirmed").sum() + len(self.rejected)
        return decided / (len(self.items) + len(self.rejected) or np.nan)

    @cached_property
    def marks(self) -> Marks:
        """The items that count, then the rejected ones."""
        both = self.items, self.rejected
        outlines: Array = np.concatenate([each.geometries for each in both])
        return Marks.of(outlines, np.concatenate([each.fields["polymer"] for each in both]))


def read_all(folders: Sequence[Path | str]) -> list[Snapshot]:
    with ThreadPoolExecutor(4) as pool:
        return list(pool.map(Snapshot.read, folders))


def on_one_plane(surveys: Sequence[Snapshot]) -> list[Snapshot]:
    """That of the last."""
    for survey in surveys:
        if not survey.ruler.crs:
            raise SurveyError(
                survey.folder,
                "it is not georeferenced, so nothing says where it lies against another survey",
                "Map a georeferenced cube",
            )
    last = surveys[-1].on_plane()
    return [*(each.on_plane(last.ruler) for each in surveys[:-1]), last]
