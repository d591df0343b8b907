"""Running one command of the engine as a child process, from a background task."""

from __future__ import annotations

import json
import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from qgis.core import QgsProcessingException, QgsProcessingFeedback
from qgis.PyQt.QtCore import QProcess

from plastic_mapper.paths import PACKAGE
from plastic_mapper.plugin.i18n import engine_text, tr
from plastic_mapper.plugin.processes import child_process, lines_of, stoppable
from plastic_mapper.plugin.setup.environment import clean_environment, engine_python


@dataclass
class Answer:
    """What the engine has said."""

    result: dict[str, Any] = field(default_factory=dict)
    rows: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    error: str = ""
    staging: list[str] = field(default_factory=list)


def run_engine(arguments: Sequence[str], feedback: QgsProcessingFeedback) -> Answer:
    """Blocks until the engine ends. The result is empty if the user cancelled."""
    launcher = ["-I", "-X", "utf8", str(PACKAGE / "launch.py"), str(os.getpid())]
    arguments, answer = [*launcher, arguments[0], "--json", *arguments[1:]], Answer()
    running = child_process(engine_python(), arguments, clean_environment(os.environ), feedback)
    with stoppable(feedback):
        with running as process:
            for line in lines_of(process, feedback):
                if line.startswith('{"event"'):
                    _take(json.loads(line), answer, feedback)
        for folder in answer.staging:
            shutil.rmtree(folder, ignore_errors=True)
    if answer.result or feedback.isCanceled():
        return answer
    raise QgsProcessingException(answer.error or _why_it_stopped(process, feedback))


def _take(event: dict[str, Any], answer: Answer, feedback: QgsProcessingFeedback) -> None:
    kind = event.pop("event")
    if kind == "progress":
        feedback.setProgress(100 * event["done"] / max(event["total"], 1))
    elif kind == "device":
        feedback.setProgressText(tr("Working on the {device}").format(device=event["name"]))
    elif kind == "warning":
        feedback.pushWarning(engine_text(event["message"]))
    elif kind == "staging":
        answer.staging.append(event["folder"])
    elif kind == "error":
        answer.error = engine_text(event["message"])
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
