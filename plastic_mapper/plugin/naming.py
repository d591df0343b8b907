"""Names for what the dock makes."""

from __future__ import annotations

import os
import re
from itertools import count
from pathlib import Path

from qgis.core import QgsProcessingUtils


def file_name(text: str) -> str:
    return re.sub(r"[^\w-]+", "_", text).strip("_")[:80] or "untitled"


def free_path(folder: Path, text: str, ending: str = "") -> Path:
    """Each run makes something new, so that nothing is ever lost to a second click."""
    names = (file_name(text) + (f"_{number}" if number > 1 else "") for number in count(1))
    return next(path for path in (folder / (name + ending) for name in names) if not path.exists())


def writable(folder: Path) -> Path:
    """The folder, or in place of a read-only one, one that lasts until QGIS is closed."""
    return folder if os.access(folder, os.W_OK) else Path(QgsProcessingUtils.tempFolder())
