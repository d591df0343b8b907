"""The survey's name, date, area and folder."""

from __future__ import annotations

from itertools import count
from pathlib import Path

from qgis.core import QgsMapLayerProxyModel, QgsProject, QgsReferencedRectangle, QgsSettings
from qgis.gui import QgsDateEdit, QgsFileWidget, QgsMapCanvas
from qgis.PyQt.QtCore import QDate, QEvent, QStandardPaths, Qt
from qgis.PyQt.QtGui import QFocusEvent
from qgis.PyQt.QtWidgets import QApplication, QComboBox, QFormLayout, QLineEdit, QWidget

from plastic_mapper.plugin.dock.widgets import layer_box, set_row_visible
from plastic_mapper.plugin.i18n import tr
from plastic_mapper.plugin.processing.algorithm import Parameters
from plastic_mapper.plugin.processing.polygons import file_name

EVERYTHING, VISIBLE_EXTENT, AREA_LAYER = range(3)
_FOLDER_SETTING = "plastic_mapper/survey_folder"


class SurveyForm(QWidget):
    def __init__(self, canvas: QgsMapCanvas) -> None:
        super().__init__()
        self._canvas = canvas
        self.name = QLineEdit()
        self.date = QgsDateEdit()
        self.date.setDisplayFormat("yyyy-MM-dd")
        self.date.setNullRepresentation(tr("Unknown"))
        self.date.clear()
        self._suggested_date = QDate()
        self.area = QComboBox()
        self.area.addItems([tr("Everything"), tr("Visible extent"), tr("Polygon layer")])
        polygons = QgsMapLayerProxyModel.Filter.PolygonLayer
        self.area_layer = layer_box(polygons, tr("Choose a layer"))
        self.exclude = layer_box(polygons, tr("Nothing"))
        self.exclude.setToolTip(tr("Polygons around boats, bins and calibration targets"))
        self.folder = QgsFileWidget()
        self.folder.setStorageMode(QgsFileWidget.StorageMode.GetDirectory)
        self.folder.setFilePath(QgsSettings().value(_FOLDER_SETTING, "", str))
        self.folder.lineEdit().setPlaceholderText(tr("Beside the project, or in Documents"))

        self._form = QFormLayout(self)
        self._form.setContentsMargins(0, 0, 0, 0)
        self._form.addRow(tr("Name"), self.name)
        self._form.addRow(tr("Flight date"), self.date)
        self._form.addRow(tr("Area"), self.area)
        self._form.addRow(tr("Layer"), self.area_layer)
        self._form.addRow(tr("Leave out"), self.exclude)
        self._form.addRow(tr("Save in"), self.folder)
        self._area_chosen(EVERYTHING)
        self.area.currentIndexChanged.connect(self._area_chosen)
        self.folder.fileChanged.connect(lambda path: QgsSettings().setValue(_FOLDER_SETTING, path))

    def clear(self) -> None:
        self.name.clear()
        self._clear_date()

    def suggest_name(self, name: str) -> None:
        self.name.setPlaceholderText(name)

    def suggest_date(self, iso_date: str) -> None:
        """The cube's own date. One that the user entered stands."""
        if self.date.isNull() or self.date.date() == self._suggested_date:
            self._suggested_date = QDate.fromString(iso_date, Qt.DateFormat.ISODate)
            if self._suggested_date.isValid():
                self.date.setDate(self._suggested_date)
            else:
                self._clear_date()

    def problem(self) -> str:
        if self.area.currentIndex() == AREA_LAYER and self.area_layer.currentLayer() is None:
            return tr("Choose the polygon layer of the area to map.")
        return ""

    def parameters(self) -> Parameters:
        name = self.name.text().strip() or self.name.placeholderText()
        date = "" if self.date.isNull() else self.date.date().toString(Qt.DateFormat.ISODate)
        parameters = {
            "NAME": name,
            "DATE": date or None,
            "EXCLUDE": self.exclude.currentLayer(),
            "OUTPUT": str(self._free_folder(file_name(f"{name} {date}"))),
        }
        if self.area.currentIndex() == VISIBLE_EXTENT:
            crs = self._canvas.mapSettings().destinationCrs()
            parameters["EXTENT"] = QgsReferencedRectangle(self._canvas.extent(), crs)
        elif self.area.currentIndex() == AREA_LAYER:
            parameters["AREA"] = self.area_layer.currentLayer()
        return parameters

    def _free_folder(self, name: str) -> Path:
        """Each run makes a new survey, so none is ever lost to a second click."""
        documents = QStandardPaths.writableLocation(
            QStandardPaths.StandardLocation.DocumentsLocation
        )
        home = Path(QgsProject.instance().homePath() or documents)
        parent = home / (self.folder.filePath() or tr("Plastic surveys"))
        folders = (parent / (f"{name}_{number}" if number > 1 else name) for number in count(1))
        return next(folder for folder in folders if not folder.exists())

    def _clear_date(self) -> None:
        self.date.clear()
        # A cleared QgsDateEdit shows today's date until it loses the focus.
        QApplication.sendEvent(self.date, QFocusEvent(QEvent.Type.FocusOut))

    def _area_chosen(self, choice: int) -> None:
        set_row_visible(self._form, self.area_layer, choice == AREA_LAYER)
