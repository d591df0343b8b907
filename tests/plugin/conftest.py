"""These tests run in QGIS's Python, against the real engine in .venv."""

import gc

import pytest
from helpers import Interface, engine
from qgis.core import QgsProject, QgsSettings
from qgis.PyQt.QtCore import QSettings

from plastic_mapper import classFactory


def simulate(path, *options):
    return engine("simulate", "--out", path, *options)["cube"]


@pytest.fixture(scope="session")
def cube(tmp_path_factory):
    """A beach with twelve items, in a folder with an awkward name."""
    path = tmp_path_factory.mktemp("cube") / "Łeba plaża & co" / "beach.bil"
    return simulate(path, "--counts", "--columns=220", "--rows=140", "--items=12")


@pytest.fixture(scope="session")
def long_flight(tmp_path_factory):
    return simulate(tmp_path_factory.mktemp("long") / "long.bil", "--counts", "--rows=12000")


@pytest.fixture
def iface(qgis_app, tmp_path_factory):
    QSettings.setDefaultFormat(QSettings.Format.IniFormat)
    settings = str(tmp_path_factory.mktemp("settings"))
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, settings)
    assert QgsSettings().fileName().startswith(settings)
    interface = Interface()
    yield interface
    interface.window.close()
    QgsProject.instance().clear()
    gc.collect()  # a layer that is freed after QGIS has ended crashes the process


@pytest.fixture
def plugin(iface):
    loaded = classFactory(iface)
    loaded.initGui()
    yield loaded
    loaded.unload()


@pytest.fixture
def dock(plugin, tmp_path):
    plugin.dock.mapping.form.folder.setFilePath(str(tmp_path))
    plugin.dock.show()
    return plugin.dock
