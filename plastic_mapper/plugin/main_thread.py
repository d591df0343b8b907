"""Work that Qt allows only on the main thread, done in steps that leave the window alive."""

from __future__ import annotations

from collections.abc import Generator
from concurrent.futures import Future, wait
from typing import Generic, TypeVar

from qgis.core import QgsFeedback
from qgis.PyQt.QtCore import QCoreApplication, QObject, QThread, QTimer, pyqtSignal

T = TypeVar("T")
_POLL_S = 0.1
# With none, Qt may take two steps before the window has its turn.
_PAUSE_MS = 1


def on_main_thread(steps: Generator[float, None, T], feedback: QgsFeedback) -> T | None:
    """What `steps` returns, or None if cancelled. After each step it yields the percentage done."""
    work = _Work(steps)
    is_there = QThread.currentThread() == QCoreApplication.instance().thread()
    if not is_there:
        _courier.sent.emit(work)
    while not work.outcome.done():
        work.is_cancelled = feedback.isCanceled()
        if is_there:
            work.step()
        elif work.is_cancelled:  # without waiting, as the main thread may be waiting for this one
            return None
        else:
            wait([work.outcome], _POLL_S)
        feedback.setProgress(work.percent)
    return work.outcome.result()


class _Work(Generic[T]):
    def __init__(self, steps: Generator[float, None, T]) -> None:
        self._steps = steps
        self.outcome: Future[T | None] = Future()
        self.percent, self.is_cancelled = 0.0, False

    def step(self) -> None:
        if self.is_cancelled:
            self._steps.close()
            self.outcome.set_result(None)
            return
        try:
            self.percent = next(self._steps)
        except StopIteration as end:
            self.outcome.set_result(end.value)
        except Exception as error:  # noqa: BLE001 (the thread that waits raises it again)
            self.outcome.set_exception(error)


class _Courier(QObject):
    sent = pyqtSignal(object)

    def __init__(self) -> None:
        super().__init__()
        self.sent.connect(self._go_on)

    def _go_on(self, work: _Work[object]) -> None:
        work.step()
        if not work.outcome.done():
            QTimer.singleShot(_PAUSE_MS, lambda: self._go_on(work))


# It belongs to the main thread, which loads the plugin.
_courier = _Courier()
