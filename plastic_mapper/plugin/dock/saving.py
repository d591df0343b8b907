"""Asking where a file should go, and running the algorithm that writes it."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from qgis.core import Qgis
from qgis.gui import QgisInterface
from qgis.PyQt.QtWidgets import QFileDialog, QWidget

from plastic_mapper.plugin.current_survey import CurrentSurvey
from plastic_mapper.plugin.dock.survey_jobs import start_on_survey
from plastic_mapper.plugin.dock.widgets import push_message, show_file
from plastic_mapper.plugin.i18n import tr
from plastic_mapper.plugin.processing.algorithm import Parameters
from plastic_mapper.plugin.processing.export import export_formats
from plastic_mapper.plugin.processing.series import report_format
from plastic_mapper.terms import WGS84_ENDINGS


def ask_for_output(
    iface: QgisInterface, title: str, suggestion: str, endings: Mapping[str, str]
) -> Parameters:
    """OUTPUT and OVERWRITE, or nothing. `endings` has one for each filter of the dialog."""
    typed, chosen = QFileDialog.getSaveFileName(
        iface.mainWindow(), title, suggestion, ";;".join(endings)
    )
    if not typed:
        return {}
    # The dialog has asked about replacing only the very name that was typed.
    is_whole_name = typed.lower().endswith(tuple(endings.values()))
    return {
        "OUTPUT": typed if is_whole_name else typed + endings[chosen],
        "OVERWRITE": is_whole_name,
    }


def ask_and_export(
    iface: QgisInterface, survey: CurrentSurvey, folder: Path, parameters: Parameters
) -> None:
    """`folder` is a survey or a comparison."""

    def exported(outputs: Parameters) -> None:
        text = tr("Exported to {path} (items: {count}).")
        text = text.format(count=outputs["ITEMS"], path=outputs["OUTPUT"])
        push_message(iface, text, Qgis.MessageLevel.Success)

    if output := ask_for_output(iface, tr("Export items"), f"{folder}_items", export_formats()):
        parameters = {"SURVEY": str(folder), **parameters, **output}
        if output["OUTPUT"].lower().endswith(WGS84_ENDINGS):
            parameters["CRS"] = None
        start_on_survey(iface, survey, "export", parameters, exported)


def ask_and_report(
    iface: QgisInterface, survey: CurrentSurvey, parameters: Parameters, button: QWidget
) -> None:
    def written(outputs: Parameters) -> None:
        text = tr("The report is in {path}.").format(path=outputs["OUTPUT"])
        push_message(iface, text, Qgis.MessageLevel.Success)
        show_file(Path(outputs["OUTPUT"]))

    suggestion, endings = f"{survey.folder}_report.html", {report_format(): ".html"}
    if output := ask_for_output(iface, tr("Write a report"), suggestion, endings):
        start_on_survey(iface, survey, "report", {**parameters, **output}, written, button)
