"""The algorithm for `plastic-mapper stats`."""

from __future__ import annotations

from qgis.core import (
    QgsProcessingContext,
    QgsProcessingOutputNumber,
    QgsProcessingParameterBoolean,
)

from plastic_mapper.plugin.i18n import tr
from plastic_mapper.plugin.processing.algorithm import (
    EngineAlgorithm,
    Parameters,
)
from plastic_mapper.plugin.processing.survey_algorithm import SurveyAlgorithm


def total_labels() -> dict[str, str]:
    return {
        "ITEMS": tr("Items"),
        "PLASTIC_M2": tr("Plastic (m²)"),
        "ITEMS_PER_HA": tr("Items per hectare"),
        "COVER_PERCENT": tr("Cover (%)"),
        "ASSESSED_M2": tr("Assessed (m²)"),
        "NOT_ASSESSED_M2": tr("Not assessed (m²)"),
        "SMALLEST_M": tr("Smallest size seen (m)"),
    }


def add_total_outputs(algorithm: EngineAlgorithm) -> None:
    for name, label in total_labels().items():
        algorithm.addOutput(QgsProcessingOutputNumber(name, label))


class SurveyStatistics(SurveyAlgorithm):
    needs_saved_edits = False

    def name(self) -> str:
        return "stats"

    def displayName(self) -> str:
        return tr("Survey statistics")

    def shortHelpString(self) -> str:
        return tr(
            "Adds up a survey as it is saved now: items, plastic area, assessed area, cover and "
            "density, in all, by polymer and by size. Rejected items are left out."
        )

    def add_parameters(self) -> None:
        label = tr("Also store the sizes of drawn and edited items")
        self.add_advanced(QgsProcessingParameterBoolean("REFRESH", label, False))
        add_total_outputs(self)

    def options(self, parameters: Parameters, context: QgsProcessingContext) -> dict[str, object]:
        return {"refresh": self.parameterAsBoolean(parameters, "REFRESH", context)}
