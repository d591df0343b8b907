"""Errors that the user can put right."""

import os
from pathlib import Path


class InputError(Exception):
    """Names what is at fault, the cause and the remedy."""

    def __init__(self, subject: Path | str, cause: str, remedy: str) -> None:
        super().__init__(f"{subject}: {cause}. {remedy}.")
        self.subject, self.cause = subject, cause


class CubeError(InputError):
    """A cube cannot be read, or is unfit for mapping."""


class NotSwirError(CubeError):
    """A file is no SWIR cube at all. In a delivery folder it is skipped."""


class BlankCubeError(CubeError):
    """A cube is empty, dark or saturated all over. Among other cubes it is skipped."""


class NoWavelengthsError(CubeError):
    """A cube does not say which wavelengths its bands have, or they do not fit it."""


class ModelError(InputError):
    """A model file cannot be used."""


class SurveyError(InputError):
    """A survey folder cannot be read or changed."""


class OutputError(InputError):
    """A result cannot be written where it was asked for."""


def require_file(path: Path) -> None:
    # Unlike Path.is_file, this answers for a name that is too long to be one.
    if not os.path.isfile(path):  # noqa: PTH113
        raise InputError(path, "there is no such file", "Check the path")
    if not os.access(path, os.R_OK):
        raise InputError(path, "you may not read it", "Ask for access, or for a copy")
