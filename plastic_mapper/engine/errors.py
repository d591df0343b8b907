"""Errors that the user can put right."""

from pathlib import Path


class InputError(Exception):
    """Names what is at fault, the cause and the remedy."""

    def __init__(self, subject: Path | str, cause: str, remedy: str) -> None:
        super().__init__(f"{subject}: {cause}. {remedy}.")
        self.subject, self.cause, self.remedy = subject, cause, remedy


class CubeError(InputError):
    """A cube cannot be read, or is unfit for mapping."""


class NotSwirError(CubeError):
    """A file is no SWIR cube at all. In a delivery folder it is skipped."""


class NoWavelengthsError(CubeError):
    """A cube does not say which wavelengths its bands have, or they do not fit it."""


class ModelError(InputError):
    """A model file cannot be used."""


class SurveyError(InputError):
    """A survey folder cannot be read or changed."""


class OutputError(InputError):
    """A result cannot be written where it was asked for."""


def require_file(path: Path) -> None:
    if not path.is_file():
        raise InputError(path, "there is no such file", "Check the path")
