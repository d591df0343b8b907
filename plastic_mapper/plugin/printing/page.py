"""One A4 page of a print layout. Places and sizes are in millimetres."""

from __future__ import annotations

from collections.abc import Sequence

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsExpressionContextUtils,
    QgsLayoutExporter,
    QgsLayoutFrame,
    QgsLayoutItem,
    QgsLayoutItemLabel,
    QgsLayoutItemMap,
    QgsLayoutItemPage,
    QgsLayoutItemPicture,
    QgsLayoutItemScaleBar,
    QgsLayoutItemTextTable,
    QgsLayoutMeasurement,
    QgsLayoutTable,
    QgsLayoutTableColumn,
    QgsMapLayer,
    QgsPrintLayout,
    QgsProject,
    QgsRectangle,
    QgsRenderContext,
    QgsScaleBarSettings,
    QgsTextFormat,
)
from qgis.PyQt.QtCore import QRectF, Qt
from qgis.PyQt.QtGui import QColor, QFont, QPainter

DPI = 200
_NORTH_ARROW = ":/images/north_arrows/layout_default_north_arrow.svg"


def text_format(points: float, *, bold: bool = False) -> QgsTextFormat:
    font, style = QFont(), QgsTextFormat()
    font.setBold(bold)
    style.setFont(font)
    style.setSize(points)
    return style


class Page:
    def __init__(self, project: QgsProject) -> None:
        self._layout = QgsPrintLayout(project)
        self._layout.undoStack().blockCommands(True)
        sheet = QgsLayoutItemPage(self._layout)
        sheet.setPageSize("A4", QgsLayoutItemPage.Orientation.Portrait)
        self._layout.pageCollection().addPage(sheet)
        context = self._layout.renderContext()
        context.setDpi(DPI)
        context.setTextRenderFormat(QgsRenderContext.TextFormatAlwaysText)

    def paint(self, painter: QPainter) -> None:
        QgsLayoutExporter(self._layout).renderPage(painter, 0)

    def text(
        self, text: str, place: QRectF, points: float, *, bold: bool = False, right: bool = False
    ) -> None:
        label = QgsLayoutItemLabel(self._layout)
        # As a variable, so that nothing in it is taken for an expression.
        QgsExpressionContextUtils.setLayoutItemVariable(label, "text", text)
        label.setText("[% @text %]")
        style = text_format(points, bold=bold)
        if hasattr(label, "setTextFormat"):  # from QGIS 3.24
            label.setTextFormat(style)
        else:
            label.setFont(style.toQFont())
        label.setHAlign(Qt.AlignmentFlag.AlignRight if right else Qt.AlignmentFlag.AlignLeft)
        self._place(label, place)

    def map(
        self,
        layers: Sequence[QgsMapLayer],
        extent: QgsRectangle,
        crs: QgsCoordinateReferenceSystem,
        place: QRectF,
    ) -> QgsLayoutItemMap:
        view = QgsLayoutItemMap(self._layout)
        self._place(view, place)
        view.setCrs(crs)
        view.setLayers(layers)
        view.zoomToExtent(extent)
        view.setFrameEnabled(True)
        view.setFrameStrokeWidth(QgsLayoutMeasurement(0.2))
        return view

    def scale_bar(self, view: QgsLayoutItemMap, width: float) -> None:
        """In the map's lower left corner, and up to `width` long."""
        bar = QgsLayoutItemScaleBar(self._layout)
        bar.setLinkedMap(view)
        bar.setTextFormat(text_format(7))
        bar.setUnitLabel("m")
        bar.setNumberOfSegments(1)
        bar.setSegmentSizeMode(QgsScaleBarSettings.SegmentSizeMode.SegmentSizeFitWidth)
        bar.setMinimumBarWidth(0.4 * width)
        bar.setMaximumBarWidth(width)
        bar.setHeight(1)
        bar.setLabelBarSpace(0.5)
        bar.setBoxContentSpace(0.6)
        bar.setBackgroundColor(QColor(255, 255, 255, 220))
        bar.setBackgroundEnabled(True)
        size = bar.minimumSize()
        corner = view.sceneBoundingRect().bottomLeft()
        top = corner.y() - size.height() - 0.7
        self._place(bar, QRectF(corner.x() + 0.7, top, size.width(), size.height()))

    def north_arrow(self, view: QgsLayoutItemMap, side: float) -> None:
        arrow = QgsLayoutItemPicture(self._layout)
        arrow.setPicturePath(_NORTH_ARROW)
        arrow.setLinkedMap(view)
        arrow.setNorthMode(QgsLayoutItemPicture.NorthMode.TrueNorth)
        corner = view.sceneBoundingRect().topRight()
        self._place(arrow, QRectF(corner.x() - side - 1, corner.y() + 2, side, side))

    def table(
        self, columns: Sequence[tuple[str, float]], rows: list[list[str]], place: QRectF
    ) -> None:
        """`columns` are headings with their widths."""
        table = QgsLayoutItemTextTable(self._layout)
        self._layout.addMultiFrame(table)
        table.setCellMargin(1.1)
        table.setGridStrokeWidth(0.1)
        table.setGridColor(QColor(120, 120, 120))
        table.setHeaderTextFormat(text_format(5.7, bold=True))
        table.setContentTextFormat(text_format(8))
        table.setHeaderHAlignment(QgsLayoutTable.HeaderHAlignment.HeaderCenter)
        table.setColumns(
            [_column(heading, width - 2 * table.cellMargin()) for heading, width in columns]
        )
        table.setContents(rows)
        frame = QgsLayoutFrame(self._layout, table)
        frame.attemptSetSceneRect(place)
        table.addFrame(frame)

    def _place(self, item: QgsLayoutItem, place: QRectF) -> None:
        self._layout.addLayoutItem(item)
        item.attemptSetSceneRect(place)


def _column(heading: str, width: float) -> QgsLayoutTableColumn:
    column = QgsLayoutTableColumn(heading)
    column.setWidth(width)
    column.setHAlignment(Qt.AlignmentFlag.AlignHCenter)
    return column
