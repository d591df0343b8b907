"""Two surveys compared: the balance, the layer of changes and the grid."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely

from plastic_mapper.engine.analysis import cells
from plastic_mapper.engine.analysis.alignment import (
    MAX_SHIFT_M,
    Alignment,
    Basis,
    align,
    moved_ground,
    no_overlap,
)
from plastic_mapper.engine.analysis.fates import (
    GONE,
    NEW,
    NOT_COMPARABLE,
    PERSISTING,
    REMOVED,
    Fates,
    fates,
    large_enough,
)
from plastic_mapper.engine.analysis.snapshot import Snapshot
from plastic_mapper.engine.arrays import Array, Mask
from plastic_mapper.engine.georeferencing import apply_affine, one_polygonal
from plastic_mapper.engine.outputs.layers import Layer
from plastic_mapper.engine.reporting import Result
from plastic_mapper.engine.surveys.totals import plain_number

# Cells must be much larger than the error that is left when nothing could be aligned.
_UNALIGNED_CELL_M = 4 * MAX_SHIFT_M
_PER_ITEM = (NEW, PERSISTING, GONE, REMOVED, "recounted", "new_m2", "gone_m2", "recounted_m2")


@dataclass(frozen=True)
class Comparison:
    """All of it lies where the later survey does."""

    before: Snapshot
    after: Snapshot
    alignment: Alignment
    common: shapely.Geometry
    fates: Fates | None
    """None if the alignment cannot be trusted."""

    @classmethod
    def of(cls, before: Snapshot, after: Snapshot, shift: complex | None = None) -> "Comparison":
        alignment = align(before, after, shift)
        common = one_polygonal(moved_ground(before.assessed, alignment.move) & after.assessed)
        if not common.area:
            raise no_overlap(before, after)
        is_trusted = alignment.basis != Basis.UNTRUSTED
        known = fates(before, after, alignment) if is_trusted else None
        return cls(before, after, alignment, common, known)

    @cached_property
    def carried(self) -> Layer:
        """The earlier items."""
        items = self.before.items
        if self.fates:
            return items.with_geometries(self.fates.carried.outlines[: len(items)])
        return items.with_geometries(apply_affine(items.geometries, self.alignment.move.affine))

    @property
    def smallest_m2(self) -> float:
        return max(self.before.smallest_m2, self.after.smallest_m2)

    @cached_property
    def compared(self) -> tuple[Mask, Mask]:
        """Of the earlier and of the later items."""
        if self.fates:
            sides = self.fates.before, self.fates.after
            return sides[0].change != NOT_COMPARABLE, sides[1].change != NOT_COMPARABLE
        shapely.prepare(self.common)
        earlier, later = (
            shapely.intersects(self.common, items.points) & large_enough(survey, self.smallest_m2)
            for survey, items in ((self.before, self.carried), (self.after, self.after.items))
        )
        return earlier, later

    @cached_property
    def changes(self) -> Layer:
        """The later items, and those earlier ones that none of them stands for."""
        earlier, later = self.carried, self.after.items
        if self.fates:
            before, after, (mine, theirs) = self.fates.before, self.fates.after, self.fates.pairs
            ids = np.full(len(later), "", object)
            np.add.at(ids, theirs, earlier.fields["item_id"][mine] + " ")
            later = later.with_fields(
                change=after.change,
                detail=after.detail,
                before_id=np.array([each.strip() for each in ids], dtype=object),
            )
            earlier = earlier.with_fields(
                change=before.change, detail=before.detail, before_id=earlier.fields["item_id"]
            )[before.partners == 0]
            return later.joined(earlier, "change")
        none = later[np.zeros(0, int)].with_fields(change="", detail="", before_id="")
        return none.joined(none, "change")

    def grounds(self) -> Iterator[Layer]:
        """What was compared, and what was flown but could not be."""
        earlier = moved_ground(self.before.flown, self.alignment.move)
        rest = one_polygonal((earlier | self.after.flown) - self.common)
        for name, ground in ("assessed", self.common), ("not_assessed", rest):
            outlines = np.array([ground])
            yield Layer(
                name, "MultiPolygon", outlines[shapely.area(outlines) > 0], {}, self.after.ruler.crs
            )

    def grid(self, side: float | None = None) -> Layer:
        """Net change is new less gone, or after less before if items cannot be followed."""
        ruler = self.after.ruler
        side = side or cells.cell_side(self.common.area)
        side = side if self.fates else max(side, _UNALIGNED_CELL_M)
        squares, names = cells.cells_over(self.common, side)
        ground = cells.ground_within(squares, self.common)
        fields: dict[str, Array] = {"cell": names, "common_m2": ruler.areas(ground)}
        both = {"before": self.carried, "after": self.after.items}
        for (name, items), compared in zip(both.items(), self.compared, strict=True):
            cell, item = cells.members(squares, items.points[compared])
            fields[name] = np.bincount(cell, minlength=len(squares))
            areas = items.fields["area_m2"][compared][item]
            fields[f"{name}_m2"] = np.bincount(cell, areas, len(squares))
        fields["net"] = fields["after"] - fields["before"]
        if self.fates:
            for name, items, own in (
                (NEW, both["after"], self.fates.after),
                (GONE, both["before"], self.fates.before),
            ):
                fields[name] = cells.counts_within(squares, items.points[own.change == name])
            fields["net"] = fields[NEW] - fields[GONE]
        return Layer("grid", "MultiPolygon", ground, fields, ruler.crs)

    def result(self) -> Result:
        alignment = self.alignment
        shift = -alignment.move.reversed().shift_at(complex(*self.common.centroid.coords[0]))
        common_m2, before_m2, after_m2 = self.after.ruler.areas(
            np.array([self.common, self.before.assessed, self.after.assessed])
        )
        is_known = np.nan if alignment.basis == Basis.UNTRUSTED else 1
        figures = {
            **self._balance(),
            "common_m2": common_m2,
            "common_percent_before": 100 * common_m2 / before_m2,
            "common_percent_after": 100 * common_m2 / after_m2,
            "smallest_m2": self.smallest_m2,
            "shift_m": round(abs(shift), 3) * is_known,
            "shift_east_m": round(shift.real, 3) * is_known,
            "shift_north_m": round(shift.imag, 3) * is_known,
            "rotation_deg": round(float(np.angle(alignment.move.turn, deg=True)), 3) * is_known,
            "residual_m": round(alignment.residual, 3),
        }
        return {
            "before": self.before.title,
            "after": self.after.title,
            "alignment": alignment.basis.value,
            **{key: plain_number(value) for key, value in figures.items()},
            "cautions": "\n".join(self.cautions()),
        }

    def cautions(self) -> Iterator[str]:
        if not self.fates:
            yield (
                "The two surveys could not be aligned with certainty, so only totals per cell are "
                "given. If you know the shift between them, give it."
            )
        yield from differences(self.before, self.after)

    def _balance(self) -> dict[str, float]:
        """before + new - gone + recounted = after, in items and in square metres."""
        earlier, later = (each.items.fields["area_m2"] for each in (self.before, self.after))
        balance: dict[str, float] = dict.fromkeys(_PER_ITEM, np.nan)
        for name, areas, compared in zip(
            ("before", "after"), (earlier, later), self.compared, strict=True
        ):
            balance[f"items_{name}"] = int(compared.sum())
            balance[f"plastic_m2_{name}"] = areas[compared].sum()
        balance[NOT_COMPARABLE] = sum(int((~each).sum()) for each in self.compared)
        if self.fates:
            change, detail, areas = (
                self.changes.fields[key] for key in ("change", "detail", "area_m2")
            )
            balance |= {name: int(np.sum(change == name)) for name in (NEW, PERSISTING, GONE)}
            balance |= {f"{name}_m2": np.sum(areas, where=change == name) for name in (NEW, GONE)}
            balance[REMOVED] = int(np.sum(detail == REMOVED))
            kept_before = earlier[self.fates.before.change == PERSISTING]
            kept_after = later[self.fates.after.change == PERSISTING]
            balance["recounted"] = len(kept_after) - len(kept_before)
            balance["recounted_m2"] = round(kept_after.sum() - kept_before.sum(), 9)
        return balance


def differences(before: Snapshot, after: Snapshot) -> Iterator[str]:
    """What, other than litter, could make two surveys differ."""
    both = before, after
    names = f"{before.title} and {after.title}"
    dates, sites, models = (
        [each.record[key] for each in both] for key in ("date", "site", "model_sha256")
    )
    if all(dates) and dates[0] > dates[1]:
        yield f"{names} are in the wrong order: what is called new here has in fact gone."
    if all(sites) and sites[0].casefold() != sites[1].casefold():
        yield f"{names} belong to different sites: {sites[0]} and {sites[1]}."
    if models[0] != models[1]:
        yield f"{names} were mapped with different models, which may find different items."
    thresholds = [each.settings["threshold"] for each in both]
    if thresholds[0] != thresholds[1]:
        yield f"{names} have different thresholds: {thresholds[0]:g} and {thresholds[1]:g}."
    if not np.isclose(before.pixel_m, after.pixel_m, rtol=0.1, atol=0):
        sizes = " and ".join(f"{100 * each.pixel_m:.3g}" for each in both)
        yield f"{names} have different pixels: {sizes} cm."
    if not np.isclose(before.smallest_m2, after.smallest_m2, rtol=0.2, atol=0):
        larger = max(each.smallest_m2 for each in both)
        yield f"{names} have different smallest items, so {larger:.3g} m² is used for both."
    if abs(before.share_reviewed - after.share_reviewed) > 0.2:
        shares = " and ".join(f"{each.share_reviewed:.0%}" for each in both)
        yield f"{names} have been reviewed unequally: {shares} of their items."
