"""Output is built in a hidden folder and moved into place when it is whole."""

import glob
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from plastic_mapper.engine.errors import OutputError
from plastic_mapper.engine.reporting import Reporter


def refuse_existing(path: Path) -> None:
    if path.exists():
        raise OutputError(path, "it already exists", "Choose another name, or use --overwrite")


def is_vacant(folder: Path) -> bool:
    return not folder.exists() or (folder.is_dir() and not any(folder.iterdir()))


def put_in_place(staging: Path, folder: Path) -> None:
    with suppress(FileNotFoundError):
        folder.rmdir()
    staging.rename(folder)


@contextmanager
def new_folder(folder: Path, reporter: Reporter) -> Iterator[Path]:
    """A folder to fill, which becomes the vacant `folder` on success."""
    with staging_folder(folder, reporter) as staging:
        yield staging
        put_in_place(staging, folder)


@contextmanager
def staging_folder(target: Path, reporter: Reporter) -> Iterator[Path]:
    """An empty folder on the disk of `target`. Whatever is still in it at the end is removed."""
    target = target.resolve()
    prefix = f".{target.name}.partial-"
    folder = target.with_name(f"{prefix}{os.getpid()}")
    new_parents = [parent for parent in target.parents if not parent.exists()]
    reporter.staging(folder)
    try:
        _remove_abandoned(target.parent, prefix)
        folder.mkdir(parents=True)
        yield folder
    except OSError as error:
        raise OutputError(
            target,
            f"it cannot be written ({error.strerror or error})",
            "Choose a folder that you may write to, on a disk with free space",
        ) from error
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        for parent in new_parents:
            with suppress(OSError):  # it holds the result
                parent.rmdir()


@contextmanager
def staged_files(target: Path, reporter: Reporter) -> Iterator[Path]:
    """A path to write `target` to. The file and its sidecars are moved into place on success."""
    with staging_folder(target, reporter) as folder:
        yield folder / target.name
        for file in sorted(folder.iterdir(), key=lambda file: file.name == target.name):
            file.replace(target.with_name(file.name))


def _remove_abandoned(parent: Path, prefix: str) -> None:
    for folder in parent.glob(f"{glob.escape(prefix)}*"):
        owner = folder.name.removeprefix(prefix)
        if owner.isdigit() and not psutil.pid_exists(int(owner)):
            shutil.rmtree(folder, ignore_errors=True)
