"""Small pieces that the dock's panels share."""

from __future__ import annotations

import html
from collections.abc import Sequence
from pathlib import Path

from qgis.core import (
    Qgis,
    QgsApplication,
    QgsMapLayer,
    QgsMapLayerProxyModel,
    QgsRectangle,
    QgsSettings,
)
from qgis.gui import (
    QgisInterface,
    QgsDateEdit,
    QgsDoubleSpinBox,
    QgsFileWidget,
    QgsMapLayerComboBox,
)
from qgis.PyQt.QtCore import QDate, QEvent, Qt, QUrl
from qgis.PyQt.QtGui import QDesktopServices, QFocusEvent, QPainter
from qgis.PyQt.QtWidgets import (
    QApplication,
    QComboBox,
    QFormLayout,
    QGroupBox,
    QHBoxLayout,
    QLabel,
    QListWidget,
    QListWidgetItem,
    QPushButton,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

from plastic_mapper.plugin.i18n import tr

_ROWS_SHOWN = 5
_NARROW = QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon


def text_label(text: str = "") -> QLabel:
    """Wraps, can be copied from, and never reads a name or a path as markup."""
    label = QLabel(text)
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setWordWrap(True)
    label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    # A long path must not widen the dock.
    policy = label.sizePolicy()
    policy.setHorizontalPolicy(QSizePolicy.Policy.Ignored)
    label.setSizePolicy(policy)
    return label


def first_few(warnings: Sequence[str]) -> str:
    lines, rest = list(warnings[:2]), len(warnings[2:])
    if rest:
        lines.append(tr("{count} more in the cube's report.").format(count=rest))
    return "\n".join(lines)


def layer_box(kind: QgsMapLayerProxyModel.Filter, empty_text: str) -> QgsMapLayerComboBox:
    box = QgsMapLayerComboBox()
    box.setFilters(kind)
    box.setAllowEmptyLayer(True, empty_text)
    box.setCurrentIndex(0)
    box.setSizeAdjustPolicy(_NARROW)
    return box


def narrow_combo_box() -> QComboBox:
    """A long name must not widen the dock."""
    return QComboBox(sizeAdjustPolicy=_NARROW)


def file_box(when_empty: str, setting: str = "") -> QgsFileWidget:
    """It is remembered under `setting`, if that is given."""
    box = QgsFileWidget()
    box.lineEdit().setPlaceholderText(when_empty)
    if setting:
        box.setFilePath(QgsSettings().value(setting, "", str))
        box.fileChanged.connect(lambda path: QgsSettings().setValue(setting, path))
    return box


def remembered_choice(texts: Sequence[str], setting: str) -> QComboBox:
    box = QComboBox()
    box.addItems(texts)
    box.setCurrentIndex(QgsSettings().value(setting, 0, int))
    box.activated.connect(lambda index: QgsSettings().setValue(setting, index))
    return box


class TickList(QListWidget):
    def set_rows(self, rows: Sequence[tuple[str, bool]]) -> None:
        self.clear()
        for text, is_ticked in rows:
            item = QListWidgetItem(text)
            item.setCheckState(Qt.CheckState.Checked if is_ticked else Qt.CheckState.Unchecked)
            self.addItem(item)
        height = min(len(rows), _ROWS_SHOWN) * self.sizeHintForRow(0)
        self.setFixedHeight(height + 2 * self.frameWidth())
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def ticked(self) -> list[int]:
        rows = range(self.count())
        return [row for row in rows if self.item(row).checkState() == Qt.CheckState.Checked]


class DateBox(QgsDateEdit):
    def __init__(self) -> None:
        super().__init__()
        self.setDisplayFormat("yyyy-MM-dd")
        self.setNullRepresentation(tr("Unknown"))
        self.clear()

    def iso_date(self) -> str:
        return "" if self.isNull() else self.date().toString(Qt.DateFormat.ISODate)

    def set_iso_date(self, text: str) -> None:
        if text:
            self.setDate(QDate.fromString(text, Qt.DateFormat.ISODate))
        else:
            self.clear()
            # Once cleared it shows today's date, until it loses the focus.
            QApplication.sendEvent(self, QFocusEvent(QEvent.Type.FocusOut))


def small_painter(widget: QWidget) -> QPainter:
    """Black on white in any theme, as QGIS's dark ones leave the palette half changed."""
    painter = QPainter(widget)
    painter.fillRect(widget.rect(), Qt.GlobalColor.white)
    painter.setPen(Qt.GlobalColor.black)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    font = painter.font()
    font.setPointSizeF(0.85 * font.pointSizeF())
    painter.setFont(font)
    return painter


def set_row_visible(form: QFormLayout, field: QWidget, visible: bool) -> None:
    field.setVisible(visible)
    form.labelForField(field).setVisible(visible)


def push_message(iface: QgisInterface, text: str, level: Qgis.MessageLevel) -> None:
    """Errors stay until they are closed."""
    duration = 0 if level == Qgis.MessageLevel.Critical else 8
    iface.messageBar().pushMessage(tr("Plastic Mapper"), html.escape(text, False), level, duration)


def zoom_to(iface: QgisInterface, layers: list[QgsMapLayer]) -> None:
    canvas, extent = iface.mapCanvas(), QgsRectangle()
    for layer in layers:
        extent.combineExtentWith(
            canvas.mapSettings().layerExtentToOutputExtent(layer, layer.extent())
        )
    canvas.zoomToFeatureExtent(extent)


def group(title: str, *widgets: QWidget) -> QGroupBox:
    box = QGroupBox(title)
    layout = QVBoxLayout(box)
    for widget in widgets:
        layout.addWidget(widget)
    return box


def row(*widgets: QWidget) -> QHBoxLayout:
    layout = QHBoxLayout()
    for widget in widgets:
        layout.addWidget(widget, 1)
    return layout


def icon_button(icon: str, text: str, *, checkable: bool = False) -> QPushButton:
    """With an icon of QGIS's own theme."""
    return QPushButton(QgsApplication.getThemeIcon(f"/{icon}.svg"), text, checkable=checkable)


def number_box(
    maximum: float, decimals: int, step: float, when_unset: str, unit: str = ""
) -> QgsDoubleSpinBox:
    box = QgsDoubleSpinBox()
    box.setDecimals(decimals)
    box.setRange(0, maximum)
    box.setSingleStep(step)
    box.setSuffix(unit)
    box.setClearValue(0, when_unset)
    return box


def show_file(path: Path) -> None:
    QDesktopServices.openUrl(QUrl.fromLocalFile(str(path)))
