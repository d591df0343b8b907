"""The page on which a flight is mapped: choose cubes, see their check, press Run."""

from __future__ import annotations

import json
from pathlib import Path

from qgis.core import Qgis
from qgis.gui import QgisInterface
from qgis.PyQt.QtCore import QTimer, pyqtSignal
from qgis.PyQt.QtGui import QShowEvent
from qgis.PyQt.QtWidgets import QPushButton, QVBoxLayout, QWidget

from plastic_mapper.plugin.dock.advanced import AdvancedSettings
from plastic_mapper.plugin.dock.cube_picker import CubePicker
from plastic_mapper.plugin.dock.engine_panel import EnginePanel
from plastic_mapper.plugin.dock.run_bar import RunBar
from plastic_mapper.plugin.dock.survey_form import SurveyForm
from plastic_mapper.plugin.dock.verdict import VerdictPanel
from plastic_mapper.plugin.dock.widgets import group, push_message, text_label
from plastic_mapper.plugin.i18n import engine_text, tr
from plastic_mapper.plugin.jobs import Job
from plastic_mapper.plugin.model_files import chosen_model
from plastic_mapper.plugin.naming import free_path
from plastic_mapper.plugin.processing.algorithm import Parameters
from plastic_mapper.plugin.survey_layers import survey_record, survey_title

# A check starts when the user has stopped typing for this long.
_SETTLE_MS = 400


