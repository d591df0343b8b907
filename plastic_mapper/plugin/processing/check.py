"""The algorithm for `plastic-mapper check`."""

from __future__ import annotations

from pathlib import Path

from qgis.core import (
    QgsApplication,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingOutputString,
)

from plastic_mapper.plugin.engine_process import run_engine
from plastic_mapper.plugin.i18n import tr
from plastic_mapper.plugin.processing.algorithm import Parameters, as_outputs, command_line
from plastic_mapper.plugin.processing.delivery import DeliveryAlgorithm


class CheckDelivery(DeliveryAlgorithm):
    def name(self) -> str:
        return "check"

    def displayName(self) -> str:
        return tr("Check a delivery")

    def shortHelpString(self) -> str:
        return tr(
            "Says whether cubes are fit for mapping, usable with warnings, or unfit. The report "
            "covers bands, georeferencing, gaps, saturation, noise and brightness, and can be "
            "sent to the contractor."
        )

    def initAlgorithm(self, config: Parameters | None = None) -> None:
        self.add_cube_parameters()
        self.add_hint_parameters()
        self.addOutput(QgsProcessingOutputString("VERDICT", tr("Verdict")))
        self.addOutput(QgsProcessingOutputString("REPORT", tr("Report")))

    def processAlgorithm(
        self, parameters: Parameters, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Parameters:
        # In the profile, so that a saved project finds them again.
        vrt_folder = Path(QgsApplication.qgisSettingsDirPath(), "plastic_mapper", "rasters")
        options = {**self.options, "vrt-folder": vrt_folder}
        answer = run_engine(command_line("check", options, *self.cubes), feedback)
        if not answer.result:
            return {}
        feedback.pushInfo(answer.result["report"])
        return {**as_outputs(answer.result), "CUBE_FACTS": answer.rows.get("cube", [])}
