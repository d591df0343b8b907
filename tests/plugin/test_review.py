import os
import shutil
import signal
import subprocess
import sys
from ast import literal_eval

import pytest
from helpers import ROOT, layer_named, run_algorithm, save_as, wait_until
from qgis.core import (
    Qgis,
    QgsGeometry,
    QgsPointXY,
    QgsProject,
    QgsRasterLayer,
    QgsReferencedRectangle,
)
from qgis.PyQt.QtCore import Qt

from plastic_mapper.plugin.review.decisions import Decisions
from plastic_mapper.plugin.review.queue import Order


@pytest.fixture(scope="session")
def mapped(cube, tmp_path_factory):
    folder = tmp_path_factory.mktemp("mapped") / "survey"
    command = [ROOT / ".venv/bin/plastic-mapper", "map", cube, "--out", folder]
    subprocess.run(command, check=True, capture_output=True)
    return folder


@pytest.fixture
def survey(mapped, tmp_path):
    return shutil.copytree(mapped, tmp_path / "Łeba")


@pytest.fixture
def review(dock, survey):
    open_in(dock, survey)
    return dock.review


def open_in(dock, survey):
    dock.turn_to(dock.review)
    dock.surveys.open(str(survey / "survey.gpkg"))
    wait_until(lambda: dock.survey.folder == survey)


def on_disk(survey, query, *values):
    """As another process sees it."""
    code = "import sqlite3, sys; c = sqlite3.connect(sys.argv[1]); c.create_function("
    code += "'ST_IsEmpty', 1, id); [c.create_function('ST_' + n, 1, id) for n in"
    code += " ('MinX', 'MaxX', 'MinY', 'MaxY')]; print(c.execute(sys.argv[2], sys.argv[3:])"
    code += ".fetchall()); c.commit()"
    command = [sys.executable, "-c", code, survey / "survey.gpkg", query, *map(str, values)]
    return literal_eval(subprocess.check_output(command, text=True))


def statuses(survey):
    return dict(on_disk(survey, "SELECT fid, status FROM items WHERE status != 'unreviewed'"))


def test_each_decision_is_on_disk_at_once_and_can_be_undone(review, dock, survey):
    seen = []
    for button in review.confirm, review.skip, review.reject:
        seen.append(review.shown)
        button.click()
    assert statuses(survey) == {seen[0]: "confirmed", seen[2]: "rejected"}
    assert review.left.text() == "10 to review"
    assert not layer_named("Plastic items").isEditable()
    wait_until(lambda: dock.totals.totals["ITEMS"] == 11)
    for expected in reversed(seen):
        review.undo.click()
        assert review.shown == expected
    assert (statuses(survey), review.left.text()) == ({}, "12 to review")
    assert not review.undo.isEnabled()


def test_the_two_orders(dock, survey):
    on_disk(survey, "UPDATE items SET confidence = 0.6 + fid / 100.0, needs_look = 1 WHERE fid > 9")
    open_in(dock, survey)
    review = dock.review
    assert review.shown == 10
    review.order.setCurrentIndex(Order.LARGEST_FIRST)
    review.order.activated.emit(Order.LARGEST_FIRST)
    seen = []
    while review.shown is not None:
        seen.append((review.shown,))
        review.confirm.click()
    assert seen == on_disk(survey, "SELECT fid FROM items ORDER BY area_m2 DESC, fid")
    assert "Nothing is left" in review.heading.text()


def test_an_item_is_shown_without_its_cube(dock, iface, survey):
    on_disk(survey, "UPDATE cubes SET path = '/gone/beach.bil'")
    open_in(dock, survey)
    review = dock.review
    outline = layer_named("Plastic items").getFeature(review.shown).geometry().boundingBox()
    for canvas in iface.canvas, review.views.picture.canvas:
        assert canvas.extent().center().distance(outline.center()) < 0.01
    assert [layer.isValid() for layer in review.views.picture.canvas.layers()] == [True]
    assert len(review.plot.spectra.item) == len(review.plot.spectra.ground) == 60
    assert not review.plot.grab().isNull()


def test_a_polymer_a_note_and_a_selection(review, survey):
    first = review.shown
    review.polymer.activated.emit(5)
    review.note.insert("it's a 'łódź'")
    review.skip.click()
    assert on_disk(survey, "SELECT fid, polymer, note FROM items WHERE note NOT NULL") == [
        (first, "other", "it's a 'łódź'")
    ]
    items = layer_named("Plastic items")
    items.selectByIds([2, 3, 4])
    assert review.heading.text().startswith("3 items are selected")
    review.reject.click()
    assert statuses(survey) == dict.fromkeys([2, 3, 4], "rejected")
    assert not items.selectedFeatureCount()
    review.undo.click()
    assert statuses(survey) == {}


def test_a_new_outline_is_saved_measured_and_undone(review, dock, survey):
    items, before = layer_named("Plastic items"), dock.totals.totals["PLASTIC_M2"]
    decisions, outline = Decisions(items), items.getFeature(1).geometry()
    items.startEditing()
    items.changeGeometry(1, QgsGeometry.fromRect(outline.boundingBox().buffered(0.5)))
    decisions.save_edits(1)
    wait_until(lambda: dock.totals.totals["PLASTIC_M2"] > before + 1)
    assert items.getFeature(1)["area_m2"] > 1
    decisions.undo()
    assert items.getFeature(1).geometry().equals(outline)
    items.rollBack()


