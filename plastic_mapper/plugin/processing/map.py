"""The algorithm for `plastic-mapper map`."""

from __future__ import annotations

from pathlib import Path

from qgis.core import (
    QgsGeometry,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterDateTime,
    QgsProcessingParameterEnum,
    QgsProcessingParameterExtent,
    QgsProcessingParameterFile,
    QgsProcessingParameterFolderDestination,
    QgsProcessingParameterString,
)
from qgis.PyQt.QtCore import Qt

from plastic_mapper.plugin.engine_process import run_engine
from plastic_mapper.plugin.i18n import tr
from plastic_mapper.plugin.processing.algorithm import Parameters, as_outputs, command_line
from plastic_mapper.plugin.processing.delivery import DeliveryAlgorithm
from plastic_mapper.plugin.processing.polygons import (
    Polygons,
    as_files,
    chosen_polygons,
    polygons_parameter,
)
from plastic_mapper.plugin.processing.stats import add_total_outputs
from plastic_mapper.plugin.processing.survey_algorithm import refuse_unsaved_edits
from plastic_mapper.plugin.survey_layers import show_survey, update_if_shown
from plastic_mapper.terms import DEVICES


def device_labels() -> list[str]:
    """In the order of `DEVICES`."""
    return [tr("Automatic"), tr("CPU"), tr("NVIDIA GPU (CUDA)"), tr("Apple GPU (MPS)")]


class MapPlastic(DeliveryAlgorithm):
    def name(self) -> str:
        return "map"

    def displayName(self) -> str:
        return tr("Map plastic")

    def shortHelpString(self) -> str:
        return tr(
            "Finds plastic in the SWIR cubes of one flight and writes a survey: a folder with a "
            "polygon per item, the ground that was assessed, and the plastic probability. "
            "Reflectance, radiance and raw counts all work without any settings."
        )

    def initAlgorithm(self, config: Parameters | None = None) -> None:
        self.add_cube_parameters()
        day = QgsProcessingParameterDateTime.Type.Date
        for parameter in (
            QgsProcessingParameterString("SITE", tr("Site"), optional=True),
            QgsProcessingParameterString("NAME", tr("Survey name"), optional=True),
            QgsProcessingParameterDateTime("DATE", tr("Flight date"), day, optional=True),
            QgsProcessingParameterFile(
                "REPEAT",
                tr("Earlier survey to take site, area and settings from"),
                QgsProcessingParameterFile.Behavior.Folder,
                optional=True,
            ),
            polygons_parameter("AREA", tr("Area to map")),
            QgsProcessingParameterExtent("EXTENT", tr("Or an extent to map"), optional=True),
            polygons_parameter("EXCLUDE", tr("Leave out")),
            QgsProcessingParameterBoolean("LOAD", tr("Add the survey to the project"), True),
            QgsProcessingParameterFolderDestination("OUTPUT", tr("Survey folder")),
        ):
            self.addParameter(parameter)
        self.add_number("THRESHOLD", tr("Probability threshold"), maxValue=1)
        self.add_number("MIN_AREA", tr("Smallest item in m² (four pixels if empty)"))
        self.add_hint_parameters()
        self.add_advanced(
            QgsProcessingParameterEnum("DEVICE", tr("Device"), device_labels(), defaultValue=0)
        )
        self.add_advanced(
            QgsProcessingParameterBoolean(
                "OVERWRITE", tr("Map an existing survey again, keeping what people entered"), False
            )
        )
        self.add_advanced(
            QgsProcessingParameterBoolean("EXACT", tr("Take no short cut (much slower)"), False)
        )
        add_total_outputs(self)

    def prepareAlgorithm(
        self, parameters: Parameters, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> bool:
        super().prepareAlgorithm(parameters, context, feedback)
        date = self.parameterAsDateTime(parameters, "DATE", context).date()
        if parameters.get("DATE") and not date.isValid():
            raise QgsProcessingException(tr("The flight date is no date. Write it as 2026-05-31."))
        self.options.update(
            {
                "out": self.parameterAsString(parameters, "OUTPUT", context),
                "repeat": self.parameterAsFile(parameters, "REPEAT", context),
                "site": self.parameterAsString(parameters, "SITE", context),
                "name": self.parameterAsString(parameters, "NAME", context),
                "date": date.toString(Qt.DateFormat.ISODate),
                "threshold": self.number(parameters, "THRESHOLD", context),
                "min-area": self.number(parameters, "MIN_AREA", context),
                "device": DEVICES[self.parameterAsEnum(parameters, "DEVICE", context)],
                "exact": self.parameterAsBoolean(parameters, "EXACT", context),
                "overwrite": self.parameterAsBoolean(parameters, "OVERWRITE", context),
            }
        )
        refuse_unsaved_edits(Path(str(self.options["out"])), context)
        self._polygons = {
            "area": self._extent(parameters, context)
            or chosen_polygons(self, parameters, "AREA", context),
            "exclude": chosen_polygons(self, parameters, "EXCLUDE", context),
        }
        self._load = self.parameterAsBoolean(parameters, "LOAD", context)
        self._outputs: Parameters = {}
        return True

    def processAlgorithm(
        self, parameters: Parameters, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Parameters:
        with as_files(self._polygons, context) as files:
            arguments = command_line("map", {**self.options, **files}, *self.cubes)
            result = run_engine(arguments, feedback).result
        if result:
            self._outputs = {**as_outputs(result), "OUTPUT": result["survey"]}
        return self._outputs

    def postProcessAlgorithm(
        self, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Parameters:
        if self._outputs and context.project():
            show = show_survey if self._load else update_if_shown
            show(Path(self._outputs["OUTPUT"]), context.project())
        return self._outputs

    def _extent(self, parameters: Parameters, context: QgsProcessingContext) -> Polygons | None:
        if not parameters.get("EXTENT"):
            return None
        if parameters.get("AREA"):
            raise QgsProcessingException(tr("Both an area and an extent were given. Choose one."))
        rectangle = QgsGeometry.fromRect(self.parameterAsExtent(parameters, "EXTENT", context))
        crs = self.parameterAsExtentCrs(parameters, "EXTENT", context)
        return Polygons(tr("extent"), [rectangle], crs)
