"""Which Python runs the engine, and in what environment."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping
from pathlib import Path

from qgis.core import QgsApplication, QgsProcessingException, QgsSettings
from qgis.PyQt.QtCore import QStandardPaths

from plastic_mapper.paths import PACKAGE, shipped
from plastic_mapper.plugin.i18n import tr

PYTHON_SETTING = "plastic_mapper/engine_python"
PYTHON_VARIABLE = "PLASTIC_MAPPER_PYTHON"
FOLDER_VARIABLE = "PLASTIC_MAPPER_HOME"
REQUIREMENTS = "requirements.txt"
_READY = "ready.txt"

# These would point the engine's own GDAL, PROJ and torch at the files of QGIS.
_INHERITED = ("PYTHON", "GDAL_", "PROJ_", "GEOTIFF_", "QT_", "DYLD_", "LD_LIBRARY_", "LD_PRELOAD")


def engine_folder() -> Path:
    """Outside the QGIS profile, which Windows may copy to a server at each login."""
    local = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.GenericDataLocation)
    return Path(os.environ.get(FOLDER_VARIABLE) or Path(local, "plastic-mapper"))


def find_python() -> Path | None:
    """The one that the user has named, or that has been set up, or a checkout's."""
    if chosen := os.environ.get(PYTHON_VARIABLE) or QgsSettings().value(PYTHON_SETTING, "", str):
        return Path(chosen)
    if not shipped(REQUIREMENTS).is_file():
        own = python_of(PACKAGE.parent / ".venv")
        return own if own.is_file() else None
    return None if is_outdated() else python_in(engine_folder())


def engine_python() -> Path:
    if not (python := find_python()):
        raise QgsProcessingException(
            tr("The engine is not set up. Press “Set up the engine” in the Plastic Mapper dock.")
        )
    return python


def python_of(venv: Path) -> Path:
    return venv / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")


def python_in(folder: Path) -> Path | None:
    """That of the last set-up that was finished."""
    python = python_of(folder / _ready(folder)[0])
    return python if python.is_file() else None


def is_outdated() -> bool:
    """Whether an update of the plugin has brought other requirements."""
    return bool(python_in(engine_folder())) and _ready(engine_folder())[1] != _requirements()


def mark_as_ready(venv: Path) -> None:
    (venv.parent / _READY).write_text(f"{venv.name}\n{_requirements()}", encoding="utf-8")


def _ready(folder: Path) -> tuple[str, str]:
    file = folder / _READY
    name, _, requirements = (file.read_text("utf-8") if file.is_file() else "").partition("\n")
    return name, requirements


def _requirements() -> str:
    file = shipped(REQUIREMENTS)
    return file.read_text("utf-8") if file.is_file() else ""


def clean_environment(inherited: Mapping[str, str]) -> dict[str, str]:
    kept = {
        key: value for key, value in inherited.items() if not key.upper().startswith(_INHERITED)
    }
    own_folders = [inherited.get("OSGEO4W_ROOT"), QgsApplication.prefixPath()]
    # On Linux QGIS lies in /usr, with everything else.
    own = [Path(each) for each in own_folders if each and len(Path(each).parts) > 2]
    kept["PATH"] = os.pathsep.join(
        folder
        for folder in inherited.get("PATH", "").split(os.pathsep)
        if not any(Path(folder).is_relative_to(each) for each in own)
    )
    return kept
