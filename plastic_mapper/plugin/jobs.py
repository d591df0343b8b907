"""Running the plugin's algorithms in background tasks."""

from __future__ import annotations

from types import SimpleNamespace

from qgis.core import (
    Qgis,
    QgsApplication,
    QgsMessageLog,
    QgsProcessingAlgRunnerTask,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProject,
    QgsTask,
)
from qgis.PyQt.QtCore import QObject, QTimer, pyqtSignal

from plastic_mapper.plugin.i18n import tr
from plastic_mapper.plugin.processing.algorithm import Parameters
from plastic_mapper.plugin.processing.provider import PROVIDER_ID

_BREATH_MS = 30


class _Feedback(QgsProcessingFeedback):
    """Called from the task's thread."""

    stage_changed = pyqtSignal(str)

    def __init__(self) -> None:
        super().__init__(logFeedback=False)
        self.error = ""
        self.warnings: list[str] = []

    def setProgressText(self, text: str) -> None:
        self.stage_changed.emit(text)

    def pushWarning(self, warning: str) -> None:
        self.warnings.append(warning)

    def reportError(self, error: str, fatalError: bool = False) -> None:
        self.error = self.error or error

    def pushConsoleInfo(self, info: str) -> None:
        QgsMessageLog.logMessage(info, tr("Plastic Mapper"), Qgis.MessageLevel.Warning)


class Job(QObject):
    """One run of an algorithm. Either `succeeded` or `failed` fires, unless it is cancelled."""

    succeeded = pyqtSignal(dict)
    failed = pyqtSignal(str)
    ended = pyqtSignal()

    def __init__(self, algorithm: str, parameters: Parameters) -> None:
        super().__init__()
        self._algorithm, self._parameters = algorithm, parameters
        self._context = QgsProcessingContext()
        self._context.setProject(QgsProject.instance())
        self.feedback = _Feedback()
        self.is_running = False

    def start(self) -> None:
        algorithm = QgsApplication.processingRegistry().algorithmById(
            f"{PROVIDER_ID}:{self._algorithm}"
        )
        task = QgsProcessingAlgRunnerTask(algorithm, self._parameters, self._context, self.feedback)
        if task.isCanceled():  # its parameters were refused
            self._finish(False, {})
            return
        self.is_running = True
        task.executed.connect(self._finish_soon)
        start_task(task, job=self)

    def cancel(self) -> None:
        self.feedback.cancel()

    def abandon(self) -> None:
        """Cancels the job, and no more is heard of it even if it was just done."""
        self.blockSignals(True)
        self.cancel()

    def _finish_soon(self, successful: bool, outputs: Parameters) -> None:
        """QGIS may just have added layers, and gets a turn before the dock does its part."""
        QTimer.singleShot(_BREATH_MS, lambda: self._finish(successful, outputs))

    def _finish(self, successful: bool, outputs: Parameters) -> None:
        self.is_running = False
        self.ended.emit()
        if successful and outputs:
            self.succeeded.emit(outputs)
        elif self.feedback.error:
            self.failed.emit(self.feedback.error)


def start_task(task: QgsTask, **needed: object) -> None:
    """QGIS crashes if Python frees a running task, its context or its feedback.

    A Qt property holds them for just as long as the task lives, even past unloading the plugin.
    """
    task.setProperty("python_objects", SimpleNamespace(task=task, **needed))
    QgsApplication.taskManager().addTask(task)
