"""Comparing the dock's survey with another."""

from __future__ import annotations

from pathlib import Path

from qgis.core import QgsProject
from qgis.gui import QgisInterface, QgsDoubleSpinBox
from qgis.PyQt.QtWidgets import QCheckBox, QGroupBox, QVBoxLayout, QWidget

from plastic_mapper.plugin.current_survey import CurrentSurvey
from plastic_mapper.plugin.dock.saving import ask_and_export
from plastic_mapper.plugin.dock.survey_jobs import start_on_survey
from plastic_mapper.plugin.dock.tables import Table, heading_row, table_row, with_dot
from plastic_mapper.plugin.dock.widgets import icon_button, narrow_combo_box, row, text_label
from plastic_mapper.plugin.i18n import engine_text, number, tr
from plastic_mapper.plugin.naming import free_path, writable
from plastic_mapper.plugin.processing.algorithm import Parameters
from plastic_mapper.plugin.result_layers import comparison_group, flip
from plastic_mapper.plugin.site_surveys import SiteSurvey
from plastic_mapper.terms import CHANGE_COLOURS


class ComparisonBox(QGroupBox):
    def __init__(self, iface: QgisInterface, survey: CurrentSurvey) -> None:
        super().__init__(tr("Compared with"))
        self._iface, self._survey = iface, survey
        self._own: SiteSurvey | None = None
        self._others: list[SiteSurvey] = []
        self.outputs: Parameters = {}
        self.other, self.run = narrow_combo_box(), icon_button("mActionStart", tr("Compare"))
        self.table, self.remarks = Table(), text_label()
        self.flip = icon_button("mActionRefresh", tr("Flip dates"))
        self.export = icon_button("mActionFileSaveAs", tr("Export…"))
        self.knows_shift = QCheckBox(tr("In the later survey, a spot lies further"))
        self.east, self.north = _metres(tr(" m east")), _metres(tr(" m north"))
        self._results, self._shift = QWidget(), QWidget()
        self._lay_out()
        self.forget()

        self.run.clicked.connect(self._start)
        self.other.activated.connect(self.forget)
        self.flip.clicked.connect(self._flip)
        self.export.clicked.connect(self._export)
        for box in self.east, self.north:
            self.knows_shift.toggled.connect(box.setEnabled)

    def offer(self, surveys: list[SiteSurvey]) -> None:
        """At first, the last one before the dock's."""
        own = next(each for each in surveys if each.folder == self._survey.folder)
        others = [each for each in surveys if each is not own]
        if (own, others) == (self._own, self._others):
            return
        self._own, self._others = own, others
        self.other.clear()
        self.other.addItems([f"{each.name} {each.date}".strip() for each in others])
        self.other.setCurrentIndex(max(surveys.index(own) - 1, 0))
        self.forget()

    def forget(self) -> None:
        self.show_on_map(False)
        self.outputs = {}
        self.knows_shift.setChecked(False)
        self._results.hide()
        self._shift.hide()

    def show_on_map(self, is_shown: bool) -> None:
        """Its pictures would hide the survey from the other pages."""
        if self.outputs and (group := comparison_group(self._folder, QgsProject.instance())):
            group.setItemVisibilityChecked(is_shown)

    @property
    def _folder(self) -> Path:
        return Path(self.outputs["OUTPUT"])

    def _lay_out(self) -> None:
        layout, results, shift = map(QVBoxLayout, (self, self._results, self._shift))
        choice = row(self.other, self.run)
        choice.setStretch(1, 0)
        layout.addLayout(choice)
        results.addWidget(self.table)
        results.addLayout(row(self.flip, self.export))
        results.addWidget(self.remarks)
        shift.addWidget(self.knows_shift)
        shift.addLayout(row(self.east, self.north))
        for part in results, shift:
            part.setContentsMargins(0, 0, 0, 0)
            layout.addWidget(part.parentWidget())

    def _start(self) -> None:
        if self._own is None:
            return
        before, after = self._others[self.other.currentIndex()], self._own
        if after.date and before.date > after.date:
            before, after = after, before
        name = f"comparison {before.date or before.name} {after.date or after.name}"
        parameters: Parameters = {
            "BEFORE": str(before.folder),
            "AFTER": str(after.folder),
            "OUTPUT": str(free_path(writable(after.folder.parent), name)),
        }
        if self.knows_shift.isChecked():
            parameters.update(DX=self.east.value(), DY=self.north.value())
        start_on_survey(self._iface, self._survey, "compare", parameters, self._show, self.run)

    def _show(self, outputs: Parameters) -> None:
        self.show_on_map(False)
        self.outputs, has_changes = outputs, outputs["NEW"] is not None
        self.table.show_rows(_balance(outputs))
        self.remarks.setText(
            "\n".join([*_remarks(outputs), engine_text(outputs["CAUTIONS"])]).strip()
        )
        self.flip.setText(tr("Flip dates"))
        self.export.setEnabled(has_changes)
        self._results.show()
        self._shift.setVisible(outputs["ALIGNMENT"] != "background" or self.knows_shift.isChecked())

    def _flip(self) -> None:
        if group := comparison_group(self._folder, QgsProject.instance()):
            is_earlier = flip(group) == self.outputs["BEFORE"]
            self.flip.setText(tr("Shown: before") if is_earlier else tr("Shown: after"))

    def _export(self) -> None:
        ask_and_export(self._iface, self._survey, self._folder, {})


