"""The Run button, and the progress of the job that it starts."""

from __future__ import annotations

import time

from qgis.PyQt.QtWidgets import QGridLayout, QProgressBar, QPushButton, QWidget

from plastic_mapper.plugin.dock.widgets import icon_button, text_label
from plastic_mapper.plugin.i18n import tr
from plastic_mapper.plugin.jobs import Job


class RunBar(QWidget):
    def __init__(self, text: str = "") -> None:
        super().__init__()
        self.run = icon_button("mActionStart", text or tr("Run"))
        self.run.setMinimumHeight(round(1.3 * self.run.sizeHint().height()))
        self.progress = QProgressBar()
        self.cancel = QPushButton(tr("Cancel"))
        self.status = text_label()
        self._job: Job | None = None
        self._stage, self._last_step, self._started = "", "", 0.0

        layout = QGridLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.run, 0, 0, 1, 2)
        layout.addWidget(self.progress, 1, 0)
        layout.addWidget(self.cancel, 1, 1)
        layout.addWidget(self.status, 2, 0, 1, 2)
        self.cancel.clicked.connect(self._cancel)
        self._set_running(False, "")

    def follow(self, job: Job, first_step: str, last_step: str = "") -> None:
        """With a `last_step`, the progress before it is steady enough to tell the time left."""
        self._job, self._stage, self._last_step = job, first_step, last_step
        self._started = time.monotonic()
        self.progress.setRange(0, 0)
        self._set_running(True, first_step)
        job.feedback.stage_changed.connect(self._stage_changed)
        job.feedback.progressChanged.connect(self._progressed)
        job.ended.connect(self._ended)

    def say(self, text: str) -> None:
        self.status.setText(text)
        self.status.setVisible(bool(text))

    def _stage_changed(self, stage: str) -> None:
        self._stage, self._started = stage, time.monotonic()
        self.say(stage)

    def _progressed(self, percent: float) -> None:
        if self._job is None or self._job.feedback.isCanceled() or not percent:
            return
        self.progress.setRange(0, 100)
        self.progress.setValue(int(percent))
        seconds = (time.monotonic() - self._started) * (100 - percent) / percent
        if self._last_step:
            self.say(self._last_step if percent >= 100 else f"{self._stage}, {time_left(seconds)}")

    def _cancel(self) -> None:
        if self._job is not None:
            self._job.cancel()

    def _ended(self) -> None:
        cancelled = self._job is not None and self._job.feedback.isCanceled()
        self._job = None
        self._set_running(False, tr("Cancelled.") if cancelled else "")

    def _set_running(self, running: bool, status: str) -> None:
        shown, hidden = (self.cancel, self.run) if running else (self.run, self.cancel)
        shown.show()
        if hidden.hasFocus():
            shown.setFocus()
        hidden.hide()
        self.progress.setVisible(running)
        self.say(status)


def time_left(seconds: float) -> str:
    if seconds < 90:
        return tr("about {count} s left").format(count=max(round(seconds), 1))
    return tr("about {count} min left").format(count=round(seconds / 60))
