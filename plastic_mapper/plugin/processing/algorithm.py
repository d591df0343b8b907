"""What all the algorithms share."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from qgis.core import (
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterNumber,
)
from qgis.PyQt.QtGui import QIcon

from plastic_mapper.plugin.icons import plugin_icon

Parameters = dict[str, Any]


class EngineAlgorithm(QgsProcessingAlgorithm):
    def createInstance(self) -> EngineAlgorithm:
        return type(self)()

    def icon(self) -> QIcon:
        return plugin_icon()

    def add_advanced(self, parameter: QgsProcessingParameterDefinition) -> None:
        parameter.setFlags(parameter.flags() | QgsProcessingParameterDefinition.Flag.FlagAdvanced)
        self.addParameter(parameter)

    def add_number(self, name: str, label: str, **limits: float) -> None:
        decimal = QgsProcessingParameterNumber.Type.Double
        limits.setdefault("minValue", 0)
        self.add_advanced(
            QgsProcessingParameterNumber(name, label, decimal, optional=True, **limits)
        )

    def add_switch(self, name: str, label: str, *, default: bool = False) -> None:
        self.addParameter(QgsProcessingParameterBoolean(name, label, default))

    def number(
        self, parameters: Parameters, name: str, context: QgsProcessingContext
    ) -> float | None:
        is_set = parameters.get(name) not in (None, "")
        return self.parameterAsDouble(parameters, name, context) if is_set else None


def command_line(command: str, options: Mapping[str, object], *inputs: str) -> list[str]:
    """Options that are not set are left out. No text of the user's can be taken for an option."""
    arguments = [command]
    for name, value in options.items():
        if value is True:
            arguments.append(f"--{name}")
        elif isinstance(value, list):  # the option is repeated, with one value or several
            for each in value:
                arguments += [f"--{name}", *(each if isinstance(each, tuple) else [each])]
        elif value is not None and value is not False and value != "":
            arguments.append(f"--{name}={value}")
    return [*arguments, "--", *inputs]


def as_outputs(result: Mapping[str, object]) -> Parameters:
    return {key.upper(): value for key, value in result.items()}
