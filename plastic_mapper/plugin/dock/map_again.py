"""Mapping the dock's survey again, with another threshold or model."""

from __future__ import annotations

import json

from qgis.core import Qgis
from qgis.gui import QgisInterface, QgsCollapsibleGroupBoxBasic
from qgis.PyQt.QtWidgets import QFormLayout

from plastic_mapper.paths import relocated
from plastic_mapper.plugin.current_survey import CurrentSurvey
from plastic_mapper.plugin.dock.advanced import DetectionSettings
from plastic_mapper.plugin.dock.run_bar import RunBar
from plastic_mapper.plugin.dock.survey_jobs import start_on_survey
from plastic_mapper.plugin.dock.widgets import push_message, text_label
from plastic_mapper.plugin.i18n import tr
from plastic_mapper.plugin.processing.algorithm import Parameters
from plastic_mapper.plugin.survey_layers import source_of, table

_HINTS = ("wavelengths", "white", "dark", "pixel_size")


class MapAgain(QgsCollapsibleGroupBoxBasic):
    def __init__(self, iface: QgisInterface, survey: CurrentSurvey) -> None:
        super().__init__(tr("Map again"))
        self._iface, self._survey = iface, survey
        form = QFormLayout(self)
        form.addRow(text_label(tr("Ids, decisions, notes and drawn outlines are all kept.")))
        self.settings, self.run_bar = DetectionSettings(form), RunBar()
        form.addRow(self.run_bar)
        self.setCollapsed(True)
        survey.changed.connect(self._survey_changed)
        self.run_bar.run.clicked.connect(self._start)

    def _survey_changed(self) -> None:
        if self._survey.items is not None:
            self.setEnabled(self._survey.is_writable)
            self.settings.restore(self._last_settings())

    def _last_settings(self) -> Parameters:
        return json.loads(self._survey.record["settings"])

    def _start(self) -> None:
        folder, last = self._survey.folder, self._last_settings()
        parameters = {
            "CUBES": [
                relocated(cube["path"], last["folder"], folder)
                for cube in table(folder, "cubes").getFeatures()
            ],
            **{hint.upper(): last[hint] for hint in _HINTS},
            **{key.upper(): source_of(folder, key) for key in ("area", "exclude") if last[key]},
            **self.settings.parameters(),
            "OUTPUT": str(folder),
            "OVERWRITE": True,
        }
        job = start_on_survey(self._iface, self._survey, "map", parameters, self._mapped)
        if job.is_running:
            self.run_bar.follow(job, tr("Reading the cube…"), tr("Saving the survey…"))

    def _mapped(self, totals: Parameters) -> None:
        self._survey.refresh(totals)
        text = tr("{name} is mapped again (items: {count}).")
        text = text.format(name=totals["NAME"], count=totals["ITEMS"])
        push_message(self._iface, text, Qgis.MessageLevel.Success)
