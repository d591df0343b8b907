"""Several surveys of one site, on the ground that all of them assessed."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np
import shapely

from plastic_mapper.engine.analysis import cells
from plastic_mapper.engine.analysis.alignment import moved_ground
from plastic_mapper.engine.analysis.comparison import Comparison, differences
from plastic_mapper.engine.analysis.fates import NEW, large_enough
from plastic_mapper.engine.analysis.marks import places_of
from plastic_mapper.engine.analysis.snapshot import Snapshot, on_one_plane, read_all
from plastic_mapper.engine.analysis.ties import Move
from plastic_mapper.engine.arrays import Array, Mask
from plastic_mapper.engine.errors import SurveyError
from plastic_mapper.engine.georeferencing import one_polygonal
from plastic_mapper.engine.outputs.layers import Layer
from plastic_mapper.engine.reporting import Reporter

# A survey shrinks the common ground much if, without it, there would be so many times more.
_MUCH = 4 / 3
_SPOT_M = 5


@dataclass(frozen=True)
class Series:
    """All of it lies where the latest survey does."""

    surveys: list[Snapshot]
    steps: list[Comparison]
    """Each survey against the next, which is the likeliest to look like it."""

    @classmethod
    def read(cls, folders: Sequence[Path | str], reporter: Reporter) -> "Series":
        surveys = on_one_plane(_by_date(read_all(folders)))
        steps = []
        for done, pair in enumerate(pairwise(surveys), 1):
            reporter.progress(done, len(surveys))
            steps.append(Comparison.of(*pair))
        series = cls(surveys, steps)
        if not series.common.area:
            raise SurveyError(
                (series.narrowest or surveys[0]).folder,
                "with it, no ground is left that every survey has assessed",
                "Leave it out",
            )
        return series

    @cached_property
    def moves(self) -> list[Move]:
        moves = [Move()]
        for step in reversed(self.steps):
            moves.insert(0, step.alignment.move.then(moves[0]))
        return moves

    @cached_property
    def common(self) -> shapely.Geometry:
        common = one_polygonal(shapely.intersection_all(self._grounds))
        shapely.prepare(common)
        return common

    @cached_property
    def common_m2(self) -> float:
        return float(self.surveys[-1].ruler.areas(np.array([self.common]))[0])

    @property
    def smallest_m2(self) -> float:
        return max(each.smallest_m2 for each in self.surveys)

    @cached_property
    def narrowest(self) -> Snapshot | None:
        """The survey, if there is one, without which the common ground would be much larger."""
        if len(self.surveys) < 3:
            return None
        grounds = self._grounds
        up_to = [*accumulate(grounds[:-1], shapely.intersection)]
        from_on = [*accumulate(grounds[:0:-1], shapely.intersection)][::-1]
        without = shapely.area(
            [from_on[0], *shapely.intersection(up_to[:-1], from_on[1:]), up_to[-1]]
        )
        return self.surveys[without.argmax()] if without.max() > _MUCH * self.common.area else None

    def table(self) -> Layer:
        """A row for each survey."""
        records = [each.record for each in self.surveys]
        items = np.array([each.sum() for each in self._counted])
        plastic_m2 = np.array([each.fields["area_m2"].sum() for each in self._counted_items])
        fields = {
            "survey": np.array([each["name"] for each in records], dtype=object),
            "date": np.array([each["date"] for each in records], dtype=object),
            "items": items,
            "plastic_m2": plastic_m2,
            "common_m2": np.full(len(items), self.common_m2),
            "items_per_ha": 10_000 * items / self.common_m2,
            "cover_percent": 100 * plastic_m2 / self.common_m2,
            "collected": np.array([len(each) for each in self._cleanup_days]),
            "collected_on": np.array(
                [max(each, default="") for each in self._cleanup_days], object
            ),
            "items_in_survey": np.array([len(each.items) for each in self.surveys]),
            "reviewed_percent": np.round([100 * each.share_reviewed for each in self.surveys]),
        }
        return Layer("series", "None", np.full(len(items), None), fields, None)

    def cleanups(self) -> dict[str, int]:
        """The items collected on each day."""
        return dict(sorted(Counter(day for days in self._cleanup_days for day in days).items()))

    def spots(self) -> Layer:
        """Cells with fresh litter in two surveys or more, and with more than their share of it."""
        arrivals = [self._points[0][self._counted[0]]]
        for step, points, counted in zip(
            self.steps, self._points[1:], self._counted[1:], strict=True
        ):
            if step.fates:
                arrivals.append(points[counted & (step.fates.after.change == NEW)])
        side = max(_SPOT_M, cells.cell_side(self.common_m2 / 100))
        squares, names = cells.cells_over(self.common, side)
        counts = np.array([cells.counts_within(squares, points) for points in arrivals])
        times, arrived = (counts > 0).sum(axis=0), counts[1:].sum(axis=0)
        order = np.lexsort((-arrived, -times))
        order = order[((times >= 2) & (arrived >= arrived.mean()))[order]]
        fields = {
            "spot": names[order],
            "rank": np.arange(len(order)) + 1,
            "times": times[order],
            "of": np.full(len(order), len(arrivals)),
            "new_items": arrived[order],
        }
        ground = cells.ground_within(squares[order], self.common)
        return Layer(
            "spots", "MultiPolygon", ground, fields, self.surveys[-1].ruler.crs
        ).with_places()

    def cautions(self) -> Iterator[str]:
        if narrowest := self.narrowest:
            yield f"{narrowest.title} shrinks the common ground much. Consider leaving it out."
        for step in self.steps:
            if not step.fates:
                yield (
                    f"{step.before.title} and {step.after.title} could not be aligned with "
                    "certainty, so their common ground may be off by a few metres."
                )
            yield from differences(step.before, step.after)

    @cached_property
    def _grounds(self) -> list[shapely.Geometry]:
        return list(map(moved_ground, (each.assessed for each in self.surveys), self.moves))

    @cached_property
    def _points(self) -> list[Array]:
        pairs = zip(self.surveys, self.moves, strict=True)
        places = (move(places_of(survey.items.points)) for survey, move in pairs)
        return [shapely.points(each.real, each.imag) for each in places]

    @cached_property
    def _counted(self) -> list[Mask]:
        return [
            shapely.intersects(self.common, points) & large_enough(survey, self.smallest_m2)
            for survey, points in zip(self.surveys, self._points, strict=True)
        ]

    @cached_property
    def _counted_items(self) -> list[Layer]:
        return [each.items[rows] for each, rows in zip(self.surveys, self._counted, strict=True)]

    @cached_property
    def _cleanup_days(self) -> list[list[str]]:
        """For each item that was collected. Without a day of its own, it has the flight's."""
        days = (
            items.fields["outcome_date"][items.fields["outcome"] == "collected"].tolist()
            for items in self._counted_items
        )
        return [
            [str(day or survey.record["date"]) for day in own]
            for survey, own in zip(self.surveys, days, strict=True)
        ]


def _by_date(surveys: Sequence[Snapshot]) -> list[Snapshot]:
    for number, survey in enumerate(surveys):
        if not survey.record["date"]:
            raise SurveyError(
                survey.folder,
                "it has no flight date, so it has no place in a series",
                "Enter it under Totals in the dock, or map again with --date and --overwrite",
            )
        if any(survey.folder == each.folder for each in surveys[:number]):
            raise SurveyError(survey.folder, "it is given twice", "Give each survey once")
    return sorted(surveys, key=lambda survey: survey.record["date"])
