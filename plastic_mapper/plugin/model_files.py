"""The models at hand, their cards, and the one that new surveys are mapped with."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from qgis.core import QgsApplication, QgsSettings

from plastic_mapper.paths import shipped

_CHOICE_SETTING = "plastic_mapper/model"
_MAX_HEADER_BYTES = 2**24


def models_folder() -> Path:
    return Path(QgsApplication.qgisSettingsDirPath(), "plastic_mapper", "models")


def model_files() -> list[Path]:
    """The shipped one first."""
    folders = shipped("models"), models_folder()
    return [file for folder in folders for file in sorted(folder.glob("*.safetensors"))]


def card_of(model: Path) -> dict[str, Any]:
    """The file starts with the length of a JSON header. Empty if it is no model of ours."""
    try:
        with model.open("rb") as file:
            length = min(int.from_bytes(file.read(8), "little"), _MAX_HEADER_BYTES)
            entries = json.loads(file.read(length))["__metadata__"]
        card = {key: json.loads(text) for key, text in entries.items()}
    except (OSError, ValueError, KeyError):
        return {}
    return card if "plastic_mapper_format" in card else {}


def chosen_model() -> str:
    """Empty for the shipped one."""
    return QgsSettings().value(_CHOICE_SETTING, "", str)


def choose_model(model: Path) -> None:
    QgsSettings().setValue(_CHOICE_SETTING, "" if model == model_files()[0] else str(model))