def test_a_colleagues_decisions_stand(review, survey):
    on_disk(survey, "UPDATE items SET note = 'theirs'")
    on_disk(survey, "UPDATE items SET status = 'rejected' WHERE fid != ?", review.shown)
    review.confirm.click()
    assert review.shown is None
    assert sorted(statuses(survey).values()) == ["confirmed"] + ["rejected"] * 11
    assert on_disk(survey, "SELECT DISTINCT note FROM items") == [("theirs",)]


def test_a_decision_that_cannot_be_saved_is_not_passed_over(review, iface, survey):
    shown = review.shown
    on_disk(
        survey, "CREATE TRIGGER no BEFORE UPDATE ON items BEGIN SELECT RAISE(FAIL, 'full'); END"
    )
    review.confirm.click()
    assert iface.last_message()[0] == Qgis.MessageLevel.Critical
    assert (review.shown, statuses(survey), review.undo.isEnabled()) == (shown, {}, False)
    assert not layer_named("Plastic items").isEditable()


def test_a_killed_qgis_has_lost_no_decision(survey):
    code = """
import os, signal, sys
from qgis.core import QgsApplication, QgsVectorLayer
from plastic_mapper.plugin.review.decisions import Decisions
application = QgsApplication([], False)
application.initQgis()
items = QgsVectorLayer(sys.argv[1] + "/survey.gpkg|layername=items")
items.startEditing()
Decisions(items).enter([1, 2], "status", "rejected", None)
os.kill(os.getpid(), signal.SIGKILL)
"""
    killed = subprocess.run([sys.executable, "-c", code, survey], cwd=ROOT)
    assert killed.returncode == -signal.SIGKILL
    assert statuses(survey) == {1: "rejected", 2: "rejected"}


def test_mapping_again_from_the_dock_keeps_decisions_and_exclusions(dock, cube, tmp_path):
    layer = QgsRasterLayer(cube)
    extent = QgsReferencedRectangle(layer.extent().scaled(0.8), layer.crs())
    first = run_algorithm("map", CUBES=[cube], OUTPUT=str(tmp_path / "s"), EXTENT=extent)
    dock.turn_to(dock.review)
    wait_until(lambda: dock.review.shown is not None)
    dock.review.reject.click()
    dock.turn_to(dock.totals)
    again = dock.totals.map_again
    assert again.settings.threshold.value() == 0.5
    again.settings.threshold.setValue(0.4)
    again.run_bar.run.click()
    wait_until(lambda: "CUBES" in dock.totals.totals)
    totals = dock.totals.totals
    assert (totals["ITEMS"], totals["ASSESSED_M2"]) == (
        first["ITEMS"] - 1,
        pytest.approx(first["ASSESSED_M2"], rel=0.001),
    )
    assert again.settings.threshold.value() == 0.4


def test_two_clicks_shift_the_survey_onto_an_orthophoto(review, iface, cube):
    items, bar = layer_named("Plastic items"), review.orthophoto
    iface.canvas.setDestinationCrs(items.crs())
    bar.layers.setLayer(QgsProject.instance().addMapLayer(QgsRasterLayer(cube, "ortho")))
    bar.layers.activated.emit(bar.layers.currentIndex())
    assert [layer.name() for layer in review.views.orthophoto.canvas.layers()] == ["ortho"]
    start = items.getFeature(1).geometry().centroid().asPoint()
    end = QgsPointXY(start.x() + 1.5, start.y() - 2)
    bar.shift.click()
    for place in start, end:
        bar.tool.canvasClicked.emit(place, Qt.MouseButton.LeftButton)
    wait_until(lambda: "2.50 m" in iface.last_message()[1])
    assert items.getFeature(1).geometry().centroid().asPoint().distance(end) < 1e-6
    assert layer_named("Picture").extent().xMinimum() == 333_201.5
    assert bar.layers.currentLayer().name() == "ortho"


def test_the_projects_surveys_are_listed_and_follow_the_project(review, dock, mapped, tmp_path):
    other = shutil.copytree(mapped, tmp_path / "other")
    open_in(dock, other)
    box, project = dock.surveys.surveys, QgsProject.instance()
    wait_until(lambda: box.count() == 2)
    assert box.currentText() == "survey (other)"
    project.write(str(tmp_path / "project.qgz"))
    project.clear()
    wait_until(lambda: not box.isEnabled())
    assert not review.isVisible()
    project.read(str(tmp_path / "project.qgz"))
    wait_until(lambda: box.count() == 2 and review.shown is not None)


def test_a_folder_that_is_no_survey_is_explained(dock, iface, tmp_path):
    dock.surveys.open(str(tmp_path))
    wait_until(iface.last_message)
    assert "this is no survey" in iface.last_message()[1]


def test_a_read_only_survey_can_be_looked_at_and_exported(dock, iface, survey, monkeypatch):
    # Root, which CI may be, can write whatever a file's mode says.
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK)
    open_in(dock, survey)
    review, first = dock.review, dock.review.shown
    assert review.left.text() == "Read-only survey"
    assert not any(
        each.isEnabled() for each in (review.confirm, review.draw, dock.crew.pack_button)
    )
    review.skip.click()
    assert review.shown != first
    dock.crew.selection.min_length.setValue(0.4)
    save_as(monkeypatch, survey.parent / "large.kmz")
    dock.crew.export_button.click()
    wait_until(iface.last_message)
    (expected,) = on_disk(survey, "SELECT count(*) FROM items WHERE round(length_m, 3) >= 0.4")[0]
    assert f"(items: {expected})" in iface.last_message()[1]
    assert 0 < expected < 12
