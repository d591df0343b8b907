"""A survey as a group of layers. The styles come with the survey."""

from __future__ import annotations

from itertools import takewhile
from pathlib import Path

from qgis.core import (
    QgsFeature,
    QgsLayerTreeGroup,
    QgsLayerTreeLayer,
    QgsMapLayer,
    QgsProject,
    QgsRasterLayer,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import Qt

from plastic_mapper.plugin.i18n import tr
from plastic_mapper.terms import SURVEY_FILE

_MARK = "plastic_mapper/survey"
_ITEMS = f"/{SURVEY_FILE}|layername=items"
ORTHOPHOTO = "plastic_mapper/orthophoto"
"""The property of a layer of items that holds the id of its orthophoto."""


def show_survey(folder: Path, project: QgsProject) -> QgsVectorLayer:
    """Adds the survey's group, or brings it up to date. Returns the layer of items."""
    group = _group_of(folder, project) or _new_group(folder, project)
    group.setName(survey_title(survey_record(folder)))

    # Vector layers stay, as they may hold unsaved edits; each run has rasters of its own.
    for layer in filter(None, (node.layer() for node in group.findLayers())):
        if isinstance(layer, QgsVectorLayer):
            _reload(layer)
        elif Path(layer.source()).parent == folder:
            project.removeMapLayer(layer)
    cubes = list(table(folder, "cubes").getFeatures())
    for column, label in (("probability_file", tr("Probability")), ("picture_file", tr("Picture"))):
        parent = group if len(cubes) == 1 else group.findGroup(label) or group.addGroup(label)
        parent.setExpanded(parent is group)
        for cube in cubes:
            name = label if parent is group else Path(cube["path"]).stem
            raster = mark_as_ours(QgsRasterLayer(str(folder / cube[column]), name))
            node = add_to_group(raster, parent, project)
            # It would show through a rejected item, and make that stand out.
            node.setItemVisibilityChecked(column == "picture_file")
    return items_layer(folder, project)


def update_if_shown(folder: Path, project: QgsProject) -> None:
    if _group_of(folder, project):
        show_survey(folder, project)
    else:
        reload_items(folder, project)


def reload_items(folder: Path, project: QgsProject) -> None:
    if (items := items_layer(folder, project)) is not None:
        _reload(items)


def project_surveys(project: QgsProject) -> dict[Path, QgsVectorLayer]:
    """The folder and the items of each survey in the project, filtered or not."""
    surveys: dict[Path, QgsVectorLayer] = {}
    for layer in project.mapLayers().values():
        folder, is_items, options = layer.source().replace("\\", "/").partition(_ITEMS)
        if is_items and options[:1] in ("", "|") and layer.isValid():
            surveys.setdefault(Path(folder).resolve(), layer)
    return surveys


def items_layer(folder: Path, project: QgsProject) -> QgsVectorLayer | None:
    return project_surveys(project).get(folder.resolve())


def survey_rasters(project: QgsProject) -> list[QgsMapLayer]:
    return [layer for layer in project.mapLayers().values() if layer.customProperty(_MARK)]


def picture_layers(folder: Path) -> list[QgsRasterLayer]:
    """New layers, in no project. The first is on top, as its cube owns the ground."""
    cubes = table(folder, "cubes").getFeatures()
    return [QgsRasterLayer(str(folder / cube["picture_file"])) for cube in cubes]


def orthophoto_of(items: QgsVectorLayer) -> QgsMapLayer | None:
    return QgsProject.instance().mapLayer(items.customProperty(ORTHOPHOTO, ""))


def survey_record(folder: Path) -> QgsFeature:
    return next(table(folder, "survey").getFeatures())


def survey_title(record: QgsFeature) -> str:
    return f"{record['name']} {flight_date(record)}".strip()


def flight_date(record: QgsFeature) -> str:
    return record["date"].toString(Qt.DateFormat.ISODate) if record["date"] else ""


def bring_into_view(folder: Path, project: QgsProject) -> None:
    """Unticks the surveys that lie over it."""
    if own := _group_of(folder, project):
        for group in takewhile(lambda each: each is not own, own.parent().children()):
            if group.customProperty(_MARK):
                group.setItemVisibilityChecked(False)
        own.setItemVisibilityChecked(True)


def mark_as_ours(raster: QgsRasterLayer) -> QgsRasterLayer:
    """So that it is offered neither as a cube nor as an orthophoto."""
    raster.setCustomProperty(_MARK, True)
    return raster


def _reload(layer: QgsVectorLayer) -> None:
    layer.reload()
    layer.updateExtents()
    layer.triggerRepaint()


def _group_of(folder: Path, project: QgsProject) -> QgsLayerTreeGroup | None:
    items, root = items_layer(folder, project), project.layerTreeRoot()
    node = root.findLayer(items) if items is not None else None
    return node.parent() if node and node.parent().customProperty(_MARK) else None


def _new_group(folder: Path, project: QgsProject) -> QgsLayerTreeGroup:
    group = project.layerTreeRoot().insertGroup(0, "")
    group.setCustomProperty(_MARK, True)
    for key, name in (
        ("items", tr("Plastic items")),
        ("not_assessed", tr("Not assessed")),
        ("assessed", tr("Assessed ground")),
    ):
        layer = QgsVectorLayer(source_of(folder, key), name)
        layer.setReadOnly(key != "items")
        add_to_group(layer, group, project)
    return group


def add_to_group(
    layer: QgsMapLayer, group: QgsLayerTreeGroup, project: QgsProject
) -> QgsLayerTreeLayer:
    project.addMapLayer(layer, addToLegend=False)
    node = group.addLayer(layer)
    node.setExpanded(isinstance(layer, QgsVectorLayer))
    return node


def table(folder: Path, name: str) -> QgsVectorLayer:
    return QgsVectorLayer(source_of(folder, name), name, "ogr", QgsVectorLayer.LayerOptions(False))


def source_of(folder: Path, name: str) -> str:
    return f"{(folder / SURVEY_FILE).as_posix()}|layername={name}"
