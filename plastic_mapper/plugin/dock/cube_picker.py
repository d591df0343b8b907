"""Choosing what to map: a raster layer, or cubes on disk."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from qgis.core import (
    QgsApplication,
    QgsMapLayer,
    QgsMapLayerProxyModel,
    QgsProject,
    QgsRasterLayer,
    QgsSettings,
)
from qgis.gui import QgisInterface
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QFileInfo, QTimer, pyqtSignal
from qgis.PyQt.QtWidgets import QCheckBox, QFileDialog, QGridLayout, QPushButton, QWidget

from plastic_mapper.plugin.cube_layers import OpenCubes, show_in_false_colour
from plastic_mapper.plugin.dock.widgets import layer_box, zoom_to
from plastic_mapper.plugin.i18n import tr
from plastic_mapper.plugin.jobs import start_task
from plastic_mapper.terms import MAX_PICTURE_BANDS

_FOLDER_SETTING = "plastic_mapper/cube_folder"
# What the user opened to get this layer, and how many cubes that held.
_DELIVERY = "plastic_mapper/delivery"
_DELIVERY_SIZE = "plastic_mapper/delivery_size"


class CubePicker(QWidget):
    changed = pyqtSignal()

    def __init__(self, iface: QgisInterface) -> None:
        super().__init__()
        self._iface = iface
        self._opened: list[str] = []
        """Paths that were opened and have no layers yet."""
        self._loading: OpenCubes | None = None

        self.layers = layer_box(QgsMapLayerProxyModel.Filter.RasterLayer, tr("Choose a layer"))
        self.whole_delivery = QCheckBox()
        self.whole_delivery.setChecked(True)
        self.whole_delivery.hide()
        open_files = QPushButton(QgsApplication.getThemeIcon("/mIconRaster.svg"), tr("Open cube…"))
        open_folder = QPushButton(
            QgsApplication.getThemeIcon("/mIconFolder.svg"), tr("Open folder…")
        )
        open_folder.setToolTip(tr("A whole delivery, or a folder with one picture per band"))
        layout = QGridLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.layers, 0, 0, 1, 2)
        layout.addWidget(self.whole_delivery, 1, 0, 1, 2)
        layout.addWidget(open_files, 2, 0)
        layout.addWidget(open_folder, 2, 1)

        self.layers.layerChanged.connect(self._layer_chosen)
        self.whole_delivery.toggled.connect(self.changed)
        open_files.clicked.connect(self._ask_for_files)
        open_folder.clicked.connect(self._ask_for_folder)
        QgsProject.instance().layersAdded.connect(self._offer_cubes)
        self._offer_cubes(QgsProject.instance().mapLayers().values())

    def paths(self) -> list[str]:
        layer = self.layers.currentLayer()
        if layer is None:
            return self._opened
        is_one_of_several = int(layer.customProperty(_DELIVERY_SIZE, 1)) > 1
        if is_one_of_several and not self.whole_delivery.isChecked():
            return [layer.source()]
        return json.loads(layer.customProperty(_DELIVERY, "[]")) or [layer.source()]

    def open(self, paths: Sequence[str]) -> None:
        """The layers follow in `show_cubes`, once the engine has looked at the files."""
        self.layers.blockSignals(True)
        self.layers.setCurrentIndex(0)
        self.layers.blockSignals(False)
        self.whole_delivery.hide()
        self.whole_delivery.setChecked(True)
        self._opened, self._loading = list(paths), None
        self.changed.emit()

    def show_cubes(self, cubes: Sequence[Mapping[str, Any]]) -> None:
        if self._opened and cubes and self._loading is None:
            self._loading, self._facts = OpenCubes(cubes), cubes
            self._loading.taskCompleted.connect(self._add_layers)
            start_task(self._loading)

    def _add_layers(self) -> None:
        if self._loading is None or self.sender() is not self._loading:
            return
        project = QgsProject.instance()
        present = {layer.source(): layer for layer in project.mapLayers().values()}
        layers = []
        for layer, facts in zip(self._loading.layers, self._facts):
            if layer.isValid():
                show_in_false_colour(layer, facts)
                layers.append(present.get(layer.source(), layer))
        for layer in layers:
            layer.setCustomProperty(_DELIVERY, json.dumps(self._opened))
            layer.setCustomProperty(_DELIVERY_SIZE, len(self._facts))
        if layers:
            project.addMapLayers(layers)
            for layer in layers:
                project.layerTreeRoot().findLayer(layer).setExpanded(False)
            self.layers.setLayer(layers[0])
            # The first layer of a project sets its CRS, but only when events are next handled.
            QTimer.singleShot(0, partial(_zoom_to_those_left, self._iface, layers))

    def _layer_chosen(self, layer: QgsRasterLayer | None) -> None:
        self._opened, self._loading = [], None
        size = int(layer.customProperty(_DELIVERY_SIZE, 1)) if layer else 1
        self.whole_delivery.setText(tr("Map all {count} cubes as one survey").format(count=size))
        self.whole_delivery.setVisible(size > 1)
        self.changed.emit()

    def _offer_cubes(self, added: Iterable[QgsMapLayer]) -> None:
        """Lists only rasters that can be cubes, and picks a new one if none is picked."""
        layers = QgsProject.instance().mapLayers().values()
        rasters = [layer for layer in layers if isinstance(layer, QgsRasterLayer)]
        cubes = [layer for layer in rasters if layer.bandCount() > MAX_PICTURE_BANDS]
        chosen = self.layers.currentLayer()
        self.layers.blockSignals(True)
        self.layers.setExceptedLayerList([layer for layer in rasters if layer not in cubes])
        self.layers.setLayer(chosen)
        self.layers.blockSignals(False)
        new_cubes = [layer for layer in added if layer in cubes]
        if new_cubes and not self.paths():
            self.layers.setLayer(new_cubes[0])

    def _ask_for_files(self) -> None:
        kinds = (
            tr("Cubes") + " (*.hdr *.bil *.bsq *.bip *.img *.dat *.raw *.tif *.tiff *.vrt *.zip)"
        )
        paths, _ = QFileDialog.getOpenFileNames(
            self, tr("Open cube"), _last_folder(), f"{kinds};;{tr('All files')} (*)"
        )
        self._open_and_remember(paths)

    def _ask_for_folder(self) -> None:
        folder = QFileDialog.getExistingDirectory(self, tr("Open folder"), _last_folder())
        self._open_and_remember([folder] if folder else [])

    def _open_and_remember(self, paths: Sequence[str]) -> None:
        if paths:
            QgsSettings().setValue(_FOLDER_SETTING, QFileInfo(paths[0]).absolutePath())
            self.open(paths)


def _last_folder() -> str:
    return QgsSettings().value(_FOLDER_SETTING, "", str)


def _zoom_to_those_left(iface: QgisInterface, layers: list[QgsRasterLayer]) -> None:
    if left := [layer for layer in layers if not sip.isdeleted(layer)]:
        zoom_to(iface, left)
