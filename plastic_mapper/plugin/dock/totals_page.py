"""The page with a survey's totals."""

from __future__ import annotations

from collections.abc import Sequence

from qgis.gui import QgisInterface
from qgis.PyQt.QtWidgets import QPushButton, QVBoxLayout, QWidget

from plastic_mapper.plugin.current_survey import CurrentSurvey
from plastic_mapper.plugin.dock.details_box import DetailsBox
from plastic_mapper.plugin.dock.map_again import MapAgain
from plastic_mapper.plugin.dock.statistics import StatisticsTable
from plastic_mapper.plugin.dock.widgets import first_few, icon_button, row, show_file, text_label
from plastic_mapper.plugin.dock.zones_box import ZonesBox
from plastic_mapper.plugin.i18n import tr
from plastic_mapper.plugin.processing.algorithm import Parameters


class TotalsPage(QWidget):
    def __init__(self, iface: QgisInterface, survey: CurrentSurvey) -> None:
        super().__init__()
        self.totals: Parameters = {}
        self.table, self.remarks, self.caveat = StatisticsTable(), text_label(), text_label()
        self.review_button = icon_button("mActionStart", tr("Review the items"))
        self.report = icon_button("mActionNewReport", tr("Report…"))
        show_folder = QPushButton(tr("Show files"))
        self.zones, self.details = ZonesBox(iface, survey), DetailsBox(iface, survey)
        self.map_again = MapAgain(iface, survey)

        layout = QVBoxLayout(self)
        layout.addLayout(row(self.review_button, self.report))
        boxes = self.zones, self.details, self.map_again
        for widget in self.table, self.remarks, self.caveat, *boxes, show_folder:
            layout.addWidget(widget)
        layout.addStretch()
        show_folder.clicked.connect(lambda: show_file(survey.folder))
        survey.changed.connect(self._clear)
        survey.counted.connect(self._show_totals)

    def show_remarks(self, device: str, warnings: Sequence[str]) -> None:
        mapped = tr("Mapped on the {device}.").format(device=device)
        self.remarks.setText(f"{mapped}\n{first_few(warnings)}".strip())
        self.remarks.show()

    def _clear(self) -> None:
        self.totals = {}
        self.table.setText(tr("Counting…"))
        self.remarks.hide()
        self.caveat.clear()

    def _show_totals(self, totals: Parameters) -> None:
        self.totals = totals
        self.table.show_totals(totals)
        caveat = tr(
            "A drone misses small, black, buried and submerged plastic, so these counts cannot be "
            "compared with hand counts."
        )
        if not totals["ITEMS"]:
            caveat = f"{tr('No plastic was found on the assessed ground.')} {caveat}"
        self.caveat.setText(caveat)
