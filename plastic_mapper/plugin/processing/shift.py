"""The algorithm for `plastic-mapper shift`."""

from __future__ import annotations

from qgis.core import (
    QgsProcessingContext,
    QgsProcessingOutputNumber,
    QgsProcessingParameterNumber,
)

from plastic_mapper.plugin.i18n import tr
from plastic_mapper.plugin.processing.algorithm import Parameters
from plastic_mapper.plugin.processing.survey_algorithm import SurveyAlgorithm


class ShiftSurvey(SurveyAlgorithm):
    changes_survey = True

    def name(self) -> str:
        return "shift"

    def displayName(self) -> str:
        return tr("Shift a survey")

    def shortHelpString(self) -> str:
        return tr(
            "Moves a whole survey, so that it fits an orthophoto. The distances are in the units "
            "of its CRS. Later exports, packs and mappings all follow."
        )

    def add_parameters(self) -> None:
        decimal = QgsProcessingParameterNumber.Type.Double
        self.addParameter(QgsProcessingParameterNumber("DX", tr("Eastwards"), decimal, 0))
        self.addParameter(QgsProcessingParameterNumber("DY", tr("Northwards"), decimal, 0))
        self.addOutput(QgsProcessingOutputNumber("MOVED_M", tr("Distance (m)")))

    def options(self, parameters: Parameters, context: QgsProcessingContext) -> dict[str, object]:
        return {
            key: self.parameterAsDouble(parameters, key.upper(), context) for key in ("dx", "dy")
        }
