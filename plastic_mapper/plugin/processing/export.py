"""The algorithm for `plastic-mapper export`."""

from __future__ import annotations

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsProcessingContext,
    QgsProcessingOutputNumber,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterCrs,
    QgsProcessingParameterFileDestination,
)

from plastic_mapper.plugin.i18n import tr
from plastic_mapper.plugin.processing.algorithm import Parameters
from plastic_mapper.plugin.processing.selection import SelectingAlgorithm


def export_formats() -> dict[str, str]:
    """The ending for each filter of a file dialog."""
    names = {
        ".shp": tr("Shapefile"),
        ".shp.zip": tr("Zipped shapefile"),
        ".gpkg": tr("GeoPackage, for QGIS and QField"),
        ".geojson": tr("GeoJSON"),
        ".gpx": tr("GPX waypoints"),
        ".kmz": tr("KMZ, for Google Earth"),
        ".csv": tr("CSV, for Excel"),
    }
    return {f"{name} (*{ending})": ending for ending, name in names.items()}


class ExportItems(SelectingAlgorithm):
    def name(self) -> str:
        return "export"

    def displayName(self) -> str:
        return tr("Export items")

    def shortHelpString(self) -> str:
        return tr(
            "Writes a survey's items, each with its polymer, size, latitude and longitude. The "
            "file's ending gives the format. Rejected items are left out."
        )

    def add_parameters(self) -> None:
        self.add_selection()
        formats = ";;".join(export_formats())
        for parameter in (
            QgsProcessingParameterCrs("CRS", tr("CRS (the survey's if empty)"), optional=True),
            QgsProcessingParameterBoolean("OVERWRITE", tr("Replace the file if it exists"), False),
            QgsProcessingParameterFileDestination("OUTPUT", tr("File"), formats),
        ):
            self.addParameter(parameter)
        self.addOutput(QgsProcessingOutputNumber("ITEMS", tr("Items")))
        self.addOutput(QgsProcessingOutputNumber("PLASTIC_M2", tr("Plastic (m²)")))

    def options(self, parameters: Parameters, context: QgsProcessingContext) -> dict[str, object]:
        crs = self.parameterAsCrs(parameters, "CRS", context)
        return {
            **self.selection(parameters, context),
            "out": self.parameterAsFileOutput(parameters, "OUTPUT", context),
            "crs": crs.toWkt(QgsCoordinateReferenceSystem.WktVariant.WKT_PREFERRED),
            "overwrite": self.parameterAsBoolean(parameters, "OVERWRITE", context),
        }
