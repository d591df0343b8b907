"""The algorithms that set up the engine, look it over and show what it does."""

from __future__ import annotations

from pathlib import Path

from qgis.core import (
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingOutputFile,
    QgsProcessingOutputString,
    QgsProcessingParameterFile,
    QgsProcessingParameterFolderDestination,
)

from plastic_mapper.plugin.i18n import tr
from plastic_mapper.plugin.processes import stoppable
from plastic_mapper.plugin.processing.algorithm import EngineAlgorithm, Parameters
from plastic_mapper.plugin.processing.command_algorithm import CommandAlgorithm
from plastic_mapper.plugin.processing.stats import add_total_outputs
from plastic_mapper.plugin.setup.builds import builds_on_offer
from plastic_mapper.plugin.setup.environment import engine_folder
from plastic_mapper.plugin.setup.installer import CancelledError, Installer
from plastic_mapper.plugin.setup.network import proxy_variables, trusted_certificates


class SetUpEngine(EngineAlgorithm):
    def name(self) -> str:
        return "setup"

    def displayName(self) -> str:
        return tr("Set up the engine")

    def shortHelpString(self) -> str:
        return tr(
            "Installs the libraries that run the model, in a folder of your own. It needs no "
            "administrator, and changes nothing in QGIS. Run again, it repairs or upgrades them."
        )

    def initAlgorithm(self, config: Parameters | None = None) -> None:
        self.add_switch("SMALL", tr("The small CPU build, even if there is an NVIDIA card"))
        label, folder = (
            tr("Folder of wheels, without internet"),
            QgsProcessingParameterFile.Behavior.Folder,
        )
        self.addParameter(QgsProcessingParameterFile("WHEELS", label, folder, optional=True))
        self.addOutput(QgsProcessingOutputFile("PYTHON", tr("Engine's Python")))

    def prepareAlgorithm(
        self, parameters: Parameters, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> bool:
        builds, wheels = builds_on_offer(), self.parameterAsFile(parameters, "WHEELS", context)
        if not builds:
            raise QgsProcessingException(tr("torch is not made for Macs with an Intel processor."))
        if wheels and not any(Path(wheels).glob("*.whl")):
            text = tr("{path}: it holds no wheels. Choose the folder with the .whl files.")
            raise QgsProcessingException(text.format(path=wheels))
        build = builds[-1 if self.parameterAsBoolean(parameters, "SMALL", context) else 0]
        self._choices = engine_folder(), build, wheels, proxy_variables(), trusted_certificates()
        return True

    def processAlgorithm(
        self, parameters: Parameters, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Parameters:
        try:
            with stoppable(feedback):
                return {"PYTHON": str(Installer(*self._choices, feedback).install())}
        except CancelledError:
            return {}
        except OSError as error:
            text = tr("{path} cannot be written. Check your rights, and try again.")
            raise QgsProcessingException(text.format(path=self._choices[0])) from error


class Doctor(CommandAlgorithm):
    def name(self) -> str:
        return "doctor"

    def displayName(self) -> str:
        return tr("Check the engine")

    def shortHelpString(self) -> str:
        return tr("Lists the engine's versions, and says which device it uses and why.")

    def add_parameters(self) -> None:
        self.addOutput(QgsProcessingOutputString("DEVICE", tr("Device")))
        self.addOutput(QgsProcessingOutputString("WHY", tr("Reason")))


class MakeDemo(CommandAlgorithm):
    def name(self) -> str:
        return "demo"

    def displayName(self) -> str:
        return tr("Make the demo")

    def shortHelpString(self) -> str:
        return tr("Simulates and maps a beach on five dates, with a cleanup and a report.")

    def add_parameters(self) -> None:
        self.addParameter(QgsProcessingParameterFolderDestination("OUTPUT", tr("Folder")))
        add_total_outputs(self)

    def options(self, parameters: Parameters, context: QgsProcessingContext) -> dict[str, object]:
        return {"out": self.parameterAsString(parameters, "OUTPUT", context)}
