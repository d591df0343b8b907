"""The algorithm for `plastic-mapper map`."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsFeatureRequest,
    QgsFields,
    QgsGeometry,
    QgsProcessing,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeatureSource,
    QgsProcessingFeedback,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterDateTime,
    QgsProcessingParameterEnum,
    QgsProcessingParameterExtent,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterFolderDestination,
    QgsProcessingParameterString,
    QgsVectorFileWriter,
    QgsWkbTypes,
)
from qgis.PyQt.QtCore import Qt

from plastic_mapper.plugin.engine_process import run_engine
from plastic_mapper.plugin.i18n import tr
from plastic_mapper.plugin.processing.algorithm import Parameters, as_outputs, command_line
from plastic_mapper.plugin.processing.delivery import DeliveryAlgorithm
from plastic_mapper.plugin.processing.stats import add_total_outputs
from plastic_mapper.plugin.survey_layers import show_survey
from plastic_mapper.terms import DEVICES


def device_labels() -> list[str]:
    """In the order of `DEVICES`."""
    return [tr("Automatic"), tr("CPU"), tr("NVIDIA GPU (CUDA)"), tr("Apple GPU (MPS)")]


def file_name(text: str) -> str:
    return re.sub(r"[^\w-]+", "_", text).strip("_")[:80] or "untitled"


@dataclass(frozen=True)
class _Polygons:
    name: str
    outlines: Iterable[QgsGeometry]
    crs: QgsCoordinateReferenceSystem

    def save_in(self, folder: Path, context: QgsProcessingContext) -> Path:
        """A copy, as the engine can see neither memory layers nor filters nor unsaved edits."""
        folder.mkdir()
        path = folder / f"{file_name(self.name)}.gpkg"
        options = QgsVectorFileWriter.SaveVectorOptions()
        options.layerName = "polygons"
        writer = QgsVectorFileWriter.create(
            str(path),
            QgsFields(),
            QgsWkbTypes.Type.Unknown,
            self.crs,
            context.transformContext(),
            options,
        )
        for outline in self.outlines:
            outline.convertToStraightSegment()
            feature = QgsFeature()
            feature.setGeometry(outline)
            if not writer.addFeature(feature):
                raise QgsProcessingException(f"{self.name}: {writer.errorMessage()}")
        return path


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
        polygons = [QgsProcessing.SourceType.TypeVectorPolygon]
        day = QgsProcessingParameterDateTime.Type.Date
        for parameter in (
            QgsProcessingParameterString("NAME", tr("Survey name"), optional=True),
            QgsProcessingParameterDateTime("DATE", tr("Flight date"), day, optional=True),
            QgsProcessingParameterFeatureSource("AREA", tr("Area to map"), polygons, optional=True),
            QgsProcessingParameterExtent("EXTENT", tr("Or an extent to map"), optional=True),
            QgsProcessingParameterFeatureSource(
                "EXCLUDE", tr("Leave out"), polygons, optional=True
            ),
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
                "name": self.parameterAsString(parameters, "NAME", context),
                "date": date.toString(Qt.DateFormat.ISODate),
                "threshold": self.number(parameters, "THRESHOLD", context),
                "min-area": self.number(parameters, "MIN_AREA", context),
                "device": DEVICES[self.parameterAsEnum(parameters, "DEVICE", context)],
                "overwrite": self.parameterAsBoolean(parameters, "OVERWRITE", context),
            }
        )
        self._polygons = {
            "area": self._extent(parameters, context) or self._layer(parameters, "AREA", context),
            "exclude": self._layer(parameters, "EXCLUDE", context),
        }
        self._load = self.parameterAsBoolean(parameters, "LOAD", context)
        self._outputs: Parameters = {}
        return True

    def processAlgorithm(
        self, parameters: Parameters, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Parameters:
        with TemporaryDirectory(prefix="plastic-mapper-") as scratch:
            for option, polygons in self._polygons.items():
                self.options[option] = polygons and polygons.save_in(Path(scratch, option), context)
            result = run_engine(command_line("map", self.options, *self.cubes), feedback).result
        if result:
            self._outputs = {**as_outputs(result), "OUTPUT": result["survey"]}
        return self._outputs

    def postProcessAlgorithm(
        self, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Parameters:
        if self._outputs and self._load and context.project():
            show_survey(Path(self._outputs["OUTPUT"]), context.project())
        return self._outputs

    def _extent(self, parameters: Parameters, context: QgsProcessingContext) -> _Polygons | None:
        if not parameters.get("EXTENT"):
            return None
        if parameters.get("AREA"):
            raise QgsProcessingException(tr("Both an area and an extent were given. Choose one."))
        rectangle = QgsGeometry.fromRect(self.parameterAsExtent(parameters, "EXTENT", context))
        crs = self.parameterAsExtentCrs(parameters, "EXTENT", context)
        return _Polygons(tr("extent"), [rectangle], crs)

    def _layer(
        self, parameters: Parameters, name: str, context: QgsProcessingContext
    ) -> _Polygons | None:
        if not parameters.get(name):
            return None
        source = self.parameterAsSource(parameters, name, context)
        if source is None:
            raise QgsProcessingException(self.invalidSourceError(parameters, name))
        # The engine repairs outlines that cross themselves.
        unchecked = QgsProcessingFeatureSource.Flag.FlagSkipGeometryValidityChecks
        features = source.getFeatures(QgsFeatureRequest().setNoAttributes(), unchecked)
        outlines = [feature.geometry() for feature in features if feature.hasGeometry()]
        return _Polygons(source.sourceName(), outlines, source.sourceCrs())
