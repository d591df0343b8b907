"""The parameters that choose among a survey's items."""

from __future__ import annotations

from qgis.core import QgsProcessingContext, QgsProcessingParameterEnum

from plastic_mapper.plugin.i18n import term, tr
from plastic_mapper.plugin.processing.algorithm import Parameters
from plastic_mapper.plugin.processing.polygons import chosen_polygons, polygons_parameter
from plastic_mapper.plugin.processing.survey_algorithm import SurveyAlgorithm
from plastic_mapper.terms import CHANGES, COUNTED_OUTCOMES, COUNTED_STATUSES, POLYMER_LABELS

_CHOICES = {
    "STATUS": COUNTED_STATUSES,
    "OUTCOME": COUNTED_OUTCOMES,
    "POLYMER": POLYMER_LABELS,
    "CHANGE": CHANGES,
}
_LIMITS = ("MIN_AREA", "MIN_LENGTH", "MAX_LENGTH", "MIN_CONFIDENCE")


class SelectingAlgorithm(SurveyAlgorithm):
    def add_choices(self, name: str, label: str) -> None:
        shown = [term(each) for each in _CHOICES[name]]
        self.addParameter(
            QgsProcessingParameterEnum(name, label, shown, allowMultiple=True, optional=True)
        )

    def add_selection(self) -> None:
        self.add_choices("STATUS", tr("Only this status"))
        self.add_choices("OUTCOME", tr("Only these outcomes"))
        self.add_choices("POLYMER", tr("Only these polymers"))
        self.addParameter(polygons_parameter("AREA", tr("Only within")))
        self.add_number("MIN_AREA", tr("Smallest area in m²"))
        self.add_number("MIN_LENGTH", tr("Shortest length in m"))
        self.add_number("MAX_LENGTH", tr("Longest length in m"))
        self.add_number("MIN_CONFIDENCE", tr("Lowest confidence"), maxValue=1)

    def selection(self, parameters: Parameters, context: QgsProcessingContext) -> dict[str, object]:
        self.polygons["area"] = chosen_polygons(self, parameters, "AREA", context)
        options: dict[str, object] = {
            name.lower().replace("_", "-"): self.number(parameters, name, context)
            for name in _LIMITS
        }
        for name, choices in _CHOICES.items():
            # QGIS reads an empty choice as the first one.
            if parameters.get(name) not in (None, "", []):
                chosen = self.parameterAsEnums(parameters, name, context)
                options[name.lower()] = ",".join(choices[index] for index in chosen)
        return options
