import gc
import json
import os
import subprocess
import time
from pathlib import Path

from qgis.core import QgsApplication, QgsProcessingContext, QgsProcessingFeedback, QgsProject
from qgis.gui import QgsMapCanvas, QgsMessageBar
from qgis.PyQt.QtCore import QEventLoop, QTimer
from qgis.PyQt.QtWidgets import QFileDialog, QMainWindow

ROOT = Path(__file__).resolve().parents[2]


class Interface:
    """The part of QGIS's `iface` that the plugin uses, made of real widgets and no mocks."""

    def __init__(self):
        self.window, self.canvas, self.bar = QMainWindow(), QgsMapCanvas(), QgsMessageBar()
        self.window.setCentralWidget(self.canvas)
        self.toolbar = self.window.addToolBar("Plugins")
        self.menu = self.window.menuBar().addMenu("Raster")
        self.mainWindow = lambda: self.window
        self.mapCanvas = lambda: self.canvas
        self.messageBar = lambda: self.bar
        self.addDockWidget = self.window.addDockWidget
        self.removeDockWidget = self.window.removeDockWidget
        self.addToolBarIcon = self.toolbar.addAction
        self.removeToolBarIcon = self.toolbar.removeAction
        self.addPluginToRasterMenu = lambda name, action: self.menu.addAction(action)
        self.removePluginRasterMenu = lambda name, action: self.menu.removeAction(action)
        self.window.show()

    def last_message(self):
        item = self.bar.currentItem()
        return (item.level(), item.text()) if item else None


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        gc.collect(1)  # anything that a running task still needs must survive this
        loop = QEventLoop()
        QTimer.singleShot(10, loop.quit)
        loop.exec()


def engine_pids():
    """This process's running engines, as the operating system sees them."""
    pattern = f"launch.py {os.getpid()} "
    found = subprocess.run(["pgrep", "-f", pattern], capture_output=True, text=True)
    return [int(pid) for pid in found.stdout.split()]


def layer_named(name):
    (layer,) = QgsProject.instance().mapLayersByName(name)
    return layer


def run_algorithm(name, **parameters):
    algorithm = QgsApplication.processingRegistry().createAlgorithmById(f"plasticmapper:{name}")
    context, feedback = QgsProcessingContext(), QgsProcessingFeedback()
    context.setProject(QgsProject.instance())
    accepted, why_not = algorithm.checkParameterValues(parameters, context)
    assert accepted, why_not
    outputs, succeeded = algorithm.run(parameters, context, feedback)
    assert succeeded, feedback.textLog()
    return outputs


def engine(*arguments):
    command = [ROOT / ".venv/bin/plastic-mapper", *arguments, "--json"]
    return json.loads(subprocess.check_output(command).splitlines()[-1])


def save_as(monkeypatch, path):
    """Answers the next file dialog."""
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *arguments: (str(path), ""))
