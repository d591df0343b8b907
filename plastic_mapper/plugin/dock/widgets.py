"""Small pieces that the dock's panels share."""

from __future__ import annotations

import html
from collections.abc import Sequence
from pathlib import Path

from qgis.core import Qgis, QgsApplication, QgsMapLayer, QgsMapLayerProxyModel, QgsRectangle
from qgis.gui import QgisInterface, QgsDoubleSpinBox, QgsMapLayerComboBox
from qgis.PyQt.QtCore import Qt, QUrl
from qgis.PyQt.QtGui import QDesktopServices
from qgis.PyQt.QtWidgets import (
    QComboBox,
    QFormLayout,
    QGroupBox,
    QHBoxLayout,
    QLabel,
    QPushButton,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

from plastic_mapper.plugin.i18n import tr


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
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    return box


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
