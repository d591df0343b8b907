"""The page on what has changed at a survey's site."""

from __future__ import annotations

from qgis.gui import QgisInterface
from qgis.PyQt.QtWidgets import QVBoxLayout, QWidget

from plastic_mapper.plugin.current_survey import CurrentSurvey
from plastic_mapper.plugin.dock.comparison_box import ComparisonBox
from plastic_mapper.plugin.dock.trend_box import TrendBox
from plastic_mapper.plugin.dock.widgets import icon_button, row, text_label
from plastic_mapper.plugin.i18n import tr
from plastic_mapper.plugin.site_surveys import surveys_around


class ChangePage(QWidget):
    def __init__(self, iface: QgisInterface, survey: CurrentSurvey) -> None:
        super().__init__()
        self._survey = survey
        self.comparison, self.trend = ComparisonBox(iface, survey), TrendBox(iface, survey)
        self.repeat = icon_button("mActionDuplicateLayer", tr("Repeat this survey"))
        self.repeat.setToolTip(tr("Map a new flight with this survey's site, area and settings"))
        self.report = icon_button("mActionNewReport", tr("Report…"))
        self.report.setToolTip(tr("On the surveys that are ticked"))
        self._alone = text_label(
            tr(
                "This place has no other survey in the project or in this survey's folder. Open "
                "one, or repeat this survey when there is a new flight."
            )
        )
        layout = QVBoxLayout(self)
        layout.addLayout(row(self.repeat, self.report))
        for widget in self._alone, self.comparison, self.trend:
            layout.addWidget(widget)
        layout.addStretch()
        survey.changed.connect(self._list_surveys)
        # A decision outdates both.
        survey.edited.connect(self.comparison.forget)
        survey.edited.connect(self.trend.forget)

    def surveys_to_report(self) -> list[str]:
        return self.trend.chosen() or [str(self._survey.folder)]

    def showEvent(self, event: object) -> None:
        self._list_surveys()

    def _list_surveys(self) -> None:
        if self._survey.items is None or not self.isVisible():
            return
        surveys = surveys_around(self._survey.folder)
        self._alone.setVisible(len(surveys) == 1)
        for box in self.comparison, self.trend:
            box.offer(surveys)
            box.setVisible(len(surveys) > 1)
