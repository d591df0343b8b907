"""The page for what goes out to a crew or to another program, and for what comes back."""

from __future__ import annotations

from itertools import count
from pathlib import Path

from qgis.core import Qgis
from qgis.gui import QgisInterface, QgsProjectionSelectionWidget
from qgis.PyQt.QtCore import QTimer
from qgis.PyQt.QtWidgets import QFileDialog, QPlainTextEdit, QPushButton, QVBoxLayout, QWidget

from plastic_mapper.plugin.current_survey import CurrentSurvey
from plastic_mapper.plugin.dock.saving import ask_and_export
from plastic_mapper.plugin.dock.selection_form import SelectionForm
from plastic_mapper.plugin.dock.survey_jobs import start_on_survey
from plastic_mapper.plugin.dock.widgets import (
    group,
    icon_button,
    push_message,
    show_file,
    text_label,
)
from plastic_mapper.plugin.i18n import number, tr
from plastic_mapper.plugin.printing.crew_sheets import CrewSheets
from plastic_mapper.plugin.processing.algorithm import Parameters
from plastic_mapper.plugin.processing.returns import returns_filter, returns_summary
from plastic_mapper.plugin.survey_layers import orthophoto_of


class CrewPage(QWidget):
    def __init__(self, iface: QgisInterface, survey: CurrentSurvey) -> None:
        super().__init__()
        self._iface, self._survey = iface, survey
        self.pack_folder = Path()
        self._last_return = ""
        self._sheets: CrewSheets | None = None
        # Layouts belong to the main thread, so QGIS gets its turn after each page.
        self._printer = QTimer(self, singleShot=True, interval=0)

        self.selection = SelectionForm()
        self.pack_button = icon_button("mActionNewLayout", tr("Make a crew pack"))
        self.pack_status, self.show_pack = text_label(), QPushButton(tr("Show the pack"))
        self.import_button = icon_button("mActionFileOpen", tr("Import the crew's results…"))
        self.returns_status = QPlainTextEdit(readOnly=True)
        self.overrule = QPushButton(tr("In these conflicts, take the file's word"))
        self.export_button = icon_button("mActionFileSaveAs", tr("Export…"))
        self.crs = QgsProjectionSelectionWidget()
        self.crs.setOptionVisible(QgsProjectionSelectionWidget.CrsOption.CrsNotSet, True)
        self.crs.setNotSetText(tr("In the survey's CRS"))
        layout = QVBoxLayout(self)
        layout.addWidget(self.selection)
        layout.addWidget(group(tr("Crew pack"), self.pack_button, self.pack_status, self.show_pack))
        layout.addWidget(
            group(tr("Results"), self.import_button, self.returns_status, self.overrule)
        )
        layout.addWidget(group(tr("One file"), self.crs, self.export_button))
        layout.addStretch()

        survey.changed.connect(self._survey_changed)
        self.pack_button.clicked.connect(self._make_pack)
        self._printer.timeout.connect(self._print_on)
        self.show_pack.clicked.connect(lambda: show_file(self.pack_folder))
        self.import_button.clicked.connect(self._ask_for_results)
        self.overrule.clicked.connect(lambda: self.take_returns(self._last_return, overwrite=True))
        self.export_button.clicked.connect(self._ask_where_to_export)

    def take_returns(self, path: str, *, overwrite: bool = False) -> None:
        self._last_return = path
        parameters = {"FILE": path, "OVERWRITE": overwrite}
        start_on_survey(self._iface, self._survey, "returns", parameters, self._returned)

    def stop_printing(self) -> None:
        self._printer.stop()
        if self._sheets is not None:
            self._sheets.close()
        self._sheets = None
        self._enable_buttons()

    def _survey_changed(self) -> None:
        self.pack_status.setText(
            tr("Numbered stops along a route, as files for phones and as sheets to print.")
        )
        for widget in self.show_pack, self.returns_status, self.overrule:
            widget.hide()
        self._enable_buttons()

    def _enable_buttons(self) -> None:
        self.pack_button.setEnabled(self._survey.is_writable and self._sheets is None)
        self.import_button.setEnabled(self._survey.is_writable)

    def _make_pack(self) -> None:
        folders = (self._survey.folder / f"pack_{each}" for each in count(1))
        folder = next(each for each in folders if not each.exists())
        parameters = {**self.selection.parameters(), "OUTPUT": str(folder), "SHEETS": False}
        job = start_on_survey(self._iface, self._survey, "pack", parameters, self._packed)
        self.pack_button.setEnabled(not job.is_running)
        job.ended.connect(self._enable_buttons)

    def _packed(self, pack: Parameters) -> None:
        self.pack_folder = Path(pack["OUTPUT"])
        self._pack_summary = tr(
            "Pack {pack}: stops {stops}, items {items}, route {metres} m."
        ).format(
            pack=pack["PACK"],
            stops=number(pack["STOPS"]),
            items=number(pack["ITEMS"]),
            metres=number(round(pack["ROUTE_M"])),
        )
        orthophoto = orthophoto_of(self._survey.items) if self._survey.items else None
        try:
            self._sheets = CrewSheets(self.pack_folder.parent, self.pack_folder, orthophoto)
        except OSError as error:
            self._printing_failed(error)
            return
        self._enable_buttons()
        self.show_pack.hide()
        self._printer.start()

    def _printing_failed(self, error: OSError) -> None:
        self.stop_printing()
        self.pack_status.setText(f"{self._pack_summary}\n{error}")
        push_message(self._iface, str(error), Qgis.MessageLevel.Critical)

    def _print_on(self) -> None:
        if (sheets := self._sheets) is None:
            return
        try:
            sheets.advance()
        except OSError as error:
            self._printing_failed(error)
            return
        progress = tr("Printing page {page} of {pages}…").format(
            page=sheets.done + 1, pages=sheets.pages
        )
        self.pack_status.setText(f"{self._pack_summary}\n{progress}")
        if sheets.done < sheets.pages:
            self._printer.start()
        else:
            self.stop_printing()
            self.pack_status.setText(self._pack_summary)
            self.show_pack.show()
            push_message(self._iface, self._pack_summary, Qgis.MessageLevel.Success)

    def _ask_for_results(self) -> None:
        title, start = tr("The crew's results"), str(self._survey.folder)
        path, _ = QFileDialog.getOpenFileName(self, title, start, returns_filter())
        if path:
            self.take_returns(path)

    def _returned(self, outputs: Parameters) -> None:
        self._survey.refresh(outputs)
        self.returns_status.setPlainText(returns_summary(outputs))
        self.returns_status.show()
        self.overrule.setVisible(bool(outputs["CONFLICTS"]))

    def _ask_where_to_export(self) -> None:
        crs = self.crs.crs() if self.crs.crs().isValid() else None
        parameters = {**self.selection.parameters(), "CRS": crs}
        ask_and_export(self._iface, self._survey, self._survey.folder, parameters)
