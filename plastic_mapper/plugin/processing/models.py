"""The algorithms that make and test models."""

from __future__ import annotations

from qgis.core import (
    QgsProcessing,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingOutputBoolean,
    QgsProcessingOutputNumber,
    QgsProcessingParameterFile,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterFolderDestination,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterNumber,
    QgsProcessingParameterString,
)

from plastic_mapper.plugin.i18n import tr
from plastic_mapper.plugin.processing.algorithm import Parameters
from plastic_mapper.plugin.processing.command_algorithm import CommandAlgorithm
from plastic_mapper.plugin.processing.series import SeriesAlgorithm
from plastic_mapper.terms import NETWORKS, PREPROCESSINGS


def model_format() -> str:
    return tr("Models (*.safetensors)")


class ImproveModel(SeriesAlgorithm):
    def name(self) -> str:
        return "improve"

    def displayName(self) -> str:
        return tr("Improve the model")

    def shortHelpString(self) -> str:
        return tr(
            "Teaches the model what you have confirmed, drawn and rejected. It then compares old "
            "and new on reviewed ground that was kept out of training. It needs the cubes."
        )

    def add_parameters(self) -> None:
        label = tr("Model (the shipped one if empty)")
        self.add_advanced(QgsProcessingParameterFile("MODEL", label, optional=True))
        self.add_overwrite()
        self.addParameter(
            QgsProcessingParameterFileDestination("OUTPUT", tr("Model"), model_format())
        )
        self.addOutput(QgsProcessingOutputBoolean("RECOMMENDED", tr("The new model is better")))

    def options(self, parameters: Parameters, context: QgsProcessingContext) -> dict[str, object]:
        model = self.parameterAsFile(parameters, "MODEL", context)
        return {**self.destination(parameters, context), "model": model}


class ResearchAlgorithm(CommandAlgorithm):
    """Each parameter is the command's option of that name, and is passed on only if it is set."""

    def group(self) -> str:
        return tr("For researchers")

    def groupId(self) -> str:
        return "research"

    def add_text(self, name: str, label: str) -> None:
        self.addParameter(QgsProcessingParameterString(name, label, optional=True))

    def add_count(self, name: str, label: str) -> None:
        self.addParameter(QgsProcessingParameterNumber(name, label, optional=True, minValue=0))

    def add_spectra(self) -> None:
        label, folder = tr("Measured spectra"), QgsProcessingParameterFile.Behavior.Folder
        self.addParameter(QgsProcessingParameterFile("SPECTRA", label, folder, optional=True))

    def add_training(self, network: str) -> None:
        for name, label in (
            ("CUBES", tr("SWIR cubes")),
            ("LABELS", tr("Their labels, in the same order")),
            ("SURVEY", tr("Reviewed surveys")),
        ):
            files = QgsProcessing.SourceType.TypeFile
            self.addParameter(
                QgsProcessingParameterMultipleLayers(name, label, files, optional=True)
            )
        self.add_text(network, f"{tr('Network')} ({', '.join(NETWORKS)})")
        self.add_text("PREPROCESSING", f"{tr('Pre-processing')} ({', '.join(PREPROCESSINGS)})")
        self.add_text("RECIPE", f"{tr('Recipe')} (default, paper)")
        self.add_switch("POLYMERS", tr("A class for each polymer"))
        self.add_text("WIDTHS", f"{tr('Widths')} (8,16,32)")
        self.add_text("BANDS", f"{tr('Bands')} (980-1340,1460-1680)")
        self.add_count("EPOCHS", tr("Epochs"))
        self.add_count("PATCH", tr("Side of a patch"))

    def options(self, parameters: Parameters, context: QgsProcessingContext) -> dict[str, object]:
        readers = {
            "boolean": self.parameterAsBoolean,
            "number": self.parameterAsInt,
            "multilayer": self.parameterAsFileList,
            "fileDestination": self.parameterAsFileOutput,
        }
        options = {}
        for each in self.parameterDefinitions():
            if parameters.get(each.name()) not in (None, "", []):
                read = readers.get(each.type()) or self.parameterAsString
                options[each.name().lower()] = read(parameters, each.name(), context)
        cubes, labels = options.pop("cubes", []), options.pop("labels", [])
        if len(cubes) != len(labels):
            raise QgsProcessingException(tr("Give one file of labels for each cube."))
        out = options.pop("output", None)
        return {**options, "flight": list(zip(cubes, labels)), "out": out}


class TrainModel(ResearchAlgorithm):
    def name(self) -> str:
        return "train"

    def displayName(self) -> str:
        return tr("Train a model")

    def shortHelpString(self) -> str:
        return tr(
            "Trains a network on cubes with labels (polygons, masks, or red and green pictures) or "
            "on reviewed surveys. Without labels it trains on simulated scenes, for about an hour."
        )

    def add_parameters(self) -> None:
        self.add_training("NETWORK")
        self.add_spectra()
        self.add_overwrite()
        self.addParameter(
            QgsProcessingParameterFileDestination("OUTPUT", tr("Model"), model_format())
        )


class CrossValidate(ResearchAlgorithm):
    def name(self) -> str:
        return "crossval"

    def displayName(self) -> str:
        return tr("Cross-validate methods")

    def shortHelpString(self) -> str:
        return tr(
            "Leaves out each flight in turn, for every network and pre-processing that you list "
            "with commas, and writes tables, curves and error maps. Run again, it goes on."
        )

    def add_parameters(self) -> None:
        self.add_training("NETWORKS")
        self.addParameter(QgsProcessingParameterFolderDestination("OUTPUT", tr("Folder")))
        self.addOutput(QgsProcessingOutputNumber("BEST_DICE", tr("Best Dice")))


class EvaluateModel(ResearchAlgorithm):
    def name(self) -> str:
        return "evaluate"

    def displayName(self) -> str:
        return tr("Evaluate a model")

    def shortHelpString(self) -> str:
        return tr("Scores a model on simulated flights, in good light and in bad.")

    def add_parameters(self) -> None:
        label = tr("Model (the shipped one if empty)")
        self.addParameter(QgsProcessingParameterFile("MODEL", label, optional=True))
        self.add_spectra()
        self.add_count("SCENES", tr("Flights in each condition"))


class SimulateFlight(ResearchAlgorithm):
    def name(self) -> str:
        return "simulate"

    def displayName(self) -> str:
        return tr("Simulate a flight")

    def shortHelpString(self) -> str:
        return tr("Makes a cube of a littered beach, and a layer of where its plastic truly is.")

    def add_parameters(self) -> None:
        self.add_count("COLUMNS", tr("Columns"))
        self.add_count("ROWS", tr("Rows"))
        self.add_count("ITEMS", tr("Items"))
        self.add_count("SEED", tr("Seed"))
        self.add_switch("COUNTS", tr("Raw counts in place of reflectance"))
        self.add_overwrite()
        formats = "GeoTIFF (*.tif);;ENVI (*.bil)"
        self.addParameter(QgsProcessingParameterFileDestination("OUTPUT", tr("Cube"), formats))
