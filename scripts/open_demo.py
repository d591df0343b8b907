"""For `qgis --code`: shows the demo survey, with its cube chosen in the dock."""

from qgis.core import QgsProject
from qgis.utils import plugins

from plastic_mapper.paths import PACKAGE
from plastic_mapper.plugin.jobs import Job
from plastic_mapper.plugin.survey_layers import show_survey

demo = PACKAGE.parent / "demo"
dock = plugins["plastic_mapper"].dock
dock.setUserVisible(True)
dock.picker.open([str(demo / "beach.tif")])
show_survey(demo / "survey", QgsProject.instance())
statistics = Job("stats", {"SURVEY": str(demo / "survey")})
statistics.succeeded.connect(dock.results.show_survey)
statistics.start()
