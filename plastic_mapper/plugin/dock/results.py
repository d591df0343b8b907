"""The survey that was mapped last: its statistics, and its export."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from qgis.core import Qgis, QgsApplication, QgsProject
from qgis.gui import QgisInterface
from qgis.PyQt.QtCore import QUrl
from qgis.PyQt.QtGui import QDesktopServices
from qgis.PyQt.QtWidgets import QFileDialog, QGridLayout, QGroupBox, QPushButton

from plastic_mapper.plugin.dock.statistics import StatisticsTable
from plastic_mapper.plugin.dock.widgets import first_few, push_message, text_label
from plastic_mapper.plugin.i18n import tr
from plastic_mapper.plugin.jobs import Job
from plastic_mapper.plugin.processing.algorithm import Parameters
from plastic_mapper.plugin.processing.export import shapefile_filter
from plastic_mapper.plugin.survey_layers import items_layer


class ResultsPanel(QGroupBox):
    def __init__(self, iface: QgisInterface) -> None:
        super().__init__(tr("Result"))
        self._iface = iface
        self._recount: Job | None = None
        self.folder = Path()
        self.totals: Parameters = {}
        self.heading, self.table, self.caveat = text_label(), StatisticsTable(), text_label()
        self.warnings = text_label()
        self.export_button = QPushButton(
            QgsApplication.getThemeIcon("/mActionFileSaveAs.svg"), tr("Export shapefile…")
        )
        show_folder = QPushButton(tr("Show files"))

        layout = QGridLayout(self)
        layout.addWidget(self.heading, 0, 0, 1, 2)
        layout.addWidget(self.export_button, 1, 0)
        layout.addWidget(show_folder, 1, 1)
        layout.addWidget(self.table, 2, 0, 1, 2)
        layout.addWidget(self.warnings, 3, 0, 1, 2)
        layout.addWidget(self.caveat, 4, 0, 1, 2)
        self.export_button.clicked.connect(self._ask_where_to_export)
        show_folder.clicked.connect(self._show_folder)
        QgsProject.instance().cleared.connect(self.hide)
        self.hide()

    def show_survey(self, totals: Parameters, warnings: Sequence[str] = ()) -> None:
        self.folder = Path(totals["SURVEY"])
        self.warnings.setText(first_few(warnings))
        self.warnings.setVisible(bool(warnings))
        self._show_totals(totals)
        if items := items_layer(self.folder, QgsProject.instance()):
            items.afterCommitChanges.connect(self._count_again)
        self.show()

    def export(self, path: str, *, overwrite: bool = False) -> None:
        job = Job("export", {"SURVEY": str(self.folder), "OUTPUT": path, "OVERWRITE": overwrite})
        job.succeeded.connect(self._exported)
        job.failed.connect(self._failed)
        job.start()

    def _show_totals(self, totals: Parameters) -> None:
        self.totals = totals
        self.heading.setText(", ".join(text for text in (totals["NAME"], totals["DATE"]) if text))
        self.table.show_totals(totals)
        caveat = tr(
            "A drone misses small, black, buried and submerged plastic, so these counts cannot be "
            "compared with hand counts."
        )
        if not totals["ITEMS"]:
            caveat = f"{tr('No plastic was found on the assessed ground.')} {caveat}"
        self.caveat.setText(caveat)

    def _count_again(self) -> None:
        if self._recount is not None:
            self._recount.abandon()
        self._recount = Job("stats", {"SURVEY": str(self.folder)})
        self._recount.succeeded.connect(self._counted)
        self._recount.failed.connect(self._failed)
        self._recount.start()

    def _counted(self, totals: Parameters) -> None:
        if Path(totals["SURVEY"]) == self.folder:
            self._show_totals(totals)

    def _ask_where_to_export(self) -> None:
        items = items_layer(self.folder, QgsProject.instance())
        if items and items.isModified():
            text = tr("Save your edits to the items first, or the export would lack them.")
            push_message(self._iface, text, Qgis.MessageLevel.Warning)
            return
        path, _ = QFileDialog.getSaveFileName(
            self, tr("Export shapefile"), f"{self.folder}.shp", shapefile_filter()
        )
        if path:
            # The dialog has asked about replacing only the very name that was typed.
            is_whole_name = path.lower().endswith(".shp")
            self.export(path if is_whole_name else f"{path}.shp", overwrite=is_whole_name)

    def _exported(self, outputs: Parameters) -> None:
        text = tr("Exported to {path} (items: {count}).")
        text = text.format(count=outputs["ITEMS"], path=outputs["OUTPUT"])
        push_message(self._iface, text, Qgis.MessageLevel.Success)

    def _failed(self, message: str) -> None:
        push_message(self._iface, message, Qgis.MessageLevel.Critical)

    def _show_folder(self) -> None:
        QDesktopServices.openUrl(QUrl.fromLocalFile(str(self.folder)))
