"""The algorithm for `plastic-mapper pack`, and one that prints a pack's sheets."""

from __future__ import annotations

from contextlib import closing
from pathlib import Path

from qgis.core import (
    QgsMapLayer,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingOutputFile,
    QgsProcessingOutputNumber,
    QgsProcessingOutputString,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterFile,
    QgsProcessingParameterFolderDestination,
    QgsProcessingParameterRasterLayer,
)

from plastic_mapper.plugin.i18n import tr
from plastic_mapper.plugin.printing.crew_sheets import CrewSheets
from plastic_mapper.plugin.processing.algorithm import EngineAlgorithm, Parameters
from plastic_mapper.plugin.processing.selection import SelectingAlgorithm
from plastic_mapper.plugin.processing.survey_algorithm import survey_parameter


class MakePack(SelectingAlgorithm):
    def name(self) -> str:
        return "pack"

    def displayName(self) -> str:
        return tr("Make a crew pack")

    def shortHelpString(self) -> str:
        return tr(
            "Groups nearby items into numbered stops along a short route, and writes them as "
            "shapefiles, GeoPackage, GPX, KMZ, a sheet for the results and a PDF. Unless outcomes "
            "are chosen, items that were collected or not found are left out."
        )

    def add_parameters(self) -> None:
        self.add_selection()
        self.addParameter(QgsProcessingParameterBoolean("SHEETS", tr("Print the PDF"), True))
        _add_sheet_parameters(self)
        self.addParameter(QgsProcessingParameterFolderDestination("OUTPUT", tr("Pack folder")))
        self.addOutput(QgsProcessingOutputString("PACK", tr("The pack's code")))
        self.addOutput(QgsProcessingOutputNumber("STOPS", tr("Stops")))
        self.addOutput(QgsProcessingOutputNumber("ITEMS", tr("Items")))

    def options(self, parameters: Parameters, context: QgsProcessingContext) -> dict[str, object]:
        self._prints = self.parameterAsBoolean(parameters, "SHEETS", context)
        self._orthophoto = self.parameterAsRasterLayer(parameters, "ORTHOPHOTO", context)
        out = self.parameterAsString(parameters, "OUTPUT", context)
        return {**self.selection(parameters, context), "out": out}

    def postProcessAlgorithm(
        self, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Parameters:
        if self.outputs and self._prints:
            folder = Path(self.outputs["OUTPUT"])
            self.outputs["PDF"] = _print(Path(self.inputs[0]), folder, self._orthophoto, feedback)
        return self.outputs


class PrintSheets(EngineAlgorithm):
    def name(self) -> str:
        return "sheets"

    def displayName(self) -> str:
        return tr("Print crew sheets")

    def shortHelpString(self) -> str:
        return tr("Adds the PDF to a crew pack that has none, such as one from the command line.")

    def flags(self) -> QgsProcessingAlgorithm.Flags:
        return super().flags() | QgsProcessingAlgorithm.Flag.FlagNoThreading

    def initAlgorithm(self, config: Parameters | None = None) -> None:
        self.addParameter(survey_parameter())
        folder = QgsProcessingParameterFile.Behavior.Folder
        self.addParameter(QgsProcessingParameterFile("PACK", tr("Pack folder"), folder))
        _add_sheet_parameters(self)

    def processAlgorithm(
        self, parameters: Parameters, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Parameters:
        survey, pack = (
            Path(self.parameterAsFile(parameters, name, context)) for name in ("SURVEY", "PACK")
        )
        orthophoto = self.parameterAsRasterLayer(parameters, "ORTHOPHOTO", context)
        return {"PDF": _print(survey, pack, orthophoto, feedback)}


def _add_sheet_parameters(algorithm: EngineAlgorithm) -> None:
    label = tr("Orthophoto to print in place of the survey's picture")
    algorithm.addParameter(QgsProcessingParameterRasterLayer("ORTHOPHOTO", label, optional=True))
    algorithm.addOutput(QgsProcessingOutputFile("PDF", tr("Crew sheets")))


def _print(
    survey: Path, pack: Path, orthophoto: QgsMapLayer | None, feedback: QgsProcessingFeedback
) -> str:
    try:
        with closing(CrewSheets(survey, pack, orthophoto)) as sheets:
            while sheets.done < sheets.pages:
                if feedback.isCanceled():
                    return ""
                sheets.advance()
                feedback.setProgress(100 * sheets.done / sheets.pages)
    except OSError as error:
        raise QgsProcessingException(str(error)) from error
    return str(sheets.path)
