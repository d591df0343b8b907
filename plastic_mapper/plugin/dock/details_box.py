"""Correcting a survey's site, name and date."""

from __future__ import annotations

from qgis.core import NULL, Qgis, QgsProject
from qgis.gui import QgisInterface, QgsCollapsibleGroupBoxBasic
from qgis.PyQt.QtWidgets import QFormLayout, QLineEdit, QPushButton

from plastic_mapper.plugin.current_survey import CurrentSurvey
from plastic_mapper.plugin.dock.widgets import DateBox, push_message
from plastic_mapper.plugin.i18n import tr
from plastic_mapper.plugin.survey_layers import flight_date, table, update_if_shown


class DetailsBox(QgsCollapsibleGroupBoxBasic):
    def __init__(self, iface: QgisInterface, survey: CurrentSurvey) -> None:
        super().__init__(tr("Site, name and date"))
        self._iface, self._survey = iface, survey
        self.site, self.name, self.date = QLineEdit(), QLineEdit(), DateBox()
        self.save = QPushButton(tr("Save"))
        form = QFormLayout(self)
        form.addRow(tr("Site"), self.site)
        form.addRow(tr("Name"), self.name)
        form.addRow(tr("Flight date"), self.date)
        form.addRow(self.save)
        self.setCollapsed(True)
        survey.changed.connect(self._survey_changed)
        self.save.clicked.connect(self._save)

    def _survey_changed(self) -> None:
        if self._survey.items is not None:
            record = self._survey.record
            self.site.setText(record["site"] or "")
            self.name.setText(record["name"] or "")
            self.date.set_iso_date(flight_date(record))
            self.save.setEnabled(self._survey.is_writable)

    def _save(self) -> None:
        folder = self._survey.folder
        record, layer = self._survey.record, table(folder, "survey")
        entered = {
            "site": self.site.text().strip() or NULL,
            "name": self.name.text().strip() or record["name"],
            "date": self.date.date() if self.date.iso_date() else NULL,
        }
        values = {layer.fields().indexOf(key): value for key, value in entered.items()}
        if not layer.dataProvider().changeAttributeValues({record.id(): values}):
            text = tr("{path} cannot be written. Check your rights, and try again.")
            push_message(self._iface, text.format(path=folder), Qgis.MessageLevel.Critical)
            return
        update_if_shown(folder, QgsProject.instance())
        self._survey.choose(folder)
