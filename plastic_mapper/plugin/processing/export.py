"""The algorithm for `plastic-mapper export`."""

from __future__ import annotations

from qgis.core import (
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingOutputNumber,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterFileDestination,
)

from plastic_mapper.plugin.engine_process import run_engine
from plastic_mapper.plugin.i18n import tr
from plastic_mapper.plugin.processing.algorithm import EngineAlgorithm, Parameters, command_line
from plastic_mapper.plugin.processing.stats import survey_parameter


def shapefile_filter() -> str:
    return tr("Shapefile (*.shp)")


class ExportItems(EngineAlgorithm):
    def name(self) -> str:
        return "export"

    def displayName(self) -> str:
        return tr("Export items")

    def shortHelpString(self) -> str:
        return tr(
            "Writes a survey's items as a shapefile, each with its polymer, size, latitude and "
            "longitude. Rejected items are left out."
        )

    def initAlgorithm(self, config: Parameters | None = None) -> None:
        self.addParameter(survey_parameter())
        self.addParameter(
            QgsProcessingParameterBoolean("OVERWRITE", tr("Replace the file if it exists"), False)
        )
        self.addParameter(
            QgsProcessingParameterFileDestination("OUTPUT", tr("Shapefile"), shapefile_filter())
        )
        self.addOutput(QgsProcessingOutputNumber("ITEMS", tr("Items")))

    def processAlgorithm(
        self, parameters: Parameters, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Parameters:
        options = {
            "out": self.parameterAsFileOutput(parameters, "OUTPUT", context),
            "overwrite": self.parameterAsBoolean(parameters, "OVERWRITE", context),
        }
        survey = self.parameterAsFile(parameters, "SURVEY", context)
        result = run_engine(command_line("export", options, survey), feedback).result
        return {"OUTPUT": result["file"], "ITEMS": result["items"]} if result else {}
