"""Finding the other surveys of a survey's site."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from qgis.core import QgsCoordinateTransform, QgsCsException, QgsProject, QgsVectorLayer

from plastic_mapper.plugin.survey_layers import flight_date, project_surveys, survey_record, table
from plastic_mapper.terms import SURVEY_FILE

_MAX_NEIGHBOURS = 200


class SiteSurvey(NamedTuple):
    date: str
    name: str
    folder: Path
    is_of_another_site: bool


def surveys_around(folder: Path) -> list[SiteSurvey]:
    """By date: itself, and those in the project or beside it whose ground meets its own."""
    beside = sorted(
        folder.parent.glob(f"[!.]*/{SURVEY_FILE}"), key=lambda file: -file.stat().st_mtime
    )
    folders = {folder, *project_surveys(QgsProject.instance())}
    folders |= {file.parent for file in beside[:_MAX_NEIGHBOURS]}
    ground, site, found = table(folder, "assessed"), survey_record(folder)["site"], []
    for each in folders:
        if each == folder or _meets(table(each, "assessed"), ground):
            record = survey_record(each)
            differs = site and record["site"] and site.casefold() != record["site"].casefold()
            found.append(SiteSurvey(flight_date(record), record["name"] or "", each, bool(differs)))
    return sorted(found)


def _meets(other: QgsVectorLayer, own: QgsVectorLayer) -> bool:
    if not (other.isValid() and other.crs().isValid() and own.crs().isValid()):
        return False
    transform = QgsCoordinateTransform(other.crs(), own.crs(), QgsProject.instance())
    try:
        return transform.transformBoundingBox(other.extent()).intersects(own.extent())
    except QgsCsException:
        return False
