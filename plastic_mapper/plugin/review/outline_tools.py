"""QGIS's own tools for drawing and reshaping, turned on the items and saving after each stroke."""

from __future__ import annotations

from qgis.core import QgsEditFormConfig, QgsVectorLayer
from qgis.gui import QgisInterface, QgsMapTool
from qgis.PyQt.QtCore import QObject, QTimer, pyqtSignal
from qgis.PyQt.QtWidgets import QAction


class OutlineTools(QObject):
    edited = pyqtSignal()
    """There is something to save."""
    ended = pyqtSignal()

    def __init__(self, iface: QgisInterface, parent: QObject) -> None:
        super().__init__(parent)
        self._iface = iface
        self._items: QgsVectorLayer | None = None
        self._tool: QgsMapTool | None = None
        # A tool must have finished its command before the layer is saved.
        self._timer = QTimer(self, singleShot=True, interval=0)
        self._timer.timeout.connect(self._offer_edits)
        iface.mapCanvas().mapToolSet.connect(self._tool_changed)

    def draw(self, items: QgsVectorLayer) -> None:
        self._start(items, self._iface.actionAddFeature())

    def reshape(self, items: QgsVectorLayer) -> None:
        self._start(items, self._iface.actionVertexToolActiveLayer())

    def stop(self) -> None:
        if self._items is None:
            return
        self._offer_edits()
        items, tool, self._items, self._tool = self._items, self._tool, None, None
        items.editCommandEnded.disconnect(self._timer.start)
        _set_form(items, self._usual_form)
        if tool is not None and self._iface.mapCanvas().mapTool() == tool:
            self._iface.actionPan().trigger()
        # What could not be saved stays in QGIS's hands.
        if not self._was_editing and not items.isModified():
            items.rollBack()
        self.ended.emit()

    def _start(self, items: QgsVectorLayer, tool: QAction) -> None:
        self.stop()
        self._was_editing = items.isEditable()
        self._usual_form = _set_form(items, QgsEditFormConfig.FeatureFormSuppress.SuppressOn)
        self._iface.setActiveLayer(items)
        items.startEditing()
        items.editCommandEnded.connect(self._timer.start)
        tool.trigger()
        self._items, self._tool = items, self._iface.mapCanvas().mapTool()

    def _tool_changed(self, tool: QgsMapTool) -> None:
        if tool != self._tool:
            self.stop()

    def _offer_edits(self) -> None:
        if self._items is None or not self._items.isModified():
            return
        # Whoever draws an item has seen it.
        status = self._items.fields().indexOf("status")
        for fid in self._items.editBuffer().addedFeatures():
            self._items.changeAttributeValue(fid, status, "confirmed")
        self.edited.emit()


def _set_form(items: QgsVectorLayer, suppress: int) -> int:
    """Whether a form pops up for a new item. Returns the setting before."""
    form = items.editFormConfig()
    before = form.suppress()
    form.setSuppress(suppress)
    items.setEditFormConfig(form)
    return before
