"""How the plugin starts the engine: `python -I launch.py PARENT_PID COMMAND...`.

The engine's environment holds only its libraries. This runs the code that lies beside it, so
plugin and engine cannot drift apart, and it ends when QGIS does.
"""

import importlib.util
import os
import signal
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil

_GRACE_S = 5


def _end_with(parent_pid: int) -> None:
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(parent_pid)
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.2)
    signal.raise_signal(signal.SIGTERM)  # unwinds the job, which removes its staging folder
    time.sleep(_GRACE_S)
    os._exit(1)


def _import_own_package() -> None:
    """By path: the folder above holds other plugins, which must not shadow any library."""
    spec = importlib.util.spec_from_file_location(
        "plastic_mapper", Path(__file__).with_name("__init__.py")
    )
    if spec and spec.loader:
        sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[spec.name])


if __name__ == "__main__":
    threading.Thread(target=_end_with, args=(int(sys.argv[1]),), daemon=True).start()
    _import_own_package()
    from plastic_mapper.engine.cli import main

    main(sys.argv[2:])
