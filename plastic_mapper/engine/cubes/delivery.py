"""Finding the cubes in what the user picked: files, ZIPs and whole folders."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from plastic_mapper.engine.cubes import envi
from plastic_mapper.engine.cubes.pictures import PictureStack, stack_in_folder, stacks_in_zip
from plastic_mapper.engine.errors import InputError, NotSwirError
from plastic_mapper.terms import SURVEY_FILE

MAX_FILES = 20_000
_SIDECARS = (".aux.xml", ".ovr", ".msk", ".prj", ".tfw", ".jgw", ".pgw", ".qml", ".enp", ".sta")
_REFERENCE_CAPTURE = re.compile(r"(white|dark)[ _-]?(ref|frame|current)|^(white|dark)$", re.I)


@dataclass(frozen=True)
class Candidate:
    file: Path | PictureStack
    named: bool
    """The user picked this very file, so it may not be skipped."""

    @property
    def path(self) -> Path:
        return self.file if isinstance(self.file, Path) else self.file.path


def find_candidates(paths: Sequence[Path]) -> list[Candidate]:
    """Everything that may be a cube, once each: in the order given, and by name in a folder."""
    found: dict[object, Candidate] = {}
    for path in paths:
        if not path.exists():
            raise InputError(path, "there is no such file or folder", "Check the path")
        for file in _in_folder(path) if path.is_dir() else _in_file(path):
            is_stack = isinstance(file, PictureStack)
            key = file.pictures[0] if isinstance(file, PictureStack) else file.resolve()
            found.setdefault(key, Candidate(file, named=is_stack or not path.is_dir()))
    return list(found.values())


def is_reference_capture(path: Path) -> bool:
    return bool(_REFERENCE_CAPTURE.search(path.stem))


def _in_file(path: Path) -> Sequence[Path | PictureStack]:
    if path.suffix.lower() == ".zip":
        return stacks_in_zip(path)
    return [envi.data_of(path) if envi.is_header(path) else path]


def _in_folder(root: Path) -> Iterator[Path | PictureStack]:
    seen = 0
    for name, subfolders, names in os.walk(root):
        seen += len(names) + len(subfolders)
        if seen > MAX_FILES:
            raise InputError(
                root, f"it holds more than {MAX_FILES:,} files", "Choose the folder of one flight"
            )
        subfolders[:] = sorted(each for each in subfolders if not each.startswith((".", "__")))
        if SURVEY_FILE in names:
            continue
        files = [Path(name, each) for each in sorted(names, key=_naturally) if each[0] != "."]
        if stack := stack_in_folder(Path(name), files):
            yield stack
            files = [file for file in files if file.resolve().as_posix() not in stack.pictures]
        paired = {envi.header_of(file) for file in files if not envi.is_header(file)}
        for file in files:
            if file not in paired and not file.name.lower().endswith(_SIDECARS):
                yield from _unpacked(file)


def _unpacked(file: Path) -> Sequence[Path | PictureStack]:
    try:
        return stacks_in_zip(file) if file.suffix.lower() == ".zip" else [file]
    except NotSwirError:
        return [file]


def _naturally(name: str) -> str:
    """Sorts line_2 before line_10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), name.lower())
