"""The algorithm for `plastic-mapper compare`."""

from __future__ import annotations

from pathlib import Path

from qgis.core import (
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingOutputNumber,
    QgsProcessingOutputString,
    QgsProcessingParameterFolderDestination,
)

from plastic_mapper.plugin.i18n import tr
from plastic_mapper.plugin.processing.algorithm import Parameters
from plastic_mapper.plugin.processing.survey_algorithm import SurveyAlgorithm, survey_parameter
from plastic_mapper.plugin.result_layers import show_comparison

_MAX_SHIFT_M = 1000


class CompareSurveys(SurveyAlgorithm):
    def name(self) -> str:
        return "compare"

    def displayName(self) -> str:
        return tr("Compare two surveys")

    def shortHelpString(self) -> str:
        return tr(
            "Aligns two surveys of one place, and finds the items that are new, persisting and no "
            "longer detected on the ground that both assessed. If they cannot be aligned with "
            "certainty it gives only totals per cell, unless you give the shift."
        )

    def add_surveys(self) -> None:
        self.addParameter(survey_parameter("BEFORE", tr("Earlier survey")))
        self.addParameter(survey_parameter("AFTER", tr("Later survey")))

    def surveys(self, parameters: Parameters, context: QgsProcessingContext) -> list[str]:
        return [self.parameterAsFile(parameters, name, context) for name in ("BEFORE", "AFTER")]

    def add_parameters(self) -> None:
        limits = {"minValue": -_MAX_SHIFT_M, "maxValue": _MAX_SHIFT_M}
        self.add_number("DX", tr("Metres that a spot lies further east in the later one"), **limits)
        self.add_number("DY", tr("Metres that it lies further north"), **limits)
        self.add_number("GRID", tr("Size of the grid's cells in m"))
        self.add_switch("LOAD", tr("Add the comparison to the project"), default=True)
        self.addParameter(
            QgsProcessingParameterFolderDestination("OUTPUT", tr("Comparison folder"))
        )
        for name, label in (
            ("NEW", tr("New")),
            ("PERSISTING", tr("Persisting")),
            ("GONE", tr("No longer detected")),
            ("NOT_COMPARABLE", tr("Not comparable")),
            ("COMMON_M2", tr("Common ground (m²)")),
            ("SHIFT_M", tr("Distance (m)")),
        ):
            self.addOutput(QgsProcessingOutputNumber(name, label))
        self.addOutput(QgsProcessingOutputString("ALIGNMENT", tr("What they were aligned on")))

    def options(self, parameters: Parameters, context: QgsProcessingContext) -> dict[str, object]:
        self._load = self.parameterAsBoolean(parameters, "LOAD", context)
        numbers = {
            key: self.number(parameters, key.upper(), context) for key in ("dx", "dy", "grid")
        }
        return {**numbers, "out": self.parameterAsString(parameters, "OUTPUT", context)}

    def postProcessAlgorithm(
        self, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Parameters:
        if self.outputs and self._load and context.project():
            show_comparison(Path(self.outputs["OUTPUT"]), context.project())
        return self.outputs
