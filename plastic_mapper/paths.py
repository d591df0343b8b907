"""Where files are: those that ship with the code, and those that a survey names."""

from __future__ import annotations

import json
import os
from configparser import ConfigParser
from contextlib import suppress
from functools import cache
from pathlib import Path

from plastic_mapper.terms import LANGUAGES

PACKAGE = Path(__file__).resolve().parent


def shipped(relative: str) -> Path:
    """A file such as a model or a style: in an installed package, or beside a checkout's."""
    inside = PACKAGE / relative
    return inside if inside.exists() else PACKAGE.parent / relative


def version() -> str:
    metadata = ConfigParser()
    metadata.read(shipped("metadata.txt"), encoding="utf-8")
    return metadata["general"]["version"]


def relocated(path: str, mapped_in: str, survey: Path) -> str:
    """Where a file is now, if it has moved along with the survey that was `mapped_in` a folder."""
    if not Path(path).exists():
        with suppress(ValueError):  # it was on another drive
            moved = (survey / os.path.relpath(path, mapped_in)).resolve()
            return str(moved) if moved.exists() else path
    return path


@cache
def catalogue(language: str) -> dict[str, dict[str, str]]:
    """The translations of the `plugin`'s and the `engine`'s English. Empty for other languages."""
    if language not in LANGUAGES:
        return {"plugin": {}, "engine": {}}
    return json.loads(shipped(f"i18n/{language}.json").read_text(encoding="utf-8"))
