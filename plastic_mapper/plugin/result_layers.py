"""Comparisons, zones and spots as layers. The styles come with the files."""

from __future__ import annotations

import json
from pathlib import Path

from qgis.core import (
    QgsLayerTreeGroup,
    QgsProject,
    QgsRasterLayer,
    QgsRuleBasedRenderer,
    QgsVectorLayer,
)

from plastic_mapper.plugin.i18n import engine_text, tr
from plastic_mapper.plugin.survey_layers import add_to_group, mark_as_ours
from plastic_mapper.terms import COMPARISON_FILE, COMPARISON_SUMMARY

_COMPARISON = "plastic_mapper/comparison"
_RESULT = "plastic_mapper/result"


def show_comparison(folder: Path, project: QgsProject) -> None:
    """Its changes over the pictures of the two dates, of which one is shown at a time."""
    summary = json.loads((folder / COMPARISON_SUMMARY).read_text(encoding="utf-8"))
    root, has_changes = project.layerTreeRoot(), summary["new"] is not None
    title = tr("{before} → {after}").format(before=summary["before"], after=summary["after"])
    group = root.insertGroup(0, title)
    group.setCustomProperty(_COMPARISON, folder.name)
    for key, name, is_shown in (
        ("change", tr("Changes"), has_changes),
        ("grid", tr("Net change"), not has_changes),
        ("not_assessed", tr("Not comparable"), True),
        ("assessed", tr("Common ground"), True),
    ):
        layer = QgsVectorLayer(f"{(folder / COMPARISON_FILE).as_posix()}|layername={key}", name)
        layer.setReadOnly(True)
        _translate_legend(layer)
        node = add_to_group(layer, group, project)
        node.setItemVisibilityChecked(is_shown)
        node.setExpanded(is_shown)
    dates = group.addGroup(tr("Pictures"))
    for key in "before", "after":
        date = dates.addGroup(summary[key])
        for name in summary[f"pictures_{key}"]:
            add_to_group(mark_as_ours(QgsRasterLayer(str(folder / name), name)), date, project)
        date.setExpanded(False)
    dates.setIsMutuallyExclusive(True, 1)


def comparison_group(folder: Path, project: QgsProject) -> QgsLayerTreeGroup | None:
    groups = project.layerTreeRoot().findGroups()
    return next((each for each in groups if each.customProperty(_COMPARISON) == folder.name), None)


def flip(comparison: QgsLayerTreeGroup) -> str:
    """Shows the other date's picture, and returns its name."""
    comparison.setItemVisibilityChecked(True)
    for dates in comparison.findGroups():
        dates.setItemVisibilityChecked(True)
        for date in dates.children():
            if not date.itemVisibilityChecked():
                date.setItemVisibilityChecked(True)
                return date.name()
    return ""


def show_result(path: Path, name: str, project: QgsProject) -> QgsVectorLayer:
    """On top, in place of an earlier result of that name."""
    for layer in project.mapLayersByName(name):
        if layer.customProperty(_RESULT):
            project.removeMapLayer(layer)
    layer = QgsVectorLayer(str(path), name)
    layer.setCustomProperty(_RESULT, True)
    _translate_legend(layer)
    project.addMapLayer(layer, addToLegend=False)
    project.layerTreeRoot().insertLayer(0, layer)
    return layer


def _translate_legend(layer: QgsVectorLayer) -> None:
    if isinstance(renderer := layer.renderer(), QgsRuleBasedRenderer):
        for rule in renderer.rootRule().children():
            rule.setLabel(engine_text(rule.label()))
