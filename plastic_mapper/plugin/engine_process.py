"""Running one command of the engine as a child process, from a background task."""

from __future__ import annotations

import json
import os
import shutil
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from qgis.core import QgsProcessingException, QgsProcessingFeedback
from qgis.PyQt.QtCore import QProcess, QProcessEnvironment

from plastic_mapper.paths import PACKAGE
from plastic_mapper.plugin.engine_environment import clean_environment, engine_python
from plastic_mapper.plugin.i18n import tr

_POLL_MS = 50
_STOP_WAIT_S = 5
_running: set[QgsProcessingFeedback] = set()


@dataclass
class Answer:
    """What the engine has said."""

    result: dict[str, Any] = field(default_factory=dict)
    rows: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    error: str = ""
    staging: list[str] = field(default_factory=list)


def run_engine(arguments: Sequence[str], feedback: QgsProcessingFeedback) -> Answer:
    """Blocks until the engine ends. The result is empty if the user cancelled."""
    process, answer = _start(arguments), Answer()
    _running.add(feedback)
    try:
        for event in _events(process, feedback):
            _take(event, answer, feedback)
    finally:
        process.kill()
        process.waitForFinished()
        for folder in answer.staging:
            shutil.rmtree(folder, ignore_errors=True)
        _running.discard(feedback)
    if answer.result or feedback.isCanceled():
        return answer
    raise QgsProcessingException(answer.error or _why_it_stopped(process, feedback))


def stop_all() -> None:
    """Returns when every engine has been killed and cleared up after."""
    deadline = time.monotonic() + _STOP_WAIT_S
    while _running and time.monotonic() < deadline:
        for feedback in list(_running):
            feedback.cancel()
        time.sleep(0.01)


def _start(arguments: Sequence[str]) -> QProcess:
    environment = QProcessEnvironment()
    for key, value in clean_environment(os.environ).items():
        environment.insert(key, value)
    python, process = engine_python(), QProcess()
    process.setProcessEnvironment(environment)
    launcher = ["-I", "-X", "utf8", str(PACKAGE / "launch.py"), str(os.getpid())]
    process.start(str(python), [*launcher, arguments[0], "--json", *arguments[1:]])
    if not process.waitForStarted():
        raise QgsProcessingException(
            tr(
                "{path}: the engine cannot be started ({cause}). Check the engine's Python in the "
                "advanced settings."
            ).format(path=python, cause=process.errorString())
        )
    return process


def _events(process: QProcess, feedback: QgsProcessingFeedback) -> Iterator[dict[str, Any]]:
    has_ended = False
    while not has_ended:
        if feedback.isCanceled():
            process.kill()
        process.waitForReadyRead(_POLL_MS)
        has_ended = process.state() == QProcess.ProcessState.NotRunning
        while process.canReadLine():
            line = bytes(process.readLine())
            if line.startswith(b'{"event"'):
                yield json.loads(line)


def _take(event: dict[str, Any], answer: Answer, feedback: QgsProcessingFeedback) -> None:
    kind = event.pop("event")
    if kind == "progress":
        feedback.setProgress(100 * event["done"] / max(event["total"], 1))
    elif kind == "device":
        feedback.setProgressText(tr("Working on the {device}").format(device=event["name"]))
    elif kind == "warning":
        feedback.pushWarning(event["message"])
    elif kind == "staging":
        answer.staging.append(event["folder"])
    elif kind == "error":
        answer.error = event["message"]
    elif kind == "result":
        answer.result = event
    else:
        answer.rows.setdefault(kind, []).append(event)


def _why_it_stopped(process: QProcess, feedback: QgsProcessingFeedback) -> str:
    log = bytes(process.readAllStandardError()).decode(errors="replace").strip()
    if log:
        feedback.pushConsoleInfo(log)
    if process.exitStatus() == QProcess.ExitStatus.CrashExit or not log:
        return tr(
            "The engine stopped unexpectedly, and nothing was saved. It may have run out of "
            "memory: close other programs and try again."
        )
    return tr(
        "The engine stopped unexpectedly, and nothing was saved: {cause}. The details are in the "
        "log."
    ).format(cause=log.splitlines()[-1].rstrip("."))
