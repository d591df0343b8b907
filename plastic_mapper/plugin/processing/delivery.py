"""The parameters that name a delivery and say what its files leave out."""

from __future__ import annotations

from qgis.core import (
    QgsMapLayer,
    QgsProcessing,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingParameterFile,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterString,
    QgsProcessingUtils,
)

from plastic_mapper.plugin.i18n import tr
from plastic_mapper.plugin.processing.algorithm import EngineAlgorithm, Parameters


class DeliveryAlgorithm(EngineAlgorithm):
    def add_cube_parameters(self) -> None:
        self.addParameter(
            QgsProcessingParameterMultipleLayers(
                "CUBES", tr("SWIR cubes"), QgsProcessing.SourceType.TypeRaster, optional=True
            )
        )
        self.addParameter(
            QgsProcessingParameterFile(
                "DELIVERY",
                tr("Or a delivery folder (the path of a ZIP or a header will do too)"),
                QgsProcessingParameterFile.Behavior.Folder,
                optional=True,
            )
        )

    def add_hint_parameters(self) -> None:
        self.add_advanced(
            QgsProcessingParameterString(
                "WAVELENGTHS",
                tr("Wavelengths: a range such as 900-1700, or the path of a list or header"),
                optional=True,
            )
        )
        for name, label in (
            ("WHITE", tr("White reference")),
            ("DARK", tr("Dark reference")),
            ("MODEL", tr("Model (the shipped one if empty)")),
        ):
            self.add_advanced(QgsProcessingParameterFile(name, label, optional=True))
        self.add_number("PIXEL_SIZE", tr("Pixel size in metres, if not georeferenced"))

    def prepareAlgorithm(
        self, parameters: Parameters, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> bool:
        """Runs on the main thread, the only one that may look at the project's layers."""
        given = parameters.get("CUBES") or []
        self.cubes = [
            _source_of(each, context) for each in (given if isinstance(given, list) else [given])
        ]
        if folder := self.parameterAsFile(parameters, "DELIVERY", context):
            self.cubes.append(folder)
        if not self.cubes:
            raise QgsProcessingException(
                tr("No cube was chosen. Choose cubes or a delivery folder.")
            )
        self.options: dict[str, object] = {
            "wavelengths": self.parameterAsString(parameters, "WAVELENGTHS", context).strip(),
            "white": self.parameterAsFile(parameters, "WHITE", context),
            "dark": self.parameterAsFile(parameters, "DARK", context),
            "model": self.parameterAsFile(parameters, "MODEL", context),
            "pixel-size": self.number(parameters, "PIXEL_SIZE", context),
        }
        return True


def _source_of(cube: object, context: QgsProcessingContext) -> str:
    """A layer, its id or name, or a path. A path is not opened here, which could stall QGIS."""
    if isinstance(cube, QgsMapLayer):
        return cube.source()
    layer = QgsProcessingUtils.mapLayerFromString(str(cube), context, allowLoadingNewLayers=False)
    return layer.source() if layer else str(cube)
