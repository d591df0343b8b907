"""For `qgis --code`: shows the demo survey, with its cube chosen in the dock."""

from qgis.core import QgsProject
from qgis.PyQt.QtCore import Qt
from qgis.utils import plugins

from plastic_mapper.paths import PACKAGE
from plastic_mapper.plugin.jobs import Job
from plastic_mapper.plugin.survey_layers import show_survey

demo = PACKAGE.parent / "demo"
dock = plugins["plastic_mapper"].dock
statistics = Job("stats", {"SURVEY": str(demo / "survey")})
statistics.succeeded.connect(dock.results.show_survey)


def show_survey_above_the_cube() -> None:
    dock.picker.layers.layerChanged.disconnect(show_survey_above_the_cube)
    show_survey(demo / "survey", QgsProject.instance())
    statistics.start()


dock.setUserVisible(True)
dock.picker.layers.layerChanged.connect(
    show_survey_above_the_cube, Qt.ConnectionType.QueuedConnection
)
dock.picker.open([str(demo / "beach.tif")])
