"""Choosing among the project's surveys, and opening another."""

from __future__ import annotations

from pathlib import Path

from qgis.core import Qgis, QgsProject
from qgis.gui import QgisInterface
from qgis.PyQt.QtCore import QTimer
from qgis.PyQt.QtWidgets import QFileDialog, QHBoxLayout, QWidget

from plastic_mapper.plugin.current_survey import CurrentSurvey
from plastic_mapper.plugin.dock.widgets import icon_button, narrow_combo_box, push_message, zoom_to
from plastic_mapper.plugin.i18n import tr
from plastic_mapper.plugin.jobs import Job
from plastic_mapper.plugin.processing.algorithm import Parameters
from plastic_mapper.plugin.survey_layers import (
    bring_into_view,
    project_surveys,
    show_survey,
    survey_record,
    survey_title,
    table,
)
from plastic_mapper.terms import SURVEY_FILE


class SurveyPicker(QWidget):
    def __init__(self, iface: QgisInterface, survey: CurrentSurvey) -> None:
        super().__init__()
        self._iface, self._survey = iface, survey
        self._titles: dict[Path, str] = {}
        self.surveys = narrow_combo_box()
        open_button = icon_button("mActionFileOpen", tr("Open…"))
        layout = QHBoxLayout(self)
        layout.addWidget(self.surveys, 1)
        layout.addWidget(open_button)

        # Layers come and go one at a time, and are listed when the project has settled.
        self._timer = QTimer(self, singleShot=True, interval=0)
        self._timer.timeout.connect(self._list_surveys)
        QgsProject.instance().layersAdded.connect(self._list_soon)
        QgsProject.instance().layersRemoved.connect(self._list_soon)
        survey.changed.connect(self._list_soon)
        self.surveys.activated.connect(self._chosen)
        open_button.clicked.connect(self._ask_for_survey)

    def open(self, path: str) -> None:
        """The engine looks at it first, and says why if it is no survey."""
        job = Job("stats", {"SURVEY": path})
        job.succeeded.connect(self._opened)
        job.failed.connect(self._failed)
        job.start()

    def showEvent(self, event: object) -> None:
        self._list_soon()

    def _chosen(self, index: int) -> None:
        self._survey.choose(list(self._titles)[index])
        bring_into_view(self._survey.folder, QgsProject.instance())

    def _list_soon(self) -> None:
        self._timer.start()

    def _list_surveys(self) -> None:
        """Not while hidden: a closed dock starts no process."""
        if not self.isVisible():
            return
        if self._survey.items is not None:  # it may have been renamed
            self._titles[self._survey.folder] = survey_title(self._survey.record)
        self._titles = {
            folder: self._titles.get(folder) or survey_title(survey_record(folder))
            for folder in project_surveys(QgsProject.instance())
        }
        self.surveys.clear()
        titles = list(self._titles.values())
        for folder, title in self._titles.items():
            self.surveys.addItem(f"{title} ({folder.name})" if titles.count(title) > 1 else title)
        self.surveys.setEnabled(bool(titles))
        if self._survey.folder in self._titles:
            self.surveys.setCurrentIndex(list(self._titles).index(self._survey.folder))
        elif titles:
            self._survey.choose(next(iter(self._titles)))
        else:
            self.surveys.addItem(tr("No survey in this project"))

    def _ask_for_survey(self) -> None:
        kind = tr("Surveys ({name})").format(name=SURVEY_FILE)
        path, _ = QFileDialog.getOpenFileName(self, tr("Open a survey"), "", kind)
        if path:
            self.open(path)

    def _opened(self, totals: Parameters) -> None:
        folder = Path(totals["SURVEY"])
        show_survey(folder, QgsProject.instance())
        zoom_to(self._iface, [table(folder, "assessed")])
        self._survey.choose(folder, totals)

    def _failed(self, message: str) -> None:
        push_message(self._iface, message, Qgis.MessageLevel.Critical)
