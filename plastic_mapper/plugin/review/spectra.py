"""The mean spectra that a survey keeps of each item, so that no cube is needed."""

from __future__ import annotations

import json
import struct
from dataclasses import dataclass
from pathlib import Path

from qgis.core import QgsExpression, QgsFeatureRequest
from qgis.PyQt.QtCore import QByteArray

from plastic_mapper.plugin.survey_layers import survey_record, table


@dataclass(frozen=True)
class Spectra:
    wavelengths: list[float]
    item: tuple[float, ...]
    ground: tuple[float, ...]
    """Empty if the item has no bare ground around it."""


class SpectrumTable:
    def __init__(self, folder: Path) -> None:
        self._wavelengths = json.loads(survey_record(folder)["wavelengths"])
        self._detections = table(folder, "detections")

    def of(self, item_id: str) -> Spectra | None:
        """None for an item that was drawn, or found by a model with other bands."""
        query = QgsExpression.createFieldEqualityExpression("item_id", item_id)
        for row in self._detections.getFeatures(QgsFeatureRequest().setFilterExpression(query)):
            item, ground = _floats(row["spectrum"]), _floats(row["ground_spectrum"])
            if len(item) == len(self._wavelengths):
                return Spectra(self._wavelengths, item, ground)
        return None


def _floats(blob: QByteArray | None) -> tuple[float, ...]:
    data = bytes(blob) if blob else b""
    return struct.unpack(f"<{len(data) // 4}f", data)
