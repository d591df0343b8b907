"""A survey as a group of layers. The styles come with the survey."""

from __future__ import annotations

from pathlib import Path

from qgis.core import QgsLayerTreeGroup, QgsMapLayer, QgsProject, QgsRasterLayer, QgsVectorLayer
from qgis.PyQt.QtCore import Qt

from plastic_mapper.plugin.i18n import tr
from plastic_mapper.terms import SURVEY_FILE

_GROUP_MARK = "plastic_mapper/survey"


def show_survey(folder: Path, project: QgsProject) -> QgsVectorLayer:
    """Adds the survey's group, or brings it up to date. Returns the layer of items."""
    group = _group_of(folder, project) or _new_group(folder, project)
    record = next(_table(folder, "survey").getFeatures())
    date = record["date"].toString(Qt.DateFormat.ISODate) if record["date"] else ""
    group.setName(f"{record['name']} {date}".strip())

    # Vector layers stay, as they may hold unsaved edits; each run has rasters of its own.
    for layer in filter(None, (node.layer() for node in group.findLayers())):
        if isinstance(layer, QgsVectorLayer):
            layer.reload()
            layer.updateExtents()
            layer.triggerRepaint()
        elif Path(layer.source()).parent == folder:
            project.removeMapLayer(layer)
    cubes = list(_table(folder, "cubes").getFeatures())
    for column, label in (("probability_file", tr("Probability")), ("picture_file", tr("Picture"))):
        parent = group if len(cubes) == 1 else group.findGroup(label) or group.addGroup(label)
        parent.setExpanded(parent is group)
        for cube in cubes:
            name = label if parent is group else Path(cube["path"]).stem
            _add(QgsRasterLayer(str(folder / cube[column]), name), parent, project)
    return items_layer(folder, project)


def items_layer(folder: Path, project: QgsProject) -> QgsVectorLayer | None:
    source = _source(folder, "items")
    return next((layer for layer in project.mapLayers().values() if layer.source() == source), None)


def _group_of(folder: Path, project: QgsProject) -> QgsLayerTreeGroup | None:
    items, root = items_layer(folder, project), project.layerTreeRoot()
    node = root.findLayer(items) if items else None
    return node.parent() if node and node.parent().customProperty(_GROUP_MARK) else None


def _new_group(folder: Path, project: QgsProject) -> QgsLayerTreeGroup:
    group = project.layerTreeRoot().insertGroup(0, "")
    group.setCustomProperty(_GROUP_MARK, True)
    for table, name in (
        ("items", tr("Plastic items")),
        ("not_assessed", tr("Not assessed")),
        ("assessed", tr("Assessed ground")),
    ):
        layer = QgsVectorLayer(_source(folder, table), name)
        layer.setReadOnly(table != "items")
        _add(layer, group, project)
    return group


def _add(layer: QgsMapLayer, group: QgsLayerTreeGroup, project: QgsProject) -> None:
    project.addMapLayer(layer, addToLegend=False)
    group.addLayer(layer).setExpanded(isinstance(layer, QgsVectorLayer))


def _table(folder: Path, name: str) -> QgsVectorLayer:
    return QgsVectorLayer(_source(folder, name), name, "ogr", QgsVectorLayer.LayerOptions(False))


def _source(folder: Path, table: str) -> str:
    return f"{(folder / SURVEY_FILE).as_posix()}|layername={table}"
