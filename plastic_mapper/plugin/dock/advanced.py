"""Settings that most users never need."""

from __future__ import annotations

from qgis.gui import QgsCollapsibleGroupBoxBasic
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QFormLayout

from plastic_mapper.plugin.dock.widgets import file_box, number_box, remembered_choice
from plastic_mapper.plugin.i18n import tr
from plastic_mapper.plugin.processing.algorithm import Parameters
from plastic_mapper.plugin.processing.map import device_labels
from plastic_mapper.plugin.processing.models import model_format


class DetectionSettings:
    """The rows of a form that decide what counts as an item."""

    def __init__(self, form: QFormLayout) -> None:
        self.threshold = number_box(0.99, 2, 0.05, tr("The model's own"))
        self.threshold.setToolTip(tr("Lower finds fainter items, and more false ones"))
        self.min_area = number_box(1e6, 4, 0.001, tr("Four pixels"), tr(" m²"))
        self.model = file_box(tr("The shipped model"))
        self.model.setFilter(model_format())
        form.addRow(tr("Threshold"), self.threshold)
        form.addRow(tr("Smallest item"), self.min_area)
        form.addRow(tr("Model"), self.model)

    def restore(self, settings: Parameters) -> None:
        """From those that a survey stores."""
        self.threshold.setValue(settings.get("threshold") or 0)
        self.min_area.setValue(settings.get("min_area") or 0)
        self.model.setFilePath(settings.get("model") or "")

    def parameters(self) -> Parameters:
        return {
            "THRESHOLD": self.threshold.value() or None,
            "MIN_AREA": self.min_area.value() or None,
            "MODEL": self.model.filePath(),
        }


class AdvancedSettings(QgsCollapsibleGroupBoxBasic):
    hints_changed = pyqtSignal()
    """Something changed that bears on the check of the cubes."""

    def __init__(self) -> None:
        super().__init__(tr("Advanced"))
        form = QFormLayout(self)
        self.detection = DetectionSettings(form)
        self.pixel_size = number_box(1e3, 4, 0.01, tr("From the cube"), tr(" m"))
        self.pixel_size.setToolTip(tr("Gives areas to a cube that is not georeferenced"))
        self.white, self.dark = file_box(tr("From the scene")), file_box(tr("From the scene"))
        for reference in self.white, self.dark:
            reference.setToolTip(tr("A capture, a spectrum file, or a polygon around a panel"))
        self.device = remembered_choice(device_labels(), "plastic_mapper/device")

        form.addRow(tr("Pixel size"), self.pixel_size)
        form.addRow(tr("White reference"), self.white)
        form.addRow(tr("Dark reference"), self.dark)
        form.addRow(tr("Device"), self.device)
        self.setCollapsed(True)

        for box in self.white, self.dark, self.detection.model:
            box.fileChanged.connect(self.hints_changed)
        self.pixel_size.valueChanged.connect(self.hints_changed)

    def hints(self) -> Parameters:
        return {
            "WHITE": self.white.filePath(),
            "DARK": self.dark.filePath(),
            "MODEL": self.detection.model.filePath(),
            "PIXEL_SIZE": self.pixel_size.value() or None,
        }

    def parameters(self) -> Parameters:
        return {**self.detection.parameters(), "DEVICE": self.device.currentIndex()}
