"""Which Python runs the engine, and in what environment."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path

from qgis.core import QgsApplication, QgsProcessingException, QgsSettings

from plastic_mapper.paths import PACKAGE
from plastic_mapper.plugin.i18n import tr

PYTHON_SETTING = "plastic_mapper/engine_python"
PYTHON_VARIABLE = "PLASTIC_MAPPER_PYTHON"

# These would point the engine's own GDAL, PROJ and torch at the files of QGIS.
_INHERITED = ("PYTHON", "GDAL_", "PROJ_", "GEOTIFF_", "QT_", "DYLD_", "LD_LIBRARY_", "LD_PRELOAD")


def engine_python() -> Path:
    in_checkout = (
        PACKAGE.parent / ".venv" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    )
    chosen = os.environ.get(PYTHON_VARIABLE) or QgsSettings().value(PYTHON_SETTING, "", str)
    python = Path(chosen or in_checkout)
    if not python.is_file():
        raise QgsProcessingException(
            tr(
                "{path}: the engine's Python is not there. Run “make demo” in the Plastic Mapper "
                "folder, or name the right Python in the advanced settings."
            ).format(path=python)
        )
    return python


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
