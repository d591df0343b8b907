import html
import os
import re
import shutil
import signal
from pathlib import Path

import pytest
from helpers import engine_pids, layer_named, save_as, wait_until
from osgeo import gdal
from qgis.core import Qgis, QgsApplication, QgsProject, QgsRasterLayer, QgsVectorLayer
from qgis.gui import QgsDockWidget
from qgis.PyQt.QtCore import QDate, QThreadPool

from plastic_mapper.plugin.dock.survey_form import AREA_LAYER, VISIBLE_EXTENT
from plastic_mapper.plugin.setup.environment import PYTHON_VARIABLE, clean_environment


def choose(dock, cube):
    layer = QgsProject.instance().addMapLayer(QgsRasterLayer(cube, "cube"))
    assert dock.mapping.picker.layers.currentLayer() is layer
    return layer


def run(dock):
    dock.turn_to(dock.mapping)
    dock.mapping.run_bar.run.click()
    wait_until(lambda: not dock.mapping.run_bar.run.isHidden())


def start_long_run(dock, long_flight):
    choose(dock, long_flight)
    wait_until(dock.mapping.verdict.details.isVisible)
    dock.mapping.run_bar.run.click()
    wait_until(lambda: dock.mapping.run_bar.progress.value() > 0)


def copy_of(cube, folder, edit_header=lambda text: text, name="copy"):
    folder.mkdir(exist_ok=True)
    header = Path(cube).with_suffix(".hdr").read_text()
    (folder / f"{name}.hdr").write_text(edit_header(header))
    return shutil.copy(cube, folder / f"{name}.bil")


def test_an_empty_dock_says_what_to_do(dock):
    assert "Open a SWIR cube" in dock.mapping.verdict.headline.text()
    assert not dock.mapping.run_bar.run.isEnabled()
    assert dock.mapping.advanced.isCollapsed()
    wait_until(lambda: dock.mapping.form.date.lineEdit().text() == "Unknown", seconds=5)


def test_open_run_and_export(dock, iface, cube, tmp_path, monkeypatch):
    dock.mapping.picker.open([str(Path(cube).with_suffix(".hdr"))])
    wait_until(dock.mapping.picker.layers.currentLayer)
    renderer = dock.mapping.picker.layers.currentLayer().renderer()
    assert [890 + 10 * band for band in renderer.usesBands()] == [1660, 1080, 1210]
    assert "too dark to judge" in dock.mapping.verdict.reasons.text()

    dock.mapping.form.name.setText("--out <b>North</b>")
    dock.mapping.form.date.setDate(QDate(2026, 5, 31))
    run(dock)
    assert dock.totals.totals["ITEMS"] == 12
    assert "<b>12</b>" in dock.totals.table.text()
    assert "Mapped on the" in dock.totals.remarks.text()
    assert "&lt;b&gt;North" in iface.last_message()[1]
    group = QgsProject.instance().layerTreeRoot().findGroup("--out <b>North</b> 2026-05-31")
    names = ["Plastic items", "Not assessed", "Assessed ground", "Probability", "Picture"]
    assert [node.name() for node in group.children()] == names
    assert all(node.layer().isValid() for node in group.children())
    assert dock.mapping.picker.layers.count() == 2

    iface.bar.clearWidgets()
    save_as(monkeypatch, tmp_path / "crew.shp")
    dock.crew.export_button.click()
    wait_until(iface.last_message)
    assert "Exported" in iface.last_message()[1]
    assert QgsVectorLayer(str(tmp_path / "crew.shp")).featureCount() == 12


def test_an_opened_cube_keeps_its_crs_when_the_tasks_thread_has_ended(dock, cube, tmp_path):
    path = copy_of(cube, tmp_path / "in", lambda text: text.replace("33N", "33N as delivered"))
    dock.mapping.picker.open([str(path)])
    wait_until(dock.mapping.picker.layers.currentLayer)
    manager = QgsApplication.taskManager()
    wait_until(lambda: not manager.countActiveTasks())
    getattr(manager, "threadPool", QThreadPool.globalInstance)().waitForDone()
    assert dock.mapping.picker.layers.currentLayer().crs().toWkt()


