"""What the algorithms that work on an existing survey share."""

from __future__ import annotations

from pathlib import Path

from qgis.core import (
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingParameterFile,
)

from plastic_mapper.plugin.i18n import tr
from plastic_mapper.plugin.processing.algorithm import (
    Parameters,
)
from plastic_mapper.plugin.processing.command_algorithm import CommandAlgorithm
from plastic_mapper.plugin.survey_layers import items_layer, update_if_shown
from plastic_mapper.terms import SURVEY_FILE


def survey_parameter(name: str = "SURVEY", label: str = "") -> QgsProcessingParameterFile:
    folder = QgsProcessingParameterFile.Behavior.Folder
    return QgsProcessingParameterFile(name, label or tr("Survey folder"), folder)


def refuse_unsaved_edits(folder: Path, context: QgsProcessingContext) -> None:
    folder = folder.parent if folder.name == SURVEY_FILE else folder
    items = items_layer(folder, context.project()) if context.project() else None
    if items is not None and items.isModified():
        raise QgsProcessingException(
            tr("{layer} has unsaved edits, which would be left out. Save them first.").format(
                layer=items.name()
            )
        )


class SurveyAlgorithm(CommandAlgorithm):
    needs_saved_edits = True
    changes_survey = False

    def add_surveys(self) -> None:
        self.addParameter(survey_parameter())

    def surveys(self, parameters: Parameters, context: QgsProcessingContext) -> list[str]:
        return [self.parameterAsFile(parameters, "SURVEY", context)]

    def initAlgorithm(self, config: Parameters | None = None) -> None:
        self.add_surveys()
        self.add_parameters()

    def prepareAlgorithm(
        self, parameters: Parameters, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> bool:
        surveys = self.surveys(parameters, context)
        for survey in surveys if self.needs_saved_edits else []:
            refuse_unsaved_edits(Path(survey), context)
        super().prepareAlgorithm(parameters, context, feedback)
        self.inputs[:0] = surveys
        return True

    def postProcessAlgorithm(
        self, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Parameters:
        if self.changes_survey and self.outputs and context.project():
            update_if_shown(Path(self.outputs["SURVEY"]), context.project())
        return self.outputs
