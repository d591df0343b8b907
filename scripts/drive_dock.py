"""For `qgis --code`: goes through the dock with real keys and clicks, as a new user would.

It maps $CUBE, reviews it, makes a crew pack, takes results back, and compares with the surveys in
$EARLIER. Given a $ZIP instead, it installs that, sets up the engine (from $WHEELS, if set) and
works on the demo. A screenshot of each page goes to the folder $SCREENSHOTS. The last line printed
is JSON: the totals before and after, the layers, and how long things took.
"""

import json
import os
import shutil
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path

import pyplugin_installer
from qgis.core import QgsApplication, QgsProject
from qgis.PyQt.QtCore import QPoint, Qt, QTimer
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QApplication, QDockWidget, QFileDialog
from qgis.utils import iface, loadPlugin, plugins, startPlugin, unloadPlugin

TIMEOUT_S = 400
stalls: list[float] = []
facts: dict[str, object] = {}
window, dock = iface.mainWindow(), None


def until(condition: Callable[[], object]) -> Iterator[None]:
    deadline = time.monotonic() + TIMEOUT_S
    while not condition():
        before = time.monotonic()
        if before > deadline:
            raise TimeoutError
        yield
        stalls.append(time.monotonic() - before)


def pause(seconds: float) -> Iterator[None]:
    end = time.monotonic() + seconds
    yield from until(lambda: time.monotonic() > end)


def screenshot(name: str) -> Iterator[None]:
    yield from pause(1.5)
    yield from until(lambda: not iface.mapCanvas().isDrawing())
    window.grab().save(str(Path(os.environ["SCREENSHOTS"], f"{name}.png")))
    iface.messageBar().clearWidgets()


def timed(name: str, is_done: Callable[[], object], started: float) -> Iterator[None]:
    stalls.clear()
    yield from until(is_done)
    facts[f"{name}_s"] = round(time.monotonic() - started, 2)
    facts[f"{name}_longest_stall_s"] = round(max(stalls, default=0), 3)


def set_up_and_try_the_demo() -> Iterator[None]:
    panel = dock.mapping.engine
    yield from screenshot("setup")
    panel.wheels.setFilePath(os.environ.get("WHEELS", ""))
    panel.run_bar.run.click()
    yield from until(lambda: panel.run_bar.progress.value() >= 15)
    panel.run_bar.cancel.click()
    yield from until(panel.run_bar.run.isVisible)
    facts["ready_after_cancelling"] = panel.is_ready

    started = time.monotonic()
    panel.run_bar.run.click()
    yield from screenshot("installing")
    yield from timed("setup", lambda: panel.is_ready or panel.run_bar.run.isVisible(), started)
    assert panel.is_ready, panel.run_bar.status.text()
    yield from until(lambda: "CPU" in panel.status.text())
    yield from screenshot("ready")
    started = time.monotonic()
    dock.mapping.demo.run.click()
    yield from timed("demo", lambda: dock.totals.totals, started)


def map_the_cube() -> Iterator[None]:
    page = dock.mapping
    page.picker.open([str(Path(os.environ["CUBE"]).resolve())])
    yield from until(page.picker.layers.currentLayer)
    page.form.name.setText(os.environ.get("NAME", ""))
    yield from screenshot("cube")
    started = time.monotonic()
    page.run_bar.run.click()
    yield from timed("map", lambda: dock.totals.totals, started)


def review() -> Iterator[None]:
    dock.totals.review_button.click()
    window.activateWindow()
    yield from screenshot("review")
    steps = []
    for key in "YYNKYNUY":
        started = time.monotonic()
        QTest.keyClick(QApplication.focusWidget(), key.lower())
        yield from until(lambda: not dock.review.views.picture.canvas.isDrawing())
        steps.append(time.monotonic() - started)
        yield from pause(0.3)
    facts["longest_review_step_s"] = round(max(steps), 3)

    dock.review.draw.click()
    canvas = iface.mapCanvas().viewport()
    for x, y, button in (60, 60, "Left"), (130, 70, "Left"), (90, 130, "Left"), (90, 130, "Right"):
        QTest.mouseMove(canvas, QPoint(x, y))
        QTest.mouseClick(canvas, getattr(Qt.MouseButton, f"{button}Button"), pos=QPoint(x, y))
        yield from pause(0.1)
    yield from screenshot("drawn")
    dock.review.draw.click()


