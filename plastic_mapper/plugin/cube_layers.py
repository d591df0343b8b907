"""Cubes as raster layers in SWIR false colour."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsApplication,
    QgsContrastEnhancement,
    QgsMultiBandColorRenderer,
    QgsProviderRegistry,
    QgsRasterLayer,
    QgsRasterRange,
    QgsTask,
)

from plastic_mapper.plugin.i18n import tr

_COLOURS = ("red", "green", "blue")


class OpenCubes(QgsTask):
    """Makes the layers off the main thread: QGIS samples a raster as it opens it."""

    def __init__(self, cubes: Sequence[Mapping[str, Any]]) -> None:
        super().__init__(tr("Opening cubes"))
        self._cubes = cubes
        self.layers: list[QgsRasterLayer] = []
        # QGIS caches each CRS as it first meets it, and one met in a task dies with that thread.
        for raster in {facts["crs"]: facts["raster"] for facts in cubes if facts["crs"]}.values():
            QgsProviderRegistry.instance().createProvider("gdal", raster)

    def run(self) -> bool:
        for facts in self._cubes:
            if self.isCanceled():
                return False
            options = QgsRasterLayer.LayerOptions(loadDefaultStyle=False)
            layer = QgsRasterLayer(facts["raster"], Path(facts["cube"]).stem, "gdal", options)
            layer.moveToThread(QgsApplication.instance().thread())
            self.layers.append(layer)
        return True


def show_in_false_colour(layer: QgsRasterLayer, facts: Mapping[str, Any]) -> None:
    """`facts` are what the engine's check says of the cube."""
    provider, bands = layer.dataProvider(), [facts[f"{colour}_band"] for colour in _COLOURS]
    renderer = QgsMultiBandColorRenderer(provider, *bands)
    setters = (
        renderer.setRedContrastEnhancement,
        renderer.setGreenContrastEnhancement,
        renderer.setBlueContrastEnhancement,
    )
    for colour, band, set_stretch in zip(_COLOURS, bands, setters):
        stretch = QgsContrastEnhancement(provider.dataType(band))
        stretch.setContrastEnhancementAlgorithm(
            QgsContrastEnhancement.ContrastEnhancementAlgorithm.StretchToMinimumMaximum
        )
        scale, offset = provider.bandScale(band), provider.bandOffset(band)
        stretch.setMinimumValue(facts[f"{colour}_black"] * scale + offset)
        stretch.setMaximumValue(facts[f"{colour}_white"] * scale + offset)
        # Or the zeros around one flight line would black out its neighbour.
        provider.setUserNoDataValue(band, [QgsRasterRange(0, 0)])
        set_stretch(stretch)
    # QGIS shows a rotated cube through a warp, with an alpha band for the corners.
    renderer.setAlphaBand(layer.renderer().alphaBand() if layer.renderer() else -1)
    layer.setRenderer(renderer)
