"""The order in which unreviewed items come up."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from enum import IntEnum

from qgis.core import QgsFeature, QgsFeatureRequest, QgsVectorLayer

_UNREVIEWED = "status IS NULL OR status NOT IN ('confirmed', 'rejected')"


class Order(IntEnum):
    DOUBTFUL_FIRST = 0
    LARGEST_FIRST = 1


def _is_unreviewed(item: QgsFeature) -> bool:
    return item.isValid() and item["status"] not in ("confirmed", "rejected")


class Queue:
    def __init__(self, items: QgsVectorLayer, order: Order) -> None:
        self._items = items
        request = QgsFeatureRequest().setFilterExpression(_UNREVIEWED)
        request.setFlags(QgsFeatureRequest.Flag.NoGeometry)
        request.setSubsetOfAttributes(["needs_look", "confidence", "area_m2"], items.fields())

        def rank(item: QgsFeature) -> tuple[float, ...]:
            size = -(item["area_m2"] or 0)
            if order == Order.LARGEST_FIRST:
                return size, item.id()
            return not item["needs_look"], item["confidence"] or 1, size, item.id()

        ranks = sorted(map(rank, items.dataProvider().getFeatures(request)))
        self._waiting = deque(int(each[-1]) for each in ranks)

    def __len__(self) -> int:
        return len(self._waiting)

    def first(self) -> int | None:
        """Passes over what has been decided meanwhile, here or by a colleague."""
        while self._waiting and not _is_unreviewed(self._items.getFeature(self._waiting[0])):
            self._waiting.popleft()
        return self._waiting[0] if self._waiting else None

    def drop(self, fids: set[int]) -> None:
        self._waiting = deque(fid for fid in self._waiting if fid not in fids)

    def put_last(self, fid: int) -> None:
        if fid in self._waiting:
            self._waiting.remove(fid)
            self._waiting.append(fid)

    def put_first(self, fids: Sequence[int | None]) -> None:
        """Those of them that are unreviewed, as after an undo."""
        wanted = dict.fromkeys(fid for fid in fids if fid is not None)
        again = self._items.getFeatures(QgsFeatureRequest().setFilterFids(list(wanted)))
        unreviewed = {item.id() for item in again if _is_unreviewed(item)}
        self.drop(unreviewed)
        self._waiting.extendleft(fid for fid in reversed(wanted) if fid in unreviewed)
