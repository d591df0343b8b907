"""Density and area over time, with the cleanups marked."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import date

from qgis.PyQt.QtCore import QLineF, QPointF, QRectF, Qt
from qgis.PyQt.QtGui import QColor, QPainter, QPaintEvent, QPen, QPolygonF
from qgis.PyQt.QtWidgets import QWidget

from plastic_mapper.plugin.dock.widgets import small_painter
from plastic_mapper.plugin.i18n import number, tr
from plastic_mapper.plugin.processing.algorithm import Parameters
from plastic_mapper.terms import CHANGE_COLOURS

_CURVE, _CLEANUP = QColor(0, 114, 178), QColor(*CHANGE_COLOURS["removed"])
_Align = Qt.AlignmentFlag


class TrendChart(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._surveys: Sequence[Parameters] = []
        self._cleanups: Sequence[str] = []
        self.setFixedHeight(11 * self.fontMetrics().height())

    def show_series(self, surveys: Sequence[Parameters], cleanups: Sequence[Parameters]) -> None:
        self._surveys, self._cleanups = surveys, [each["date"] for each in cleanups]
        line = tr("{date}: items {items}, {area} m²")
        self.setToolTip(
            "\n".join(
                line.format(
                    date=each["date"], items=number(each["items"]), area=number(each["plastic_m2"])
                )
                for each in surveys
            )
        )
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self._surveys:
            return
        painter = small_painter(self)
        line = painter.fontMetrics().height()
        height = (self.height() - line) / 2
        measures = {"items_per_ha": tr("Items per hectare"), "plastic_m2": tr("Plastic (m²)")}
        for index, (key, title) in enumerate(measures.items()):
            self._paint_panel(
                painter, QRectF(0, index * height, self.width(), height - 3), key, title
            )
        below = QRectF(0, 2 * height, self.width(), line)
        painter.drawText(below, _Align.AlignLeft, self._days[0])
        painter.drawText(below, _Align.AlignRight, self._days[-1])
        if self._cleanups:
            painter.setPen(_CLEANUP)
            painter.drawText(below, _Align.AlignHCenter, tr("┆ cleanup"))

    def _paint_panel(self, painter: QPainter, panel: QRectF, key: str, title: str) -> None:
        line = painter.fontMetrics().height()
        painter.fillRect(panel, QColor(243, 245, 248))
        painter.setPen(QPen(_CLEANUP, 1.3, Qt.PenStyle.DashLine))
        for x in map(self._x, self._cleanups):
            painter.drawLine(QLineF(x, panel.top(), x, panel.bottom()))
        values = [each[key] for each in self._surveys]
        scale = (panel.height() - 2.2 * line) / (max(values) or 1)
        points = [
            QPointF(self._x(each["date"]), panel.bottom() - 3 - scale * value)
            for each, value in zip(self._surveys, values)
        ]
        painter.setPen(QPen(_CURVE, 1.6))
        painter.setBrush(_CURVE)
        painter.drawPolyline(QPolygonF(points))
        for point in points:
            painter.drawEllipse(point, 2.5, 2.5)
        painter.setPen(Qt.GlobalColor.black)
        painter.drawText(panel.adjusted(4, 0, 0, 0), _Align.AlignLeft, title)
        for index in {0, values.index(max(values)), len(values) - 1}:
            place = QRectF(points[index].x() - 40, points[index].y() - line - 2, 80, line)
            painter.drawText(place, _Align.AlignCenter, number(values[index]))

    @property
    def _days(self) -> list[str]:
        return sorted([*(each["date"] for each in self._surveys), *self._cleanups])

    def _x(self, day: str) -> float:
        first, last, own = (
            date.fromisoformat(each) for each in (self._days[0], self._days[-1], day)
        )
        margin = 3 * self.fontMetrics().averageCharWidth()
        return margin + (self.width() - 2 * margin) * (own - first).days / (
            (last - first).days or 1
        )
