"""Polygons from QGIS, on their way to the engine."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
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
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeatureSource,
    QgsProcessingParameterFeatureSource,
    QgsVectorFileWriter,
    QgsWkbTypes,
)

from plastic_mapper.plugin.processing.algorithm import Parameters


def file_name(text: str) -> str:
    return re.sub(r"[^\w-]+", "_", text).strip("_")[:80] or "untitled"


def polygons_parameter(name: str, label: str) -> QgsProcessingParameterFeatureSource:
    kinds = [QgsProcessing.SourceType.TypeVectorPolygon]
    return QgsProcessingParameterFeatureSource(name, label, kinds, optional=True)


@dataclass(frozen=True)
class Polygons:
    name: str
    outlines: Sequence[QgsGeometry]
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


def chosen_polygons(
    algorithm: QgsProcessingAlgorithm,
    parameters: Parameters,
    name: str,
    context: QgsProcessingContext,
) -> Polygons | None:
    """To be called on the main thread."""
    if not parameters.get(name):
        return None
    source = algorithm.parameterAsSource(parameters, name, context)
    if source is None:
        raise QgsProcessingException(algorithm.invalidSourceError(parameters, name))
    # The engine repairs outlines that cross themselves.
    unchecked = QgsProcessingFeatureSource.Flag.FlagSkipGeometryValidityChecks
    features = source.getFeatures(QgsFeatureRequest().setNoAttributes(), unchecked)
    outlines = [feature.geometry() for feature in features if feature.hasGeometry()]
    return Polygons(source.sourceName(), outlines, source.sourceCrs())


@contextmanager
def as_files(
    options: Mapping[str, Polygons | None], context: QgsProcessingContext
) -> Iterator[dict[str, Path]]:
    with TemporaryDirectory(prefix="plastic-mapper-") as scratch:
        yield {
            option: polygons.save_in(Path(scratch, option), context)
            for option, polygons in options.items()
            if polygons
        }
