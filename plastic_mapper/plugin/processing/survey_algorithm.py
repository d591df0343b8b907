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


def survey_parameter() -> QgsProcessingParameterFile:
    return QgsProcessingParameterFile(
        "SURVEY", tr("Survey folder"), QgsProcessingParameterFile.Behavior.Folder
    )


def refuse_unsaved_edits(folder: Path, context: QgsProcessingContext) -> None:
    items = items_layer(folder, context.project()) if context.project() else None
    if items is not None and items.isModified():
        raise QgsProcessingException(
            tr("{layer} has unsaved edits, which would be left out. Save them first.").format(
                layer=items.name()
            )
        )


class SurveyAlgorithm(EngineAlgorithm):
    """Runs the engine's command of the same name."""

    needs_saved_edits = True
    changes_survey = False

    def add_parameters(self) -> None:
        """Those after the survey, and the outputs."""

    def options(self, parameters: Parameters, context: QgsProcessingContext) -> dict[str, object]:
        """Of the command. It is called on the main thread, and may add `inputs` and `polygons`."""
        return {}

    def initAlgorithm(self, config: Parameters | None = None) -> None:
        self.addParameter(survey_parameter())
        self.add_parameters()

    def prepareAlgorithm(
        self, parameters: Parameters, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> bool:
        self.survey = Path(self.parameterAsFile(parameters, "SURVEY", context))
        if self.needs_saved_edits:
            refuse_unsaved_edits(self.survey, context)
        self.inputs = [str(self.survey)]
        self.polygons: dict[str, Polygons | None] = {}
        self.outputs: Parameters = {}
        self._options = self.options(parameters, context)
        return True

    def processAlgorithm(
        self, parameters: Parameters, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Parameters:
        with as_files(self.polygons, context) as files:
            arguments = command_line(self.name(), {**self._options, **files}, *self.inputs)
            self.outputs = as_outputs(run_engine(arguments, feedback).result)
        if written := self.outputs.get("FILE") or self.outputs.get("FOLDER"):
            self.outputs["OUTPUT"] = written
        return self.outputs

    def postProcessAlgorithm(
        self, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Parameters:
        if self.changes_survey and self.outputs and context.project():
            update_if_shown(Path(self.outputs["SURVEY"]), context.project())
        return self.outputs
