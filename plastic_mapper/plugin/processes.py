"""Child processes, for background tasks. None outlives its task, or the plugin."""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from qgis.core import QgsProcessingException, QgsProcessingFeedback
from qgis.PyQt.QtCore import QProcess, QProcessEnvironment

from plastic_mapper.plugin.i18n import tr

_POLL_MS = 50
_STOP_WAIT_S = 5
_running: set[QgsProcessingFeedback] = set()


@contextmanager
def child_process(
    program: Path,
    arguments: Sequence[str],
    environment: Mapping[str, str],
    feedback: QgsProcessingFeedback,
    *,
    merges_errors: bool = False,
) -> Iterator[QProcess]:
    """Qt opens no console window for it on Windows."""
    process, variables = QProcess(), QProcessEnvironment()
    for key, value in environment.items():
        variables.insert(key, value)
    process.setProcessEnvironment(variables)
    if merges_errors:
        process.setProcessChannelMode(QProcess.ProcessChannelMode.MergedChannels)
    process.start(str(program), list(arguments))
    if not process.waitForStarted():
        text = tr("{path}: it cannot be started ({cause}). Set up the engine again, under Engine.")
        raise QgsProcessingException(text.format(path=program, cause=process.errorString()))
    try:
        yield process
    finally:
        process.kill()
        process.waitForFinished()


def lines_of(process: QProcess, feedback: QgsProcessingFeedback) -> Iterator[str]:
    """Until it ends, or is killed because the user cancelled."""
    has_ended = False
    while not has_ended:
        if feedback.isCanceled():
            process.kill()
        process.waitForReadyRead(_POLL_MS)
        has_ended = process.state() == QProcess.ProcessState.NotRunning
        while process.canReadLine():
            yield bytes(process.readLine()).decode(errors="replace").rstrip()


@contextmanager
def stoppable(feedback: QgsProcessingFeedback) -> Iterator[None]:
    """`stop_all` cancels what runs within, and waits for it."""
    _running.add(feedback)
    try:
        yield
    finally:
        _running.discard(feedback)


def stop_all() -> None:
    deadline = time.monotonic() + _STOP_WAIT_S
    while _running and time.monotonic() < deadline:
        for feedback in list(_running):
            feedback.cancel()
        time.sleep(0.01)
