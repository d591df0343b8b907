"""For `qgis --code`: opens $CUBE in the dock, presses Run, saves $SCREENSHOT and quits.

The last line printed is JSON: the totals, the layers, and the longest stall of the interface.
"""

import json
import os
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path

from qgis.core import QgsApplication, QgsProject
from qgis.PyQt.QtCore import QTimer
from qgis.PyQt.QtWidgets import QDockWidget
from qgis.utils import iface, plugins, unloadPlugin

TIMEOUT_S = 300
stalls: list[float] = []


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


def visit(surveys: str) -> Iterator[None]:
    window, dock = iface.mainWindow(), plugins["plastic_mapper"].dock
    window.setGeometry(0, 0, 1440, 900)
    window.findChild(QDockWidget, "Browser").hide()
    yield from pause(1)
    iface.messageBar().clearWidgets()
    dock.picker.open([str(Path(os.environ["CUBE"]).resolve())])
    yield from until(dock.picker.layers.currentLayer)
    dock.form.name.setText(os.environ.get("NAME", ""))
    QgsProject.instance().setPresetHomePath(surveys)
    yield from pause(1)

    stalls.clear()
    started = time.monotonic()
    dock.run_bar.run.setFocus()
    dock.run_bar.run.click()
    yield from until(dock.run_bar.run.isVisible)
    facts = {"seconds": time.monotonic() - started, "longest_stall_s": max(stalls, default=0)}
    yield from pause(1.5)
    yield from until(lambda: not iface.mapCanvas().isDrawing())
    window.grab().save(os.environ["SCREENSHOT"])

    facts["totals"] = dock.results.totals
    facts["layers"] = [layer.name() for layer in QgsProject.instance().layerTreeRoot().layerOrder()]
    unloadPlugin("plastic_mapper")
    facts["dock_left"] = window.findChild(QDockWidget, "PlasticMapperDock") is not None
    print(json.dumps(facts), file=sys.__stdout__, flush=True)


def step() -> None:
    try:
        next(steps)
        QTimer.singleShot(10, step)
    except BaseException as error:  # noqa: BLE001 - QGIS would show it and wait for a click
        is_done = isinstance(error, StopIteration)
        if not is_done:
            traceback.print_exc(file=sys.__stderr__)
        scratch.cleanup()
        os._exit(0 if is_done else 1)


scratch = tempfile.TemporaryDirectory(dir=QgsApplication.qgisSettingsDirPath())
steps = visit(scratch.name)
QTimer.singleShot(0, step)
