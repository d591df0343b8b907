"""An algorithm that runs one command of the engine."""

from __future__ import annotations

from qgis.core import QgsProcessingContext, QgsProcessingFeedback

from plastic_mapper.plugin.engine_process import run_engine
from plastic_mapper.plugin.i18n import tr
from plastic_mapper.plugin.processing.algorithm import (
    EngineAlgorithm,
    Parameters,
    as_outputs,
    command_line,
)
from plastic_mapper.plugin.processing.polygons import Polygons, as_files

# The dock shows the first few, and a grid may have a hundred thousand.
_MAX_ROWS = 1000


class CommandAlgorithm(EngineAlgorithm):
    """The command has the algorithm's name, unless `command` gives another."""

    command = ""

    def add_parameters(self) -> None:
        """And the outputs."""

    def options(self, parameters: Parameters, context: QgsProcessingContext) -> dict[str, object]:
        """Of the command. It is called on the main thread, and may add `inputs` and `polygons`."""
        return {}

    def add_overwrite(self) -> None:
        self.add_switch("OVERWRITE", tr("Replace the file if it exists"))

    def destination(self, parameters: Parameters, context: QgsProcessingContext) -> Parameters:
        return {
            "out": self.parameterAsFileOutput(parameters, "OUTPUT", context),
            "overwrite": self.parameterAsBoolean(parameters, "OVERWRITE", context),
        }

    def initAlgorithm(self, config: Parameters | None = None) -> None:
        self.add_parameters()

    def prepareAlgorithm(
        self, parameters: Parameters, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> bool:
        self.inputs: list[str] = []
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
            if out := self.outputs.get("FILE") or self.outputs.get("FOLDER") or options.get("out"):
                self.outputs["OUTPUT"] = out
        return self.outputs
