"""What the algorithms that work on an existing survey share."""

from __future__ import annotations

from pathlib import Path

from qgis.core import (
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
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
from plastic_mapper.plugin.processing.polygons import Polygons, as_files
from plastic_mapper.plugin.survey_layers import items_layer, update_if_shown
from plastic_mapper.terms import SURVEY_FILE

# The dock shows the first few, and a grid may have a hundred thousand.
_MAX_ROWS = 1000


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


class SurveyAlgorithm(EngineAlgorithm):
    """Runs the engine's command of the same name, or else `command`."""

    command = ""
    needs_saved_edits = True
    changes_survey = False

    def add_surveys(self) -> None:
        self.addParameter(survey_parameter())

    def surveys(self, parameters: Parameters, context: QgsProcessingContext) -> list[str]:
        return [self.parameterAsFile(parameters, "SURVEY", context)]

    def add_overwrite(self) -> None:
        self.add_switch("OVERWRITE", tr("Replace the file if it exists"))

    def destination(self, parameters: Parameters, context: QgsProcessingContext) -> Parameters:
        return {
            "out": self.parameterAsFileOutput(parameters, "OUTPUT", context),
            "overwrite": self.parameterAsBoolean(parameters, "OVERWRITE", context),
        }

    def add_parameters(self) -> None:
        """Those after the survey, and the outputs."""

    def options(self, parameters: Parameters, context: QgsProcessingContext) -> dict[str, object]:
        """Of the command. It is called on the main thread, and may add `inputs` and `polygons`."""
        return {}

    def initAlgorithm(self, config: Parameters | None = None) -> None:
        self.add_surveys()
        self.add_parameters()

    def prepareAlgorithm(
        self, parameters: Parameters, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> bool:
        self.inputs = self.surveys(parameters, context)
        for survey in self.inputs if self.needs_saved_edits else []:
            refuse_unsaved_edits(Path(survey), context)
        self.polygons: dict[str, Polygons | None] = {}
        self.outputs: Parameters = {}
        self._options = self.options(parameters, context)
        return True

    def processAlgorithm(
        self, parameters: Parameters, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Parameters:
        with as_files(self.polygons, context) as files:
            command, options = self.command or self.name(), {**self._options, **files}
            answer = run_engine(command_line(command, options, *self.inputs), feedback)
        if answer.result:
            tables = {f"{name}_rows": rows[:_MAX_ROWS] for name, rows in answer.rows.items()}
            self.outputs = as_outputs({**answer.result, **tables})
        if written := self.outputs.get("FILE") or self.outputs.get("FOLDER"):
            self.outputs["OUTPUT"] = written
        return self.outputs

    def postProcessAlgorithm(
        self, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Parameters:
        if self.changes_survey and self.outputs and context.project():
            update_if_shown(Path(self.outputs["SURVEY"]), context.project())
        return self.outputs
