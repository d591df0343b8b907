"""An item on the map, in the survey's picture, and in an orthophoto."""

from __future__ import annotations

from qgis.core import QgsGeometry, QgsMapLayer, QgsRectangle, QgsVectorLayer, QgsWkbTypes
from qgis.gui import QgsMapCanvas, QgsRubberBand
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtWidgets import QHBoxLayout, QSizePolicy, QWidget

# The width of each view, in lengths of the item.
_CLOSE_UP, _ON_THE_MAP = 3.5, 14


class _View:
    def __init__(self, canvas: QgsMapCanvas, line_width: int) -> None:
        self.canvas = canvas
        self.outline = QgsRubberBand(canvas, QgsWkbTypes.GeometryType.PolygonGeometry)
        self.outline.setFillColor(Qt.GlobalColor.transparent)
        self.outline.setStrokeColor(QColor(230, 0, 160))
        self.outline.setWidth(line_width)

    def zoom(self, outline: QgsGeometry, items: QgsVectorLayer, lengths: float) -> None:
        box = self.canvas.mapSettings().layerExtentToOutputExtent(items, outline.boundingBox())
        side = lengths * max(box.width(), box.height())
        self.canvas.setExtent(QgsRectangle.fromCenterAndSize(box.center(), side, side))
        self.canvas.refresh()


class ItemViews(QWidget):
    def __init__(self, map_canvas: QgsMapCanvas) -> None:
        super().__init__()
        self._map = _View(map_canvas, 3)
        self.picture, self.orthophoto = _View(QgsMapCanvas(), 2), _View(QgsMapCanvas(), 2)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for view in self.picture, self.orthophoto:
            view.canvas.setFixedHeight(9 * self.fontMetrics().height())
            view.canvas.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            view.canvas.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            view.canvas.enableAntiAliasing(True)
            layout.addWidget(view.canvas)
        self.orthophoto.canvas.hide()
        # A canvas does not keep its layers alive.
        self._pictures: list[QgsMapLayer] = []

    def set_pictures(self, pictures: list[QgsMapLayer]) -> None:
        self.picture.canvas.setLayers(pictures)
        self._pictures = pictures

    def set_orthophoto(self, layer: QgsMapLayer | None) -> None:
        self.orthophoto.canvas.setLayers([layer] if layer else [])
        self.orthophoto.canvas.setVisible(layer is not None)

    def show_item(self, outline: QgsGeometry, items: QgsVectorLayer, *, move_map: bool) -> None:
        if outline.isEmpty():
            self.clear()
            return
        for view in self.picture, self.orthophoto:
            view.canvas.setDestinationCrs(items.crs())
            view.zoom(outline, items, _CLOSE_UP)
        if move_map:
            self._map.zoom(outline, items, _ON_THE_MAP)
        for view in self._map, self.picture, self.orthophoto:
            view.outline.setToGeometry(outline, items)

    def clear(self) -> None:
        for view in self._map, self.picture, self.orthophoto:
            view.outline.reset(QgsWkbTypes.GeometryType.PolygonGeometry)

    def leave_the_map(self) -> None:
        self._map.canvas.scene().removeItem(self._map.outline)