class MapPage(QWidget):
    mapped = pyqtSignal(dict, list)
    """The survey's totals, and the warnings."""
    demo_made = pyqtSignal(str)

    def __init__(self, iface: QgisInterface) -> None:
        super().__init__()
        self._iface = iface
        self._paths: list[str] = []
        self._check: Job | None = None
        self._mapping: Job | None = None
        self._check_timer = QTimer(self, singleShot=True, interval=_SETTLE_MS)
        self._is_checked = False
        self._is_form_used = False

        self.picker, self.verdict = CubePicker(iface), VerdictPanel()
        self.form, self.advanced = SurveyForm(iface.mapCanvas()), AdvancedSettings()
        self.run_bar, self.engine, self.demo = RunBar(), EnginePanel(), RunBar(tr("Try the demo"))
        self._work = QWidget()
        self._repeated: Path | None = None
        self._repeating, self.start_afresh = text_label(), QPushButton(tr("Start afresh"))
        self._lay_out()

        self.picker.changed.connect(self._cubes_chosen)
        self.verdict.wavelengths_changed.connect(self._check_soon)
        self.advanced.hints_changed.connect(self._check_soon)
        self._check_timer.timeout.connect(self._start_check)
        self.run_bar.run.clicked.connect(self._start_mapping)
        self.start_afresh.clicked.connect(lambda: self.repeat(None))
        self.engine.changed.connect(self._engine_changed)
        self.demo.run.clicked.connect(self._make_demo)
        self._work.setVisible(self.engine.is_ready)
        self.repeat(None)
        self._cubes_chosen()
        self._check_soon()

    def repeat(self, survey: Path | None) -> None:
        """The next flight takes over this survey's site, area, exclusions and settings."""
        self._repeated, self._is_form_used = survey, False
        self.form.clear()
        self.form.set_repeating(survey is not None)
        for widget in self._repeating, self.start_afresh:
            widget.setVisible(survey is not None)
        if survey is None:
            self.advanced.detection.restore({"model": chosen_model()})
            return
        record = survey_record(survey)
        self.form.site.setText(record["site"] or record["name"])
        self.advanced.detection.restore(json.loads(record["settings"]))
        self.picker.open([])
        text = tr("Repeating {survey}. Choose the new flight's cube.")
        self._repeating.setText(text.format(survey=survey_title(record)))

    def abandon_jobs(self) -> None:
        self._check_timer.stop()
        self.engine.abandon_jobs()
        for job in self._check, self._mapping:
            if job is not None:
                job.abandon()

    def showEvent(self, event: QShowEvent) -> None:
        self._start_check()

    def _lay_out(self) -> None:
        page, layout = QVBoxLayout(self), QVBoxLayout(self._work)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self._repeating)
        layout.addWidget(self.start_afresh)
        layout.addWidget(group(tr("Cube"), self.picker, self.verdict))
        layout.addWidget(group(tr("Survey"), self.form))
        layout.addWidget(self.advanced)
        layout.addWidget(self.run_bar)
        layout.addWidget(self.demo)
        page.addWidget(self._work)
        page.addWidget(self.engine)
        page.addStretch()

    def _engine_changed(self) -> None:
        self._work.setVisible(self.engine.is_ready)
        self._check_soon()

    def _make_demo(self) -> None:
        job = Job("demo", {"OUTPUT": str(free_path(self.form.parent_folder(), tr("Demo")))})
        job.succeeded.connect(lambda totals: self.demo_made.emit(totals["SURVEY"]))
        job.failed.connect(self.demo.say)
        self.demo.follow(job, tr("Simulating and mapping five flights"), tr("Writing the report…"))
        job.start()

    def _delivery(self) -> Parameters:
        wavelengths = self.verdict.wavelengths.filePath()
        return {"CUBES": self._paths, "WAVELENGTHS": wavelengths, **self.advanced.hints()}

    def _cubes_chosen(self) -> None:
        paths = self.picker.paths()
        if paths != self._paths:
            self._paths = paths
            self.verdict.forget_wavelengths()
            if self._is_form_used:  # its name and date are those of another flight
                self._is_form_used = False
                self.form.clear()
                if self._repeated:
                    self.repeat(None)
            self.form.suggest_name(Path(paths[0]).stem if paths else "")
            self.form.suggest_date("")
            self._check_soon()
        elif self.picker.layers.currentLayer() is None:  # opened again, perhaps after a repair
            self._check_soon()

    def _check_soon(self) -> None:
        if self._check is not None:
            self._check.abandon()
        self._is_checked = False
        self.run_bar.run.setEnabled(bool(self._paths))
        self.demo.setVisible(not self._paths)
        if self._paths:
            self.verdict.show_checking(Path(self._paths[0]).name)
            self._check_timer.start()
        else:
            self.verdict.show_empty()

    def _start_check(self) -> None:
        """A closed dock starts no process."""
        if self._is_checked or not self._paths or not self._work.isVisible():
            return
        self._is_checked = True
        self._check = Job("check", self._delivery())
        self._check.succeeded.connect(self._checked)
        self._check.failed.connect(self._check_failed)
        self._check.start()

    def _checked(self, check: Parameters) -> None:
        self.verdict.show_verdict(check)
        self.form.suggest_date(check["DATE"] or "")
        self.picker.show_cubes(check["CUBE_FACTS"])
        self.run_bar.run.setEnabled(not check["UNFIT"])
        if check["UNFIT"] and not check["NEEDS_WAVELENGTHS"]:
            push_message(
                self._iface,
                engine_text(check["REASONS"]).splitlines()[0],
                Qgis.MessageLevel.Critical,
            )

    def _check_failed(self, message: str) -> None:
        self.verdict.show_error(message)
        push_message(self._iface, message, Qgis.MessageLevel.Critical)

    def _start_mapping(self) -> None:
        if problem := self.form.problem():
            self.run_bar.say(problem)
            return
        parameters = {**self._delivery(), **self.form.parameters(), **self.advanced.parameters()}
        parameters["REPEAT"] = str(self._repeated or "")
        self._mapping = Job("map", parameters)
        self._mapping.succeeded.connect(self._mapped)
        self._mapping.failed.connect(self._mapping_failed)
        self.run_bar.follow(self._mapping, tr("Reading the cube…"), tr("Saving the survey…"))
        self._mapping.start()

    def _mapped(self, totals: Parameters) -> None:
        self._is_form_used = True
        self.mapped.emit(totals, self._mapping.feedback.warnings if self._mapping else [])
        text = tr("{name} is mapped (items: {count}).")
        text = text.format(name=totals["NAME"], count=totals["ITEMS"])
        push_message(self._iface, text, Qgis.MessageLevel.Success)

    def _mapping_failed(self, message: str) -> None:
        self.run_bar.say(message)
        push_message(self._iface, message, Qgis.MessageLevel.Critical)
