import datetime
from pathlib import Path

import pytest
from helpers import layer_named, run_algorithm
from qgis.core import (
    QgsCoordinateTransform,
    QgsExpressionContext,
    QgsExpressionContextUtils,
    QgsFeature,
    QgsGeometry,
    QgsMapRendererSequentialJob,
    QgsMapSettings,
    QgsProject,
    QgsRasterLayer,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QSize

from plastic_mapper.terms import POLYMER_COLOURS


@pytest.fixture
def survey(plugin, cube, tmp_path):
    return run_algorithm("map", CUBES=[cube], OUTPUT=str(tmp_path / "survey"))


def test_the_algorithms_chain(survey, cube, tmp_path):
    assert run_algorithm("check", CUBES=[cube])["VERDICT"] == "usable with warnings"
    totals = run_algorithm("stats", SURVEY=survey["OUTPUT"])
    assert (totals["ITEMS"], totals["PLASTIC_M2"]) == (12, survey["PLASTIC_M2"])
    exported = run_algorithm("export", SURVEY=survey["OUTPUT"], OUTPUT=str(tmp_path / "a.shp"))
    assert QgsVectorLayer(exported["OUTPUT"]).featureCount() == 12


def test_a_pack_is_printed_once_and_again_if_its_pdf_is_gone(survey, tmp_path):
    folder = survey["OUTPUT"]
    pack = run_algorithm("pack", SURVEY=folder, OUTPUT=str(tmp_path / "pack"), POLYMER=[0])
    assert 0 < pack["ITEMS"] == survey["ITEMS_PE"] < 12
    assert Path(pack["PDF"]).read_bytes().startswith(b"%PDF")
    with pytest.raises(AssertionError, match="already exists"):
        run_algorithm("sheets", SURVEY=folder, PACK=pack["OUTPUT"])
    Path(pack["PDF"]).unlink()
    assert Path(run_algorithm("sheets", SURVEY=folder, PACK=pack["OUTPUT"])["PDF"]).is_file()


def test_a_crew_fills_in_the_form_of_its_geopackage(survey, tmp_path):
    folder, out = survey["OUTPUT"], str(tmp_path / "pack")
    pack = run_algorithm("pack", SURVEY=folder, OUTPUT=out, POLYMER=[0], SHEETS=False)
    file = f"{pack['OUTPUT']}/{pack['PACK']}.gpkg"
    stops = QgsVectorLayer(f"{file}|layername=stops")
    outcome = stops.fields().indexOf("outcome")
    assert {"not found": "not_found"} in stops.editorWidgetSetup(outcome).config()["map"]
    stops.startEditing()
    for stop in stops.getFeatures():
        stops.changeAttributeValue(stop.id(), outcome, "collected")
    assert stops.commitChanges()
    assert run_algorithm("returns", SURVEY=folder, FILE=file)["UPDATED"] == pack["ITEMS"]
    collected = [each for each in layer_named("Plastic items").getFeatures() if each["outcome"]]
    assert {(each["polymer"], each["outcome_date"].toPyDate()) for each in collected} == {
        ("PE", datetime.date.today())
    }


def test_an_export_in_a_chosen_crs(survey, tmp_path):
    out = str(tmp_path / "items.gpkg")
    run_algorithm("export", SURVEY=survey["OUTPUT"], OUTPUT=out, CRS="EPSG:3035", STATUS=[0])
    layer = QgsVectorLayer(out)
    assert (layer.crs().authid(), layer.featureCount()) == ("EPSG:3035", 12)
    assert layer.renderer().classAttribute() == "polymer"


def test_an_unsaved_exclusion_in_another_crs_is_honoured(survey, cube, tmp_path):
    items, boats = (
        layer_named("Plastic items"),
        QgsVectorLayer("Polygon?crs=EPSG:4326", "boats", "memory"),
    )
    outline = next(items.getFeatures()).geometry().buffer(0.05, 4)
    outline.transform(QgsCoordinateTransform(items.crs(), boats.crs(), QgsProject.instance()))
    boat = QgsFeature()
    boat.setGeometry(outline)
    boats.startEditing()
    boats.addFeature(boat)
    outputs = run_algorithm("map", CUBES=[cube], EXCLUDE=boats, OUTPUT=str(tmp_path / "other"))
    assert outputs["ITEMS"] == 11


def test_a_survey_is_styled_without_the_plugin_and_items_show_from_afar(survey, tmp_path):
    items = QgsVectorLayer(f"{survey['OUTPUT']}/survey.gpkg|layername=items")
    assert items.renderer().classAttribute() == "polymer"
    assert items.editorWidgetSetup(items.fields().indexOf("status")).type() == "ValueMap"
    probability = QgsRasterLayer(str(next(tmp_path.glob("survey/*probability.tif"))))
    assert probability.renderer().type() == "singlebandpseudocolor"

    settings = QgsMapSettings()
    settings.setLayers([items])
    settings.setDestinationCrs(items.crs())
    settings.setOutputSize(QSize(100, 100))
    settings.setExtent(items.extent().scaled(500))
    context = QgsExpressionContext()
    context.appendScope(QgsExpressionContextUtils.mapSettingsScope(settings))
    settings.setExpressionContext(context)
    job = QgsMapRendererSequentialJob(settings)
    job.start()
    job.waitForFinished()
    image = job.renderedImage()
    colours = [image.pixelColor(x, y).getRgb()[:3] for x in range(100) for y in range(100)]
    assert sum(colour in set(POLYMER_COLOURS.values()) - {(255,) * 3} for colour in colours) > 20


def test_mapping_again_while_qgis_edits_the_survey_loses_nothing(survey, cube):
    items = layer_named("Plastic items")
    note, status = items.fields().indexOf("note"), items.fields().indexOf("status")
    items.startEditing()
    items.changeAttributeValue(2, status, "confirmed")
    drawn = QgsFeature(items.fields())
    drawn.setGeometry(QgsGeometry.fromRect(items.extent().scaled(0.01)))
    items.addFeature(drawn)
    assert items.commitChanges(False), items.commitErrors()
    items.changeAttributeValue(3, note, "not saved yet")

    again = {"CUBES": [cube], "OUTPUT": survey["OUTPUT"], "OVERWRITE": True, "THRESHOLD": 0.6}
    with pytest.raises(AssertionError, match="has unsaved edits"):
        run_algorithm("map", **again)
    assert items.commitChanges(False), items.commitErrors()
    run_algorithm("map", **again)
    items.changeAttributeValue(4, note, "entered afterwards")
    assert items.commitChanges(), items.commitErrors()
    saved = {
        feature["item_id"]: feature for feature in QgsVectorLayer(items.source()).getFeatures()
    }
    assert len(saved) == 13
    assert "P0013" in saved
    assert (saved["P0002"]["status"], saved["P0003"]["note"]) == ("confirmed", "not saved yet")
    assert saved["P0004"]["note"] == "entered afterwards"
    assert layer_named("Probability").source().endswith("_2.tif")
    assert len(QgsProject.instance().layerTreeRoot().children()) == 1