def send_a_crew() -> Iterator[None]:
    page = dock.crew
    dock.turn_to(page)
    started = time.monotonic()
    page.pack_button.click()
    yield from timed("pack", page.show_pack.isVisible, started)
    shutil.copy(next(page.pack_folder.glob("*.pdf")), Path(os.environ["SCREENSHOTS"], "pack.pdf"))
    (results,) = page.pack_folder.glob("*_results.csv")
    filled_in = results.read_text("utf-8").replace(",,,\n", ",Collected,31/05/2026,\n", 3)
    results.write_text(f"{filled_in},,P999999,,,,,collected,,\n", "utf-8")
    page.take_returns(str(results))
    yield from until(page.returns_status.isVisible)
    yield from screenshot("crew")
    exported = Path(os.environ["SCREENSHOTS"], "items.shp")
    QFileDialog.getSaveFileName = lambda *arguments: (str(exported), "")
    page.export_button.click()
    yield from until(exported.exists)
    dock.turn_to(dock.totals)
    yield from screenshot("cleaned")
    facts["totals_after"] = dock.totals.totals


def look_back() -> Iterator[None]:
    zones, page = dock.totals.zones, dock.change
    zones.setCollapsed(False)
    zones.run.click()
    yield from until(lambda: zones.outputs)
    dock.totals.parentWidget().parentWidget().ensureWidgetVisible(dock.totals.map_again)
    iface.mapCanvas().zoomToFullExtent()
    yield from screenshot("zones")
    QgsProject.instance().removeMapLayer(zones.outputs["LAYER"])

    for earlier in Path(os.environ.get("EARLIER", scratch.name)).glob("survey_*"):
        shutil.copytree(earlier, dock.survey.folder.with_name(earlier.name))
    dock.turn_to(page)
    started = time.monotonic()
    page.comparison.run.click()
    yield from timed("compare", lambda: page.comparison.outputs, started)
    facts["comparison"] = page.comparison.outputs
    page.comparison.flip.click()
    yield from screenshot("before")
    page.comparison.flip.click()
    page.trend.run.click()
    yield from until(lambda: page.trend.outputs)
    yield from pause(0.5)
    iface.messageBar().clearWidgets()
    yield from screenshot("change")
    page.repeat.click()
    yield from screenshot("repeat")
    dock.turn_to(dock.model)
    yield from screenshot("model")


def visit(surveys: str) -> Iterator[None]:
    global dock
    window.setGeometry(QApplication.primaryScreen().geometry())
    if "ZIP" in os.environ:
        pyplugin_installer.instance().installFromZipFile(os.environ["ZIP"])
    dock = plugins["plastic_mapper"].dock
    QgsProject.instance().setPresetHomePath(surveys)
    window.findChild(QDockWidget, "Browser").hide()
    yield from pause(1)
    iface.messageBar().clearWidgets()
    yield from set_up_and_try_the_demo() if "ZIP" in os.environ else map_the_cube()
    facts["totals"] = dock.totals.totals
    facts["button_is_down"] = iface.pluginToolBar().actions()[-1].isChecked()
    yield from screenshot("totals")
    yield from review()
    yield from send_a_crew()
    if {"EARLIER", "ZIP"} & set(os.environ):
        yield from look_back()
    facts["code"] = sys.modules["plastic_mapper"].__file__
    facts["layers"] = [layer.name() for layer in QgsProject.instance().layerTreeRoot().layerOrder()]
    unloadPlugin("plastic_mapper")
    facts["dock_left"] = window.findChild(QDockWidget, "PlasticMapperDock") is not None
    started = time.monotonic()
    assert loadPlugin("plastic_mapper") and startPlugin("plastic_mapper")
    facts["load_s"] = round(time.monotonic() - started, 3)
    print(json.dumps(facts), file=sys.__stdout__, flush=True)


def fail(*error: object) -> None:
    traceback.print_exception(*error, file=sys.__stderr__)
    window.grab().save(str(Path(os.environ["SCREENSHOTS"], "failed.png")))
    os._exit(1)


def step() -> None:
    if next(steps, "done") == "done":
        scratch.cleanup()
        os._exit(0)
    QTimer.singleShot(10, step)


# QGIS would show an error and wait for a click.
sys.excepthook = fail
scratch = tempfile.TemporaryDirectory(dir=QgsApplication.qgisSettingsDirPath())
steps = visit(scratch.name)
QTimer.singleShot(0, step)
