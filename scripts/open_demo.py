"""For `qgis --code`: shows the demo survey, with its cube chosen in the dock."""

from qgis.PyQt.QtCore import Qt
from qgis.utils import plugins

from plastic_mapper.paths import PACKAGE

demo = PACKAGE.parent / "demo"
dock = plugins["plastic_mapper"].dock


def show_survey_above_the_cube() -> None:
    dock.mapping.picker.layers.layerChanged.disconnect(show_survey_above_the_cube)
    dock.surveys.open(str(demo / "survey"))
    dock.turn_to(dock.totals)


dock.setUserVisible(True)
dock.mapping.picker.layers.layerChanged.connect(
    show_survey_above_the_cube, Qt.ConnectionType.QueuedConnection
)
dock.mapping.picker.open([str(demo / "beach.tif")])
