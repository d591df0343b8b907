"""Starting an algorithm on the dock's survey."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from qgis.core import Qgis
from qgis.gui import QgisInterface
from qgis.PyQt.QtWidgets import QWidget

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
    button: QWidget | None = None,
) -> Job:
    """Its warnings and errors go to the message bar. `button` is disabled meanwhile."""
    job = Job(algorithm, {"SURVEY": str(survey.folder), **parameters})

    def warn(outputs: Parameters) -> None:
        # Cautions are shown beside the figures that they are about.
        for warning in job.feedback.warnings if "CAUTIONS" not in outputs else []:
            push_message(iface, warning, Qgis.MessageLevel.Warning)

    job.succeeded.connect(on_success)
    job.succeeded.connect(warn)
    job.failed.connect(partial(push_message, iface, level=Qgis.MessageLevel.Critical))
    job.start()
    if button is not None and job.is_running:
        button.setEnabled(False)
        job.ended.connect(partial(button.setEnabled, True))
    return job
