"""The plugin's group in the Processing toolbox."""

from qgis.core import QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from plastic_mapper.plugin.i18n import tr
from plastic_mapper.plugin.icons import plugin_icon
from plastic_mapper.plugin.processing.check import CheckDelivery
from plastic_mapper.plugin.processing.compare import CompareSurveys
from plastic_mapper.plugin.processing.engine import Doctor, MakeDemo, SetUpEngine
from plastic_mapper.plugin.processing.export import ExportItems
from plastic_mapper.plugin.processing.map import MapPlastic
from plastic_mapper.plugin.processing.models import (
    CrossValidate,
    EvaluateModel,
    ImproveModel,
    SimulateFlight,
    TrainModel,
)
from plastic_mapper.plugin.processing.pack import MakePack, PrintSheets
from plastic_mapper.plugin.processing.returns import TakeReturns
from plastic_mapper.plugin.processing.series import SiteReport, SiteTrend
from plastic_mapper.plugin.processing.shift import ShiftSurvey
from plastic_mapper.plugin.processing.stats import SurveyStatistics
from plastic_mapper.plugin.processing.zones import ZoneStatistics

PROVIDER_ID = "plasticmapper"


class Provider(QgsProcessingProvider):
    def id(self) -> str:
        return PROVIDER_ID

    def name(self) -> str:
        return tr("Plastic Mapper")

    def icon(self) -> QIcon:
        return plugin_icon()

    def loadAlgorithms(self) -> None:
        for algorithm in (
            CheckDelivery,
            MapPlastic,
            SurveyStatistics,
            ShiftSurvey,
            ExportItems,
            MakePack,
            PrintSheets,
            TakeReturns,
            ZoneStatistics,
            CompareSurveys,
            SiteTrend,
            SiteReport,
            ImproveModel,
            SetUpEngine,
            Doctor,
            MakeDemo,
            TrainModel,
            CrossValidate,
            EvaluateModel,
            SimulateFlight,
        ):
            self.addAlgorithm(algorithm())