def test_the_statistics_follow_a_saved_edit(dock, cube):
    choose(dock, cube)
    run(dock)
    items = layer_named("Plastic items")
    items.startEditing()
    items.changeAttributeValue(1, items.fields().indexOf("status"), "rejected")
    assert items.commitChanges()
    wait_until(lambda: dock.totals.totals["ITEMS"] == 11)


def test_the_visible_extent_and_a_second_run(dock, iface, cube, tmp_path):
    layer = choose(dock, cube)
    run(dock)
    everything = dock.totals.totals
    iface.canvas.setDestinationCrs(layer.crs())
    iface.canvas.setExtent(layer.extent().scaled(0.2))
    dock.mapping.form.area.setCurrentIndex(VISIBLE_EXTENT)
    run(dock)
    visible = iface.canvas.extent().intersect(layer.extent()).area()
    assert dock.totals.totals["ASSESSED_M2"] == pytest.approx(visible, rel=0.06)
    assert visible < everything["ASSESSED_M2"] / 2
    assert sorted(os.listdir(tmp_path)) == ["beach", "beach_2"]


def test_an_area_needs_its_layer(dock, cube):
    choose(dock, cube)
    dock.mapping.form.area.setCurrentIndex(AREA_LAYER)
    dock.mapping.run_bar.run.click()
    assert "Choose the polygon layer" in dock.mapping.run_bar.status.text()


def test_cancelling_leaves_no_process_and_no_survey(dock, iface, long_flight, tmp_path):
    start_long_run(dock, long_flight)
    assert re.search(r"Working on the .+, about \d+ s left", dock.mapping.run_bar.status.text())
    assert engine_pids()
    assert os.listdir(tmp_path)
    dock.mapping.run_bar.cancel.click()
    wait_until(dock.mapping.run_bar.run.isVisible)
    assert "Cancelled" in dock.mapping.run_bar.status.text()
    assert (engine_pids(), os.listdir(tmp_path), iface.last_message()) == ([], [], None)


def test_a_killed_engine_gives_a_message_and_no_survey(dock, iface, long_flight, tmp_path):
    start_long_run(dock, long_flight)
    (pid,) = engine_pids()
    os.kill(pid, signal.SIGKILL)
    wait_until(iface.last_message)
    level, text = iface.last_message()
    assert level == Qgis.MessageLevel.Critical
    assert text.startswith("The engine stopped unexpectedly")
    assert os.listdir(tmp_path) == []
    assert len(QgsProject.instance().mapLayers()) == 1
    assert dock.mapping.run_bar.run.isVisible()


def test_unloading_during_a_run_leaves_nothing(plugin, dock, iface, long_flight, tmp_path):
    start_long_run(dock, long_flight)
    plugin.unload()
    assert (engine_pids(), os.listdir(tmp_path)) == ([], [])
    assert not iface.window.findChildren(QgsDockWidget)
    assert iface.toolbar.actions() == iface.menu.actions() == []
    assert QgsApplication.processingRegistry().providerById("plasticmapper") is None
    wait_until(lambda: not QgsApplication.taskManager().countActiveTasks())


def test_bad_input_is_shown_in_the_message_bar(dock, iface, cube, tmp_path):
    path = copy_of(cube, tmp_path / "in")
    os.truncate(path, 1000)
    dock.mapping.picker.open([str(path)])
    wait_until(iface.last_message)
    assert html.unescape(iface.last_message()[1]).startswith(f"{path}: the file is cut short")
    assert dock.mapping.verdict.headline.text() == "Unfit for mapping"
    assert not dock.mapping.run_bar.run.isEnabled()


