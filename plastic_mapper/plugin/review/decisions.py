"""Saving each decision at once, and taking it back."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from qgis.core import QgsFeature, QgsFeatureRequest, QgsGeometry, QgsVectorLayer

from plastic_mapper.plugin.i18n import tr


class NotSavedError(Exception):
    """The survey on disk is as it was."""


@dataclass
class Step:
    """What undoing restores."""

    shown: int | None
    """The item that was on show."""
    values: dict[int, dict[int, object]] = field(default_factory=dict)
    outlines: dict[int, QgsGeometry] = field(default_factory=dict)
    drawn: list[int] = field(default_factory=list)


class Decisions:
    """Only the fields that change are written, so a colleague's other entries stand."""

    def __init__(self, items: QgsVectorLayer) -> None:
        self._items = items
        self._steps: list[Step] = []

    @property
    def can_undo(self) -> bool:
        return bool(self._steps)

    def skip(self, shown: int) -> None:
        self._steps.append(Step(shown))

    def enter(self, fids: Iterable[int], column: str, value: object, shown: int | None) -> None:
        index = self._items.fields().indexOf(column)
        with self._editing():
            for fid in fids:
                self._items.changeAttributeValue(fid, index, value)
            self.save_edits(shown)

    def save_edits(self, shown: int | None) -> Step:
        """Saves whatever has been changed or drawn, as one step."""
        edits, step = self._items.editBuffer(), Step(shown)
        values, outlines = edits.changedAttributeValues(), edits.changedGeometries()
        request = QgsFeatureRequest().setFilterFids(list({*values, *outlines}))
        for saved in self._items.dataProvider().getFeatures(request):
            fid = saved.id()
            step.values[fid] = {index: saved[index] for index in values.get(fid, {})}
            if fid in outlines:
                step.outlines[fid] = saved.geometry()

        def note_drawn(_: str, features: list[QgsFeature]) -> None:
            step.drawn += [each.id() for each in features]

        self._items.committedFeaturesAdded.connect(note_drawn)
        try:
            self._commit()
        finally:
            self._items.committedFeaturesAdded.disconnect(note_drawn)
        self._steps.append(step)
        return step

    def undo(self) -> Step:
        """Takes back the last step, and returns it."""
        step = self._steps[-1]
        if step.values or step.drawn:
            with self._editing():
                for fid, values in step.values.items():
                    self._items.changeAttributeValues(fid, values)
                for fid, outline in step.outlines.items():
                    self._items.changeGeometry(fid, outline)
                self._items.deleteFeatures(step.drawn)
                self._commit()
        return self._steps.pop()

    @contextmanager
    def _editing(self) -> Iterator[None]:
        """Leaves the layer in the mode that it was in."""
        was_editing = self._items.isEditable()
        if not was_editing and not self._items.startEditing():
            raise NotSavedError(_explained(tr("it is read-only")))
        try:
            yield
        finally:
            if not was_editing:
                self._items.rollBack()

    def _commit(self) -> None:
        if not self._items.commitChanges(stopEditing=False):
            raise NotSavedError(_explained(self._items.commitErrors()[-1].strip()))


def _explained(cause: str) -> str:
    return tr(
        "That was not saved, as the survey cannot be written: {cause}. If a colleague is saving to "
        "it, try again."
    ).format(cause=cause)
