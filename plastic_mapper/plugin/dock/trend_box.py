"""How a site has developed over all its surveys."""

from __future__ import annotations

from pathlib import Path

from qgis.core import Qgis, QgsProject
from qgis.gui import QgisInterface
from qgis.PyQt.QtWidgets import QGroupBox, QPushButton, QVBoxLayout

from plastic_mapper.plugin.current_survey import CurrentSurvey
from plastic_mapper.plugin.dock.saving import ask_for_output
from plastic_mapper.plugin.dock.survey_jobs import start_on_survey
from plastic_mapper.plugin.dock.trend_chart import TrendChart
from plastic_mapper.plugin.dock.widgets import TickList, icon_button, push_message, row, text_label
from plastic_mapper.plugin.i18n import engine_text, number, tr
from plastic_mapper.plugin.naming import free_path, writable
from plastic_mapper.plugin.processing.algorithm import Parameters
from plastic_mapper.plugin.processing.series import table_format
from plastic_mapper.plugin.result_layers import show_result
from plastic_mapper.plugin.site_surveys import SiteSurvey


class TrendBox(QGroupBox):
    def __init__(self, iface: QgisInterface, survey: CurrentSurvey) -> None:
        super().__init__(tr("Over time"))
        self._iface, self._survey = iface, survey
        self._surveys: list[SiteSurvey] = []
        self.outputs: Parameters = {}
        self.list, self.chart, self.remarks = TickList(), TrendChart(), text_label()
        self.run = icon_button("mActionStart", tr("Show the trend"))
        self.save = QPushButton(tr("Save as CSV…"))
        layout = QVBoxLayout(self)
        layout.addWidget(self.list)
        layout.addLayout(row(self.run, self.save))
        layout.addWidget(self.chart)
        layout.addWidget(self.remarks)
        self.list.itemChanged.connect(self.forget)
        self.run.clicked.connect(self._start)
        self.save.clicked.connect(self._save)

    def offer(self, surveys: list[SiteSurvey]) -> None:
        if surveys == self._surveys:
            return
        self._surveys = surveys
        self.list.set_rows(
            [
                (
                    f"{each.date or tr('No date')}  {each.name}",
                    bool(each.date) and not each.is_of_another_site,
                )
                for each in surveys
            ]
        )
        self.forget()

    def chosen(self) -> list[str]:
        return [str(self._surveys[row].folder) for row in self.list.ticked()]

    def forget(self) -> None:
        self.outputs = {}
        self.chart.hide()
        self.remarks.hide()
        for button in self.run, self.save:
            button.setEnabled(bool(self.chosen()))

    def _start(self) -> None:
        spots = free_path(writable(self._survey.folder), "returning", ".gpkg")
        parameters = {"SURVEYS": self.chosen(), "SPOTS_FILE": str(spots)}
        start_on_survey(self._iface, self._survey, "trend", parameters, self._show, self.run)

    def _show(self, outputs: Parameters) -> None:
        self.outputs = outputs
        self.chart.show_series(outputs["SURVEY_ROWS"], outputs.get("CLEANUP_ROWS", []))
        self.remarks.setText(
            "\n".join([*_remarks(outputs), engine_text(outputs["CAUTIONS"])]).strip()
        )
        self.chart.show()
        self.remarks.show()
        if outputs["SPOTS"]:
            name = tr("Where litter keeps returning")
            show_result(Path(outputs["SPOTS_FILE"]), name, QgsProject.instance())

    def _save(self) -> None:
        suggestion, endings = f"{self._survey.folder}_series.csv", {table_format(): ".csv"}
        if output := ask_for_output(self._iface, tr("Save the series"), suggestion, endings):
            parameters = {"SURVEYS": self.chosen(), **output}
            start_on_survey(self._iface, self._survey, "trend", parameters, self._saved, self.save)

    def _saved(self, outputs: Parameters) -> None:
        text = tr("The series is in {path}.").format(path=outputs["OUTPUT"])
        push_message(self._iface, text, Qgis.MessageLevel.Success)


def _remarks(outputs: Parameters) -> list[str]:
    common = tr("On the {area} m² that all share.").format(area=number(outputs["COMMON_M2"]))
    if outputs["TREND"] == "too_few":
        return [f"{common} {tr('Too few surveys for a trend: four are needed.')}"]
    words = {"falling": tr("falling"), "rising": tr("rising"), "unclear": tr("no clear trend")}
    lines = (
        (tr("Density: {trend}, {slope} per ha a year (p = {p})."), "", "ITEMS_PER_HA"),
        (tr("Area: {trend}, {slope} m² a year (p = {p})."), "AREA_", "PLASTIC_M2"),
    )
    return [common] + [
        line.format(
            trend=words[outputs[f"{prefix}TREND"]],
            slope=number(outputs[f"{measure}_PER_YEAR"], signed=True),
            p=number(outputs[f"{prefix}P_VALUE"], figures=2),
        )
        for line, prefix, measure in lines
    ]
