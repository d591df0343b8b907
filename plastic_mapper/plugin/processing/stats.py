"""The algorithm for `plastic-mapper stats`."""

from __future__ import annotations

from qgis.core import (
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingOutputNumber,
    QgsProcessingParameterFile,
)

from plastic_mapper.plugin.engine_process import run_engine
from plastic_mapper.plugin.i18n import tr
from plastic_mapper.plugin.processing.algorithm import (
    EngineAlgorithm,
    Parameters,
    as_outputs,
    command_line,
)


def total_labels() -> dict[str, str]:
    return {
        "ITEMS": tr("Items"),
        "PLASTIC_M2": tr("Plastic (m²)"),
        "ITEMS_PER_HA": tr("Items per hectare"),
        "COVER_PERCENT": tr("Cover (%)"),
        "ASSESSED_M2": tr("Assessed (m²)"),
        "NOT_ASSESSED_M2": tr("Not assessed (m²)"),
    }


def add_total_outputs(algorithm: EngineAlgorithm) -> None:
    for name, label in total_labels().items():
        algorithm.addOutput(QgsProcessingOutputNumber(name, label))


def survey_parameter() -> QgsProcessingParameterFile:
    return QgsProcessingParameterFile(
        "SURVEY", tr("Survey folder"), QgsProcessingParameterFile.Behavior.Folder
    )


class SurveyStatistics(EngineAlgorithm):
    def name(self) -> str:
        return "stats"

    def displayName(self) -> str:
        return tr("Survey statistics")

    def shortHelpString(self) -> str:
        return tr(
            "Adds up a survey as it is saved now: items, plastic area, assessed area, cover and "
            "density, in all, by polymer and by size. Rejected items are left out."
        )

    def initAlgorithm(self, config: Parameters | None = None) -> None:
        self.addParameter(survey_parameter())
        add_total_outputs(self)

    def processAlgorithm(
        self, parameters: Parameters, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Parameters:
        survey = self.parameterAsFile(parameters, "SURVEY", context)
        return as_outputs(run_engine(command_line("stats", {}, survey), feedback).result)