def test_the_dock_asks_for_missing_wavelengths(dock, cube, tmp_path):
    path = copy_of(cube, tmp_path / "in", lambda text: text.replace("wavelength", "other"))
    dock.mapping.picker.open([str(path)])
    wait_until(dock.mapping.verdict.wavelengths.isVisible)
    dock.mapping.verdict.wavelengths.lineEdit().setText("900-1700")
    wait_until(dock.mapping.picker.layers.currentLayer)
    run(dock)
    assert dock.totals.totals["ITEMS"] == 12


def test_a_delivery_folder_is_one_survey(dock, cube, tmp_path):
    copy_of(cube, tmp_path / "in", name="line_1")
    copy_of(cube, tmp_path / "in", lambda text: text.replace("333200", "333300"), "line_2")
    (tmp_path / "in" / "notes.txt").write_text("Sunny")
    dock.mapping.picker.open([str(tmp_path / "in")])
    wait_until(dock.mapping.picker.layers.currentLayer)
    assert dock.mapping.picker.layers.count() == 3
    run(dock)
    assert (dock.totals.totals["CUBES"], dock.totals.totals["ITEMS"]) == (2, 24)
    dock.turn_to(dock.mapping)
    dock.mapping.picker.whole_delivery.setChecked(False)
    run(dock)
    assert (dock.totals.totals["CUBES"], dock.totals.totals["ITEMS"]) == (1, 12)


def test_a_zip_of_pictures_loads_as_a_raster(dock, cube, tmp_path):
    gdal.UseExceptions()
    (tmp_path / "flight").mkdir()
    for band in range(81):
        picture = tmp_path / "flight" / f"swir_{900 + 10 * band:04d}.png"
        gdal.Translate(str(picture), cube, bandList=[band + 1])
    for sidecar in tmp_path.glob("flight/*.xml"):
        sidecar.unlink()
    dock.mapping.picker.open(
        [shutil.make_archive(str(tmp_path / "flight"), "zip", tmp_path / "flight")]
    )
    wait_until(dock.mapping.picker.layers.currentLayer)
    layer = dock.mapping.picker.layers.currentLayer()
    assert layer.bandCount() == 81
    assert layer.dataProvider().sample(layer.extent().center(), 20)[0] > 49
    run(dock)
    assert (dock.totals.totals["ITEMS"], dock.totals.totals["PLASTIC_M2"]) == (12, None)
    assert layer_named("Picture").extent() == layer.extent()
    assert layer_named("Assessed ground").extent().yMinimum() == layer.extent().yMinimum()


def test_a_missing_engine_says_what_to_do(dock, iface, cube, monkeypatch):
    monkeypatch.setenv(PYTHON_VARIABLE, "/no/such/python")
    choose(dock, cube)
    wait_until(iface.last_message)
    assert iface.last_message()[1].startswith("/no/such/python: it cannot be started")


def test_the_engine_inherits_nothing_that_points_into_qgis():
    inherited = {
        "PYTHONHOME": "/opt/qgis",
        "PROJ_LIB": "/opt/qgis/proj",
        "GDAL_DATA": "/opt/qgis/gdal",
        "OSGEO4W_ROOT": "/opt/qgis",
        "PATH": os.pathsep.join(["/opt/qgis/bin", "/usr/bin"]),
        "CUDA_VISIBLE_DEVICES": "1",
    }
    kept = {"OSGEO4W_ROOT": "/opt/qgis", "PATH": "/usr/bin", "CUDA_VISIBLE_DEVICES": "1"}
    assert clean_environment(inherited) == kept


def test_the_dock_comes_back_as_it_was_left(plugin, iface):
    for was_open in True, False:
        wait_until(lambda: not QgsApplication.taskManager().countActiveTasks())
        QgsApplication.processEvents()
        docks = iface.window.findChildren(QgsDockWidget)
        assert [each.isVisible() for each in docks] == [True] * was_open
        iface.toolbar.actions()[0].trigger()
        assert plugin.dock.isVisible() != was_open
        plugin.unload()
        plugin.initGui()
