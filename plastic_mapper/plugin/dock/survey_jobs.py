"""Starting an algorithm on the dock's survey."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from qgis.core import Qgis
from qgis.gui import QgisInterface

from plastic_mapper.plugin.current_survey import CurrentSurvey
from plastic_mapper.plugin.dock.widgets import push_message
from plastic_mapper.plugin.jobs import Job
from plastic_mapper.plugin.processing.algorithm import Parameters


def start_on_survey(
    iface: QgisInterface,
    survey: CurrentSurvey,
    algorithm: str,
    parameters: Parameters,
    on_success: Callable[[Parameters], None],
) -> Job:
    """Its warnings and errors go to the message bar."""
    job = Job(algorithm, {"SURVEY": str(survey.folder), **parameters})

    def warn() -> None:
        for warning in job.feedback.warnings:
            push_message(iface, warning, Qgis.MessageLevel.Warning)

    job.succeeded.connect(on_success)
    job.succeeded.connect(warn)
    job.failed.connect(partial(push_message, iface, level=Qgis.MessageLevel.Critical))
    job.start()
    return job
