"""Where the files that ship with the code are."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent


def shipped(relative: str) -> Path:
    """A file in `models/` or `resources/`: inside an installed package, beside a checked-out one."""
    inside = PACKAGE / relative
    return inside if inside.exists() else PACKAGE.parent / relative
