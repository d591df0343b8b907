"""The survey's name, date, area and folder."""

from __future__ import annotations

from pathlib import Path

from qgis.core import QgsMapLayerProxyModel, QgsProject, QgsReferencedRectangle
from qgis.gui import QgsFileWidget, QgsMapCanvas
from qgis.PyQt.QtCore import QStandardPaths
from qgis.PyQt.QtWidgets import QComboBox, QFormLayout, QLineEdit, QWidget

from plastic_mapper.plugin.dock.widgets import DateBox, file_box, layer_box, set_row_visible
from plastic_mapper.plugin.i18n import tr
from plastic_mapper.plugin.naming import free_path
from plastic_mapper.plugin.processing.algorithm import Parameters

EVERYTHING, VISIBLE_EXTENT, AREA_LAYER = range(3)
_FOLDER_SETTING = "plastic_mapper/survey_folder"


class SurveyForm(QWidget):
    def __init__(self, canvas: QgsMapCanvas) -> None:
        super().__init__()
        self._canvas = canvas
        self.site, self.name, self.date = QLineEdit(), QLineEdit(), DateBox()
        self.site.setPlaceholderText(tr("The same for all its surveys"))
        self._suggested_date = ""
        self.area = QComboBox()
        self.area.addItems([tr("Everything"), tr("Visible extent"), tr("Polygon layer")])
        polygons = QgsMapLayerProxyModel.Filter.PolygonLayer
        self.area_layer = layer_box(polygons, tr("Choose a layer"))
        self.exclude = layer_box(polygons, tr("Nothing"))
        self.exclude.setToolTip(tr("Polygons around boats, bins and calibration targets"))
        self.folder = file_box(tr("Beside the project, or in Documents"), _FOLDER_SETTING)
        self.folder.setStorageMode(QgsFileWidget.StorageMode.GetDirectory)

        self._form = QFormLayout(self)
        self._form.setContentsMargins(0, 0, 0, 0)
        self._form.addRow(tr("Site"), self.site)
        self._form.addRow(tr("Name"), self.name)
        self._form.addRow(tr("Flight date"), self.date)
        self._form.addRow(tr("Area"), self.area)
        self._form.addRow(tr("Layer"), self.area_layer)
        self._form.addRow(tr("Leave out"), self.exclude)
        self._form.addRow(tr("Save in"), self.folder)
        self._area_chosen(EVERYTHING)
        self.area.currentIndexChanged.connect(self._area_chosen)

    def clear(self) -> None:
        self.name.clear()
        self.site.clear()
        self.date.set_iso_date("")

    def suggest_name(self, name: str) -> None:
        self.name.setPlaceholderText(name)

    def suggest_date(self, iso_date: str) -> None:
        """The cube's own date. One that the user entered stands."""
        if self.date.iso_date() in ("", self._suggested_date):
            self._suggested_date = iso_date
            self.date.set_iso_date(iso_date)

    def set_repeating(self, is_repeating: bool) -> None:
        as_before = tr("As last time")
        self.area.setItemText(EVERYTHING, as_before if is_repeating else tr("Everything"))
        self.area.setCurrentIndex(EVERYTHING)
        self.exclude.setAllowEmptyLayer(True, as_before if is_repeating else tr("Nothing"))
        self.exclude.setCurrentIndex(0)

    def problem(self) -> str:
        if self.area.currentIndex() == AREA_LAYER and self.area_layer.currentLayer() is None:
            return tr("Choose the polygon layer of the area to map.")
        return ""

    def parameters(self) -> Parameters:
        name = self.name.text().strip() or self.name.placeholderText()
        date = self.date.iso_date()
        parameters = {
            "SITE": self.site.text().strip(),
            "NAME": name,
            "DATE": date or None,
            "EXCLUDE": self.exclude.currentLayer(),
            "OUTPUT": str(free_path(self.parent_folder(), f"{name} {date}")),
        }
        if self.area.currentIndex() == VISIBLE_EXTENT:
            crs = self._canvas.mapSettings().destinationCrs()
            parameters["EXTENT"] = QgsReferencedRectangle(self._canvas.extent(), crs)
        elif self.area.currentIndex() == AREA_LAYER:
            parameters["AREA"] = self.area_layer.currentLayer()
        return parameters

    def parent_folder(self) -> Path:
        documents = QStandardPaths.writableLocation(
            QStandardPaths.StandardLocation.DocumentsLocation
        )
        home = Path(QgsProject.instance().homePath() or documents)
        return home / (self.folder.filePath() or tr("Plastic surveys"))

    def _area_chosen(self, choice: int) -> None:
        set_row_visible(self._form, self.area_layer, choice == AREA_LAYER)
