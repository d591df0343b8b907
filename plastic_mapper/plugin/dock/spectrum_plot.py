"""An item's spectrum against the ground around it, with its polymer's absorption bands."""

from __future__ import annotations

from collections.abc import Sequence

from qgis.PyQt.QtCore import QPointF, QRectF, Qt
from qgis.PyQt.QtGui import QColor, QPainter, QPaintEvent, QPen, QPolygonF
from qgis.PyQt.QtWidgets import QWidget

from plastic_mapper.plugin.dock.widgets import small_painter
from plastic_mapper.plugin.i18n import tr
from plastic_mapper.plugin.review.spectra import Spectra
from plastic_mapper.terms import ABSORPTION_NM, POLYMER_COLOURS, POLYMERS, UNKNOWN

_BAND_WIDTH_NM = 28
# No line is drawn across the water vapour gap.
_MAX_STEP_NM = 40
_ITEM_COLOUR = QColor(0, 114, 178)
_Align = Qt.AlignmentFlag


class SpectrumPlot(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.spectra: Spectra | None = None
        self._polymer = UNKNOWN
        self.setFixedHeight(9 * self.fontMetrics().height())
        self.setToolTip(
            tr(
                "Plastic shows as a narrow dip of the lower curve in the coloured bands. Wood and "
                "dry plants have only broad ones."
            )
        )

    def show_spectra(self, spectra: Spectra | None, polymer: str) -> None:
        self.spectra, self._polymer = spectra, polymer
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        painter = small_painter(self)
        line = painter.fontMetrics().height()
        plot = QRectF(self.rect()).adjusted(0, 0, 0, -line)
        if self.spectra is None:
            painter.drawText(plot, _Align.AlignCenter, tr("No spectrum"))
            return
        self._paint_axis(painter, plot, line)
        item, ground = self.spectra.item, self.spectra.ground
        half = plot.height() / 2 if ground else 0
        ink, grey = QColor(0, 0, 0), QColor(140, 140, 140)
        upper = plot.adjusted(0, line, 0, -half)
        self._paint_curve(painter, upper, ground, grey, 0, max(*item, *ground))
        self._paint_curve(painter, upper, item, _ITEM_COLOUR, 0, max(*item, *ground))
        legend = [(tr("item"), _ITEM_COLOUR)]
        if ground:
            ratio = [own / around if around > 0 else 1 for own, around in zip(item, ground)]
            # Never stretched so far that noise would look like a band.
            low = min(*ratio, 0.8 * max(ratio))
            self._paint_curve(
                painter, plot.adjusted(0, half + 4, 0, -line), ratio, ink, low, max(ratio)
            )
            legend += [(tr("ground"), grey), (tr("item ÷ ground"), ink)]
        left = 4
        for text, colour in legend:
            painter.setPen(colour)
            painter.drawText(QPointF(left, 0.85 * line), text)
            left += painter.fontMetrics().horizontalAdvance(text) + line

    def _paint_axis(self, painter: QPainter, plot: QRectF, line: int) -> None:
        for nanometres in range(1000, 1700, 200):
            place = QRectF(self._x(nanometres) - 60, plot.bottom(), 120, line)
            unit = " nm" if nanometres == 1400 else ""
            painter.drawText(place, _Align.AlignCenter, f"{nanometres}{unit}")
        is_named = self._polymer in POLYMERS
        for polymer in [self._polymer] if is_named else POLYMERS:
            for centre in ABSORPTION_NM[polymer]:
                left, right = (self._x(centre + side * _BAND_WIDTH_NM / 2) for side in (-1, 1))
                band = QRectF(left, plot.top(), right - left, plot.height())
                painter.fillRect(band, QColor(*POLYMER_COLOURS[polymer], 80 if is_named else 30))
                if is_named:
                    label = band.adjusted(-line, 0, line, 0).intersected(plot)
                    painter.drawText(label, _Align.AlignHCenter | _Align.AlignBottom, polymer)

    def _paint_curve(
        self,
        painter: QPainter,
        area: QRectF,
        values: Sequence[float],
        colour: QColor,
        low: float,
        high: float,
    ) -> None:
        painter.setPen(QPen(colour, 1.6))
        points: list[QPointF] = []
        previous = 0.0
        for nanometres, value in zip(self._wavelengths, values):
            if nanometres - previous > _MAX_STEP_NM:
                painter.drawPolyline(QPolygonF(points))
                points = []
            height = area.height() * (value - low) / (high - low or 1)
            points.append(QPointF(self._x(nanometres), area.bottom() - height))
            previous = nanometres
        painter.drawPolyline(QPolygonF(points))

    @property
    def _wavelengths(self) -> list[float]:
        return self.spectra.wavelengths if self.spectra else []

    def _x(self, nanometres: float) -> float:
        low, high = self._wavelengths[0] - 20, self._wavelengths[-1] + 20
        return self.width() * (nanometres - low) / (high - low)
