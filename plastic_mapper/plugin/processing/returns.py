"""The algorithm for `plastic-mapper returns`."""

from __future__ import annotations

from qgis.core import (
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingOutputNumber,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterFile,
    QgsProcessingParameterString,
)

from plastic_mapper.plugin.i18n import term, tr
from plastic_mapper.plugin.processing.algorithm import Parameters
from plastic_mapper.plugin.processing.survey_algorithm import SurveyAlgorithm
from plastic_mapper.terms import OUTCOMES


def returns_filter() -> str:
    return tr("Crew files ({patterns})").format(patterns="*.gpkg *.shp *.zip *.csv *.xlsx *.ods")


def returns_summary(outputs: Parameters) -> str:
    lines = [tr("Items updated: {count}").format(count=outputs["UPDATED"])]
    lines += [f"  {term(key)}: {outputs[key.upper()]}" for key in OUTCOMES if outputs[key.upper()]]
    lines.append(tr("Items remaining: {count}").format(count=outputs["ITEMS_REMAINING"]))
    for key, title in ("UNKNOWN_LIST", tr("Unknown ids:")), ("CONFLICT_LIST", tr("Conflicts:")):
        if outputs[key]:
            lines += [title, *(f"  {line}" for line in outputs[key].splitlines())]
    return "\n".join(lines)


class TakeReturns(SurveyAlgorithm):
    changes_survey = True

    def name(self) -> str:
        return "returns"

    def displayName(self) -> str:
        return tr("Import a crew's results")

    def shortHelpString(self) -> str:
        return tr(
            "Reads the crew's GeoPackage, shapefile or spreadsheet, and records each item as "
            "collected, not found, not plastic or inaccessible. Unknown ids and conflicts are "
            "listed in the log. A bad file changes nothing."
        )

    def add_parameters(self) -> None:
        self.addParameter(
            QgsProcessingParameterFile("FILE", tr("The crew's file"), fileFilter=returns_filter())
        )
        for parameter in (
            QgsProcessingParameterString("PACK", tr("Pack, if the file names none"), optional=True),
            QgsProcessingParameterBoolean("OVERWRITE", tr("The file wins conflicts"), False),
        ):
            self.add_advanced(parameter)
        for name, label in (
            ("UPDATED", tr("Items updated")),
            ("UNKNOWN", tr("Unknown ids")),
            ("CONFLICTS", tr("Conflicts")),
            ("ITEMS_REMAINING", tr("Items remaining")),
        ):
            self.addOutput(QgsProcessingOutputNumber(name, label))

    def options(self, parameters: Parameters, context: QgsProcessingContext) -> dict[str, object]:
        self.inputs.append(self.parameterAsFile(parameters, "FILE", context))
        return {
            "pack": self.parameterAsString(parameters, "PACK", context),
            "overwrite": self.parameterAsBoolean(parameters, "OVERWRITE", context),
        }

    def postProcessAlgorithm(
        self, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Parameters:
        if self.outputs:
            feedback.pushInfo(returns_summary(self.outputs))
        return super().postProcessAlgorithm(context, feedback)
