"""Where the files that ship with the code are."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent


def shipped(relative: str) -> Path:
    """A file of `models/` or `resources/`: in an installed package, or beside a checkout's."""
    inside = PACKAGE / relative
    return inside if inside.exists() else PACKAGE.parent / relative
