"""The survey that the dock's pages show, and its totals."""

from __future__ import annotations

import os
from pathlib import Path

from qgis.core import QgsFeature, QgsProject, QgsVectorLayer
from qgis.PyQt.QtCore import QObject, QTimer, pyqtSignal

from plastic_mapper.plugin.jobs import Job
from plastic_mapper.plugin.processing.algorithm import Parameters
from plastic_mapper.plugin.survey_layers import items_layer, reload_items, survey_record
from plastic_mapper.terms import SURVEY_FILE

# Totals are counted when the decisions have paused for this long.
_SETTLE_MS = 600


class CurrentSurvey(QObject):
    changed = pyqtSignal()
    """It is now another survey or none, or the engine has rewritten it."""
    edited = pyqtSignal()
    counted = pyqtSignal(dict)
    failed = pyqtSignal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.folder = Path()
        self.items: QgsVectorLayer | None = None
        self.record = QgsFeature()
        """The row of its `survey` table."""
        self._count: Job | None = None
        self._has_new_outlines = False
        self._timer = QTimer(self, singleShot=True, interval=_SETTLE_MS)
        self._timer.timeout.connect(self._count_now)
        QgsProject.instance().layerWillBeRemoved[str].connect(self._layer_leaves)

    @property
    def is_writable(self) -> bool:
        return all(os.access(each, os.W_OK) for each in (self.folder, self.folder / SURVEY_FILE))

    def choose(self, folder: Path | None, totals: Parameters | None = None) -> None:
        """`folder` must be a survey whose items are a layer of the project."""
        self.stop_counting()
        if self.items is not None:
            for signal, slot in self._connections(self.items):
                signal.disconnect(slot)
        self.folder = folder or Path()
        self.items = items_layer(folder, QgsProject.instance()) if folder else None
        if self.items is not None:
            self.record = survey_record(self.folder)
            for signal, slot in self._connections(self.items):
                signal.connect(slot)
        self.changed.emit()
        if totals:
            self.counted.emit(totals)
        elif self.items is not None:
            self._count_now()

    def refresh(self, outputs: Parameters) -> None:
        """After a job that has changed a survey, which may no longer be this one."""
        if Path(outputs["SURVEY"]) == self.folder:
            self.choose(self.folder, outputs if "ASSESSED_M2" in outputs else None)

    def stop_counting(self) -> None:
        self._timer.stop()
        if self._count is not None:
            self._count.abandon()

    def _connections(self, items: QgsVectorLayer) -> list[tuple[pyqtSignal, object]]:
        return [
            (items.afterCommitChanges, self._count_soon),
            (items.dataChanged, self._count_soon),
            (items.committedFeaturesAdded, self._outlines_changed),
            (items.committedGeometriesChanges, self._outlines_changed),
        ]

    def _layer_leaves(self, layer_id: str) -> None:
        if self.items is not None and self.items.id() == layer_id:
            self.choose(None)

    def _outlines_changed(self) -> None:
        self._has_new_outlines = True

    def _count_soon(self) -> None:
        self.edited.emit()
        self.stop_counting()
        self._timer.start()

    def _count_now(self) -> None:
        refresh = self._has_new_outlines and self.is_writable
        self._count = Job("stats", {"SURVEY": str(self.folder), "REFRESH": refresh})
        self._count.succeeded.connect(self._counted)
        self._count.failed.connect(self.failed)
        self._count.start()

    def _counted(self, totals: Parameters) -> None:
        if self._has_new_outlines:
            self._has_new_outlines = False
            reload_items(self.folder, QgsProject.instance())
        self.counted.emit(totals)
