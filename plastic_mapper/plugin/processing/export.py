"""The algorithm for `plastic-mapper export`."""

from __future__ import annotations

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsProcessingContext,
    QgsProcessingOutputNumber,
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
            "file's ending gives the format. Rejected items are left out. Given the folder of a "
            "comparison, it writes the changes."
        )

    def add_parameters(self) -> None:
        self.add_selection()
        self.add_choices("CHANGE", tr("Of a comparison, only these changes"))
        label = tr("CRS (the survey's if empty)")
        self.addParameter(QgsProcessingParameterCrs("CRS", label, optional=True))
        self.add_overwrite()
        formats = ";;".join(export_formats())
        self.addParameter(QgsProcessingParameterFileDestination("OUTPUT", tr("File"), formats))
        self.addOutput(QgsProcessingOutputNumber("ITEMS", tr("Items")))
        self.addOutput(QgsProcessingOutputNumber("PLASTIC_M2", tr("Plastic (m²)")))

    def options(self, parameters: Parameters, context: QgsProcessingContext) -> dict[str, object]:
        crs = self.parameterAsCrs(parameters, "CRS", context)
        return {
            **self.selection(parameters, context),
            **self.destination(parameters, context),
            "crs": crs.toWkt(QgsCoordinateReferenceSystem.WktVariant.WKT_PREFERRED),
        }
