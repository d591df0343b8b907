"""Which items go into an export or a crew pack."""

from __future__ import annotations

from qgis.core import QgsMapLayerProxyModel
from qgis.gui import QgsCollapsibleGroupBoxBasic
from qgis.PyQt.QtWidgets import QCheckBox, QFormLayout, QGridLayout

from plastic_mapper.plugin.dock.widgets import layer_box, number_box
from plastic_mapper.plugin.i18n import term, tr
from plastic_mapper.plugin.processing.algorithm import Parameters
from plastic_mapper.terms import COUNTED_STATUSES, POLYMER_LABELS


class SelectionForm(QgsCollapsibleGroupBoxBasic):
    def __init__(self) -> None:
        super().__init__()
        self.confirmed_only = QCheckBox(tr("Only confirmed items"))
        self.polymers = [QCheckBox(term(each)) for each in POLYMER_LABELS]
        self.min_length = number_box(1e3, 3, 0.05, tr("Any"), tr(" m"))
        self.max_length = number_box(1e3, 3, 0.05, tr("Any"), tr(" m"))
        self.min_confidence = number_box(0.99, 2, 0.05, tr("Any"))
        self.area = layer_box(QgsMapLayerProxyModel.Filter.PolygonLayer, tr("Anywhere"))

        polymers = QGridLayout()
        for index, box in enumerate(self.polymers):
            polymers.addWidget(box, *divmod(index, 3))
        form = QFormLayout(self)
        form.addRow(self.confirmed_only)
        form.addRow(tr("Only"), polymers)
        form.addRow(tr("At least"), self.min_length)
        form.addRow(tr("At most"), self.max_length)
        form.addRow(tr("Confidence from"), self.min_confidence)
        form.addRow(tr("Within"), self.area)
        self.setCollapsed(True)

        for box in self.confirmed_only, *self.polymers:
            box.toggled.connect(self._retitle)
        for box in self.min_length, self.max_length, self.min_confidence:
            box.valueChanged.connect(self._retitle)
        self.area.layerChanged.connect(self._retitle)
        self._retitle()

    def parameters(self) -> Parameters:
        confirmed = [COUNTED_STATUSES.index("confirmed")]
        return {
            "STATUS": confirmed if self.confirmed_only.isChecked() else [],
            "POLYMER": [index for index, box in enumerate(self.polymers) if box.isChecked()],
            "MIN_LENGTH": self.min_length.value() or None,
            "MAX_LENGTH": self.max_length.value() or None,
            "MIN_CONFIDENCE": self.min_confidence.value() or None,
            "AREA": self.area.currentLayer(),
        }

    def _retitle(self) -> None:
        """A filter must not be forgotten in the collapsed box."""
        is_filtered = any(each not in (None, []) for each in self.parameters().values())
        self.setTitle(tr("Items: filtered") if is_filtered else tr("Items: all but the rejected"))
