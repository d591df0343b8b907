"""Choosing an orthophoto for a survey, and shifting the survey onto it with two clicks."""

from __future__ import annotations

from qgis.core import Qgis, QgsMapLayerProxyModel, QgsPointXY, QgsProject
from qgis.gui import QgisInterface, QgsMapToolEmitPoint
from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtWidgets import QHBoxLayout, QLabel, QPushButton, QWidget

from plastic_mapper.plugin.current_survey import CurrentSurvey
from plastic_mapper.plugin.dock.survey_jobs import start_on_survey
from plastic_mapper.plugin.dock.widgets import layer_box, push_message
from plastic_mapper.plugin.i18n import number, tr
from plastic_mapper.plugin.processing.algorithm import Parameters
from plastic_mapper.plugin.survey_layers import ORTHOPHOTO, orthophoto_of, survey_rasters


class OrthophotoBar(QWidget):
    changed = pyqtSignal()

    def __init__(self, iface: QgisInterface, survey: CurrentSurvey) -> None:
        super().__init__()
        self._iface, self._survey = iface, survey
        self.layers = layer_box(QgsMapLayerProxyModel.Filter.RasterLayer, tr("None"))
        self.shift = QPushButton(tr("Shift…"), checkable=True)
        self.shift.setToolTip(tr("Move the whole survey onto the orthophoto, with two clicks"))
        self.tool = QgsMapToolEmitPoint(iface.mapCanvas())
        self._start: QgsPointXY | None = None
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(QLabel(tr("Orthophoto")))
        layout.addWidget(self.layers, 1)
        layout.addWidget(self.shift)

        survey.changed.connect(self._survey_changed)
        self.layers.activated.connect(self._chosen)
        self.shift.toggled.connect(self._toggle_tool)
        self.tool.canvasClicked.connect(self._clicked)
        self.tool.deactivated.connect(self._tool_left)

    def _survey_changed(self) -> None:
        self.shift.setChecked(False)
        if items := self._survey.items:
            self.layers.setExceptedLayerList(survey_rasters(QgsProject.instance()))
            self.layers.setLayer(orthophoto_of(items))
            self.shift.setEnabled(self._survey.is_writable and items.crs().isValid())

    def _chosen(self) -> None:
        layer = self.layers.currentLayer()
        if items := self._survey.items:
            items.setCustomProperty(ORTHOPHOTO, layer.id() if layer else "")
            self.changed.emit()

    def _toggle_tool(self, checked: bool) -> None:
        self._start = None
        if checked:
            self._iface.mapCanvas().setMapTool(self.tool)
            text = tr(
                "Click a landmark in the survey's picture, then the same one in the orthophoto. "
                "Hide the picture in between if it covers it."
            )
            push_message(self._iface, text, Qgis.MessageLevel.Info)
        else:
            self._iface.mapCanvas().unsetMapTool(self.tool)

    def _tool_left(self) -> None:
        self.shift.setChecked(False)

    def _clicked(self, place: QgsPointXY, button: Qt.MouseButton) -> None:
        if button != Qt.MouseButton.LeftButton:
            self.shift.setChecked(False)
            return
        start, end = self._start, self.tool.toLayerCoordinates(self._survey.items, place)
        self._start = end
        if start is not None:
            self.shift.setChecked(False)
            move = {"DX": end.x() - start.x(), "DY": end.y() - start.y()}
            start_on_survey(self._iface, self._survey, "shift", move, self._shifted)

    def _shifted(self, outputs: Parameters) -> None:
        self._survey.refresh(outputs)
        text = tr("The survey was moved by {metres} m.").format(metres=number(outputs["MOVED_M"]))
        push_message(self._iface, text, Qgis.MessageLevel.Success)
