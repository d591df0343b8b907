"""Polygons from QGIS, on their way to the engine."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory

from qgis.core import (
    NULL,
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsFeatureRequest,
    QgsGeometry,
    QgsJsonUtils,
    QgsProcessing,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeatureSource,
    QgsProcessingParameterFeatureSource,
    QgsVectorFileWriter,
    QgsWkbTypes,
)

from plastic_mapper.plugin.naming import file_name
from plastic_mapper.plugin.processing.algorithm import Parameters


def polygons_parameter(name: str, label: str) -> QgsProcessingParameterFeatureSource:
    kinds = [QgsProcessing.SourceType.TypeVectorPolygon]
    return QgsProcessingParameterFeatureSource(name, label, kinds, optional=True)


@dataclass(frozen=True)
class Polygons:
    name: str
    outlines: Sequence[QgsGeometry]
    crs: QgsCoordinateReferenceSystem
    labels: Sequence[str] = ()

    def save_in(self, folder: Path, context: QgsProcessingContext) -> Path:
        """A copy, as the engine can see neither memory layers nor filters nor unsaved edits."""
        folder.mkdir()
        path = folder / f"{file_name(self.name)}.gpkg"
        options = QgsVectorFileWriter.SaveVectorOptions()
        options.layerName = "polygons"
        # The one way to make a field that both Qt 5 and Qt 6 take.
        fields = QgsJsonUtils.stringToFields('{"type": "Feature", "properties": {"name": ""}}')
        writer = QgsVectorFileWriter.create(
            str(path),
            fields,
            QgsWkbTypes.Type.Unknown,
            self.crs,
            context.transformContext(),
            options,
        )
        for outline, label in zip_longest(self.outlines, self.labels):
            outline.convertToStraightSegment()
            feature = QgsFeature(fields)
            feature.setAttribute(0, label)
            feature.setGeometry(outline)
            if not writer.addFeature(feature):
                raise QgsProcessingException(f"{self.name}: {writer.errorMessage()}")
        return path


def chosen_polygons(
    algorithm: QgsProcessingAlgorithm,
    parameters: Parameters,
    name: str,
    context: QgsProcessingContext,
    label_field: str = "",
) -> Polygons | None:
    """To be called on the main thread."""
    if not parameters.get(name):
        return None
    source = algorithm.parameterAsSource(parameters, name, context)
    if source is None:
        raise QgsProcessingException(algorithm.invalidSourceError(parameters, name))
    # The engine repairs outlines that cross themselves.
    unchecked = QgsProcessingFeatureSource.Flag.FlagSkipGeometryValidityChecks
    features = [
        each for each in source.getFeatures(QgsFeatureRequest(), unchecked) if each.hasGeometry()
    ]
    values = [each[label_field] for each in features if label_field]
    labels = ["" if each == NULL else str(each) for each in values]
    outlines = [each.geometry() for each in features]
    return Polygons(source.sourceName(), outlines, source.sourceCrs(), labels)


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
