"""The algorithm for `plastic-mapper stats --zones`."""

from __future__ import annotations

from pathlib import Path

from qgis.core import (
    QgsProcessing,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingOutputNumber,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterField,
    QgsProcessingParameterFileDestination,
)

from plastic_mapper.plugin.i18n import tr
from plastic_mapper.plugin.processing.algorithm import Parameters
from plastic_mapper.plugin.processing.polygons import chosen_polygons
from plastic_mapper.plugin.processing.stats import add_total_outputs
from plastic_mapper.plugin.processing.survey_algorithm import SurveyAlgorithm
from plastic_mapper.plugin.result_layers import show_result


def map_formats() -> str:
    return tr("GeoPackage (*.gpkg);;CSV (*.csv);;Shapefile (*.shp);;GeoJSON (*.geojson)")


class ZonedAlgorithm(SurveyAlgorithm):
    def add_zones(self) -> None:
        kinds = [
            QgsProcessing.SourceType.TypeVectorPolygon,
            QgsProcessing.SourceType.TypeVectorLine,
        ]
        label = tr("Zones, or a shoreline to cut every 100 m (a grid if empty)")
        self.addParameter(QgsProcessingParameterFeatureSource("ZONES", label, kinds, optional=True))
        self.addParameter(
            QgsProcessingParameterField(
                "ZONE_FIELD", tr("Names of the zones"), None, "ZONES", optional=True
            )
        )
        self.add_number("GRID", tr("Size of the grid's cells in m"))

    def zones(self, parameters: Parameters, context: QgsProcessingContext) -> dict[str, object]:
        field = self.parameterAsString(parameters, "ZONE_FIELD", context)
        self.polygons["zones"] = chosen_polygons(self, parameters, "ZONES", context, field)
        return {"grid": self.number(parameters, "GRID", context)}


class ZoneStatistics(ZonedAlgorithm):
    command = "stats"

    def name(self) -> str:
        return "zones"

    def displayName(self) -> str:
        return tr("Zones and hotspots")

    def shortHelpString(self) -> str:
        return tr(
            "Gives totals and densities for each polygon of a layer, each cell of a grid, or each "
            "100 m of a shoreline, and ranks the hotspots. Densities are over the assessed ground "
            "alone; a zone with none has no figures."
        )

    def add_parameters(self) -> None:
        self.add_zones()
        self.add_switch("LOAD", tr("Add the zones to the project"), default=True)
        self.add_overwrite()
        self.addParameter(
            QgsProcessingParameterFileDestination("OUTPUT", tr("Zones"), map_formats())
        )
        add_total_outputs(self)
        self.addOutput(QgsProcessingOutputNumber("ITEMS_IN_ZONES", tr("Items in the zones")))
        self.addOutput(QgsProcessingOutputNumber("ITEMS_PER_100M", tr("Items per 100 m")))

    def options(self, parameters: Parameters, context: QgsProcessingContext) -> dict[str, object]:
        self._load = self.parameterAsBoolean(parameters, "LOAD", context)
        return {**self.zones(parameters, context), **self.destination(parameters, context)}

    def postProcessAlgorithm(
        self, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Parameters:
        if self.outputs and self._load and context.project():
            name = tr("Zones of {name} {date}").format(
                name=self.outputs["NAME"], date=self.outputs["DATE"] or ""
            )
            layer = show_result(Path(self.outputs["OUTPUT"]), name.strip(), context.project())
            self.outputs["LAYER"] = layer.id()
        return self.outputs