def _metres(unit: str) -> QgsDoubleSpinBox:
    box = QgsDoubleSpinBox(minimum=-1000, maximum=1000, suffix=unit, singleStep=0.1, enabled=False)
    box.setShowClearButton(False)
    return box


def _balance(outputs: Parameters) -> list[str]:
    largest = max(outputs["PLASTIC_M2_BEFORE"], outputs["PLASTIC_M2_AFTER"])

    def line(label: str, items: str, area: str = "", sign: int = 0) -> str:
        figures = (
            number((sign or 1) * outputs[key], signed=bool(sign), scale=scale)
            for key, scale in ((items, 0), (area, largest))
            if key
        )
        return table_row(label, *figures)

    rows = [
        heading_row("", tr("Items"), tr("m²")),
        line(tr("Before"), "ITEMS_BEFORE", "PLASTIC_M2_BEFORE"),
        line(tr("After"), "ITEMS_AFTER", "PLASTIC_M2_AFTER"),
    ]
    if outputs["NEW"] is not None:
        colours = CHANGE_COLOURS
        rows[2:2] = [
            line(with_dot(tr("New"), colours["new"]), "NEW", "NEW_M2", 1),
            line(with_dot(tr("No longer detected"), colours["gone"]), "GONE", "GONE_M2", -1),
            line(tr("Split, merged, resized"), "RECOUNTED", "RECOUNTED_M2", 1),
        ]
        rows.append(table_row(""))
        rows.append(line(with_dot(tr("Persisting"), colours["persisting"]), "PERSISTING"))
        rows.append(line(with_dot(tr("Removed by a crew"), colours["removed"]), "REMOVED"))
    label = with_dot(tr("Not comparable"), CHANGE_COLOURS["not_comparable"])
    return [*rows, line(label, "NOT_COMPARABLE")]


def _remarks(outputs: Parameters) -> list[str]:
    common = tr("Both assessed {area} m², {percent}% of the later survey.").format(
        area=number(outputs["COMMON_M2"]), percent=round(outputs["COMMON_PERCENT_AFTER"])
    )
    if outputs["RESIDUAL_M"] is None:
        return [common]
    aligned = tr("They lay {shift} m and {turn}° apart, and now agree to {residual} cm.").format(
        shift=number(outputs["SHIFT_M"]),
        turn=number(abs(outputs["ROTATION_DEG"]), figures=2),
        residual=number(100 * outputs["RESIDUAL_M"], figures=1),
    )
    return [f"{common} {aligned}"]
