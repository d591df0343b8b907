"""The algorithms for `plastic-mapper trend` and `report`, which take any number of surveys."""

from __future__ import annotations

from qgis.core import (
    QgsProcessing,
    QgsProcessingContext,
    QgsProcessingOutputNumber,
    QgsProcessingOutputString,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterMultipleLayers,
)

from plastic_mapper.plugin.i18n import tr
from plastic_mapper.plugin.processing.algorithm import Parameters
from plastic_mapper.plugin.processing.survey_algorithm import SurveyAlgorithm
from plastic_mapper.plugin.processing.zones import ZonedAlgorithm, map_formats
from plastic_mapper.terms import SURVEY_FILE


def table_format() -> str:
    return tr("CSV (*.csv)")


def report_format() -> str:
    return tr("Web page (*.html)")


class SeriesAlgorithm(SurveyAlgorithm):
    def add_surveys(self) -> None:
        label = tr("Surveys (the {name} of each)").format(name=SURVEY_FILE)
        files = QgsProcessing.SourceType.TypeFile
        self.addParameter(QgsProcessingParameterMultipleLayers("SURVEYS", label, files))

    def surveys(self, parameters: Parameters, context: QgsProcessingContext) -> list[str]:
        return self.parameterAsFileList(parameters, "SURVEYS", context)


class SiteTrend(SeriesAlgorithm):
    def name(self) -> str:
        return "trend"

    def displayName(self) -> str:
        return tr("Trend of a site")

    def shortHelpString(self) -> str:
        return tr(
            "Counts each survey on the ground that all of them assessed, and tests whether litter "
            "rises or falls, which takes four surveys. It also finds where litter keeps returning."
        )

    def add_parameters(self) -> None:
        self.add_overwrite()
        for name, label, formats in (
            ("OUTPUT", tr("Series"), table_format()),
            ("SPOTS_FILE", tr("Where litter keeps returning"), map_formats()),
        ):
            self.addParameter(
                QgsProcessingParameterFileDestination(name, label, formats, optional=True)
            )
        self.addOutput(QgsProcessingOutputString("TREND", tr("Trend")))
        for name, label in (
            ("ITEMS_PER_HA_PER_YEAR", tr("Items per hectare and year")),
            ("P_VALUE", tr("p of the Mann-Kendall test")),
            ("COMMON_M2", tr("Common ground (m²)")),
        ):
            self.addOutput(QgsProcessingOutputNumber(name, label))

    def options(self, parameters: Parameters, context: QgsProcessingContext) -> dict[str, object]:
        spots = self.parameterAsFileOutput(parameters, "SPOTS_FILE", context)
        return {**self.destination(parameters, context), "spots": spots}


class SiteReport(SeriesAlgorithm, ZonedAlgorithm):
    def name(self) -> str:
        return "report"

    def displayName(self) -> str:
        return tr("Write a report")

    def shortHelpString(self) -> str:
        return tr(
            "Writes one web page that prints well on A4, about one survey or a series: headline "
            "figures, a map, change and hotspots, then charts, pictures, data quality and method."
        )

    def add_parameters(self) -> None:
        self.add_zones()
        self.add_overwrite()
        self.addParameter(
            QgsProcessingParameterFileDestination("OUTPUT", tr("Report"), report_format())
        )

    def options(self, parameters: Parameters, context: QgsProcessingContext) -> dict[str, object]:
        return {**self.zones(parameters, context), **self.destination(parameters, context)}
