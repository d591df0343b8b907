"""Totals by zone, with the hotspots first."""

from __future__ import annotations

import html

from qgis.core import QgsMapLayerProxyModel, QgsProject
from qgis.gui import QgisInterface, QgsCollapsibleGroupBoxBasic, QgsFieldComboBox
from qgis.PyQt.QtWidgets import QFormLayout

from plastic_mapper.plugin.current_survey import CurrentSurvey
from plastic_mapper.plugin.dock.survey_jobs import start_on_survey
from plastic_mapper.plugin.dock.tables import Table, heading_row, table_row
from plastic_mapper.plugin.dock.widgets import icon_button, layer_box, number_box, set_row_visible
from plastic_mapper.plugin.i18n import number, tr
from plastic_mapper.plugin.naming import free_path, writable
from plastic_mapper.plugin.processing.algorithm import Parameters

_SHOWN = 8


class ZonesBox(QgsCollapsibleGroupBoxBasic):
    def __init__(self, iface: QgisInterface, survey: CurrentSurvey) -> None:
        super().__init__(tr("Zones and hotspots"))
        self._iface, self._survey = iface, survey
        self.outputs: Parameters = {}
        kinds = QgsMapLayerProxyModel.Filter
        self.layer = layer_box(kinds.PolygonLayer | kinds.LineLayer, tr("A grid"))
        self.layer.setToolTip(tr("Polygons, or a shoreline to cut every 100 m"))
        self.field, self.grid = QgsFieldComboBox(), number_box(1e4, 1, 5, tr("Automatic"), tr(" m"))
        self.run, self.table = icon_button("mActionSum", tr("Rank the zones")), Table()
        self._form = QFormLayout(self)
        self._form.addRow(tr("Zones"), self.layer)
        self._form.addRow(tr("Names"), self.field)
        self._form.addRow(tr("Cells"), self.grid)
        self._form.addRow(self.run)
        self._form.addRow(self.table)
        self.setCollapsed(True)

        survey.counted.connect(self._forget)
        self.collapsedStateChanged.connect(self._layer_chosen)
        self.layer.layerChanged.connect(self._layer_chosen)
        self.run.clicked.connect(self._start)
        self.table.linkActivated.connect(self._zoom_to)

    def parameters(self) -> Parameters:
        if (layer := self.layer.currentLayer()) is None:
            return {"GRID": self.grid.value() or None}
        return {"ZONES": layer, "ZONE_FIELD": self.field.currentField()}

    def _forget(self) -> None:
        self.outputs = {}
        self.table.clear()

    def _layer_chosen(self) -> None:
        layer = self.layer.currentLayer()
        if layer is not self.field.layer():
            self.field.setLayer(layer)
            if layer is not None:
                self.field.setField(layer.displayField())
        if not self.isCollapsed():
            set_row_visible(self._form, self.field, layer is not None)
            set_row_visible(self._form, self.grid, layer is None)

    def _start(self) -> None:
        file = free_path(writable(self._survey.folder), "zones", ".gpkg")
        parameters = {**self.parameters(), "OUTPUT": str(file)}
        start_on_survey(self._iface, self._survey, "zones", parameters, self._show, self.run)

    def _show(self, outputs: Parameters) -> None:
        self.outputs, is_shore = outputs, outputs["SHORE_M"] is not None
        key, unit = ("items_per_100m", tr("/100 m")) if is_shore else ("items_per_ha", tr("/ha"))
        rows = [heading_row(tr("Zone"), tr("Items"), unit, tr("Unseen"))]
        for place, zone in enumerate(outputs["ZONE_ROWS"][:_SHOWN], 1):
            name = (
                zone["zone"] if self.layer.currentLayer() else tr("Cell {rank}").format(rank=place)
            )
            figures = number(zone["items"]), number(zone[key]), f"{zone['unassessed_percent']:.0f}%"
            rows.append(table_row(f'<a href="{place}">{html.escape(name[:40])}</a>', *figures))
        whole = number(outputs["ITEMS_IN_ZONES"]), number(outputs["ITEMS_PER_100M"]) * is_shore
        rows.append(heading_row(tr("All {count}").format(count=number(outputs["ZONES"])), *whole))
        self.table.show_rows(rows)

    def _zoom_to(self, place: str) -> None:
        """A GeoPackage numbers its features from 1."""
        if (layer := QgsProject.instance().mapLayer(self.outputs["LAYER"])) is not None:
            self._iface.mapCanvas().zoomToFeatureIds(layer, [int(place)])
            self._iface.mapCanvas().flashFeatureIds(layer, [int(place)])
