"""The dock: a page to map a flight, and pages for the survey that comes of it."""

from __future__ import annotations

from pathlib import Path

from qgis.core import Qgis
from qgis.gui import QgisInterface, QgsDockWidget, QgsScrollArea
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QFrame, QStackedWidget, QTabBar, QVBoxLayout, QWidget

from plastic_mapper.plugin.current_survey import CurrentSurvey
from plastic_mapper.plugin.dock.change_page import ChangePage
from plastic_mapper.plugin.dock.crew_page import CrewPage
from plastic_mapper.plugin.dock.map_page import MapPage
from plastic_mapper.plugin.dock.model_page import ModelPage
from plastic_mapper.plugin.dock.review_page import ReviewPage
from plastic_mapper.plugin.dock.saving import ask_and_report
from plastic_mapper.plugin.dock.survey_picker import SurveyPicker
from plastic_mapper.plugin.dock.totals_page import TotalsPage
from plastic_mapper.plugin.dock.widgets import push_message, text_label
from plastic_mapper.plugin.i18n import tr
from plastic_mapper.plugin.model_files import chosen_model
from plastic_mapper.plugin.processing.algorithm import Parameters

_NARROW_TABS = """
    QTabBar::tab { min-width: 0; padding: 5px; border: none; border-bottom: 3px solid transparent }
    QTabBar::tab:selected { border-bottom-color: palette(highlight) }
"""


class Dock(QgsDockWidget):
    def __init__(self, iface: QgisInterface) -> None:
        super().__init__(tr("Plastic Mapper"))
        self.setObjectName("PlasticMapperDock")
        self._iface = iface
        self.survey = CurrentSurvey(self)
        self.surveys = SurveyPicker(iface, self.survey)
        self.mapping, self.totals = MapPage(iface), TotalsPage(iface, self.survey)
        self.review, self.crew = ReviewPage(iface, self.survey), CrewPage(iface, self.survey)
        self.change, self.model = ChangePage(iface, self.survey), ModelPage()
        self._pages = [self.mapping, self.totals, self.review, self.crew, self.change, self.model]
        self._tabs, self._stack = QTabBar(usesScrollButtons=False), QStackedWidget()
        self._lay_out()

        self._tabs.currentChanged.connect(self._show_tab)
        self.survey.changed.connect(self._show_tab)
        self.survey.failed.connect(self._counting_failed)
        self.mapping.mapped.connect(self._mapped)
        self.totals.review_button.clicked.connect(lambda: self.turn_to(self.review))
        self.totals.report.clicked.connect(self._report_on_survey)
        self.change.report.clicked.connect(self._report_on_series)
        self.mapping.demo_made.connect(self._open_demo)
        self.model.model_chosen.connect(self._model_chosen)
        self.change.repeat.clicked.connect(self._repeat)
        self._show_tab()

    def turn_to(self, page: QWidget) -> None:
        self._tabs.setCurrentIndex(self._pages.index(page))

    def shut_down(self) -> None:
        self.review.leave_the_map()
        self.crew.stop_printing()
        self.mapping.abandon_jobs()
        self.survey.choose(None)

    def _lay_out(self) -> None:
        for title in tr("Map"), tr("Totals"), tr("Review"), tr("Crew"), tr("Change"), tr("Model"):
            self._tabs.addTab(title)
        self._tabs.setStyleSheet(_NARROW_TABS)
        no_survey = text_label(tr("Map a flight, or open a survey that has been mapped before."))
        no_survey.setAlignment(Qt.AlignmentFlag.AlignTop)
        no_survey.setMargin(10)
        for page in *self._pages, no_survey:
            scroller = QgsScrollArea()
            scroller.setWidgetResizable(True)
            scroller.setFrameShape(QFrame.Shape.NoFrame)
            scroller.setWidget(page)
            self._stack.addWidget(scroller)
        self._stack.setMinimumWidth(48 * self.fontMetrics().averageCharWidth())
        whole = QWidget()
        layout = QVBoxLayout(whole)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        for widget in self._tabs, self.surveys, self._stack:
            layout.addWidget(widget)
        self.setWidget(whole)

    def _show_tab(self) -> None:
        index = self._tabs.currentIndex()
        needs_survey = self._pages[index] not in (self.mapping, self.model)
        self.surveys.setVisible(needs_survey)
        lacks_survey = needs_survey and self.survey.items is None
        self._stack.setCurrentIndex(len(self._pages) if lacks_survey else index)
        self.change.comparison.show_on_map(self._pages[index] is self.change)

    def _open_demo(self, survey: str) -> None:
        self.surveys.open(survey)
        self.turn_to(self.totals)

    def _model_chosen(self) -> None:
        self.mapping.advanced.detection.model.setFilePath(chosen_model())

    def _repeat(self) -> None:
        self.mapping.repeat(self.survey.folder)
        self.turn_to(self.mapping)

    def _report_on_survey(self) -> None:
        self._report([str(self.survey.folder)], self.totals.report)

    def _report_on_series(self) -> None:
        self._report(self.change.surveys_to_report(), self.change.report)

    def _report(self, surveys: list[str], button: QWidget) -> None:
        parameters = {"SURVEYS": surveys, **self.totals.zones.parameters()}
        ask_and_report(self._iface, self.survey, parameters, button)

    def _mapped(self, totals: Parameters, warnings: list[str]) -> None:
        self.survey.choose(Path(totals["SURVEY"]), totals)
        self.totals.show_remarks(totals["DEVICE"], warnings)
        self.turn_to(self.totals)

    def _counting_failed(self, message: str) -> None:
        push_message(self._iface, message, Qgis.MessageLevel.Critical)
