"""The steps of the set-up. All that they write lies in the engine's own folder."""

from __future__ import annotations

import os
import re
import shutil
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from qgis.core import QgsProcessingException, QgsProcessingFeedback
from qgis.PyQt.QtCore import QLockFile

from plastic_mapper.paths import shipped
from plastic_mapper.plugin.i18n import tr
from plastic_mapper.plugin.processes import child_process, lines_of
from plastic_mapper.plugin.setup.builds import Build, python_request, torch_options
from plastic_mapper.plugin.setup.environment import (
    REQUIREMENTS,
    clean_environment,
    mark_as_ready,
    python_in,
    python_of,
)

_UV = "uv>=0.12"
_LOGIN = re.compile(r"(?<=://)[^/\s]+@")
_DOWNLOADING = re.compile(r"Downloading (\S+) \(([\d.]+)([MG])iB\)")
_DOWNLOADED = re.compile(r"Downloaded (\S+)")
_LINES_OF_CAUSE = 3
_PERCENT_FOR_DOWNLOADS = (15, 80)


class CancelledError(Exception):
    pass


@dataclass
class Installer:
    folder: Path
    build: Build
    wheels: str
    proxy: Mapping[str, str]
    certificates: bytes
    feedback: QgsProcessingFeedback

    def install(self) -> Path:
        """Returns the new Python. Whatever an interrupted run has left is replaced."""
        self.folder.mkdir(parents=True, exist_ok=True)
        lock = QLockFile(str(self.folder / "setup.lock"))
        lock.setStaleLockTime(0)
        if not lock.tryLock(0):
            raise QgsProcessingException(tr("Another QGIS is setting up the engine. Wait for it."))
        try:
            self.log.write_text("", encoding="utf-8")
            return self._install()
        finally:
            lock.unlock()

    @property
    def log(self) -> Path:
        return self.folder / "setup.log"

    def _install(self) -> Path:
        self._stage(tr("Fetching the installer…"), 1)
        uv, environment = self._uv(), self._uv_environment()
        # Beside the one in use, which so survives an upgrade that fails.
        venv = self.folder / (
            "b" if python_in(self.folder) == python_of(self.folder / "a") else "a"
        )
        shutil.rmtree(venv, ignore_errors=True)
        self._stage(tr("Finding or fetching Python…"), 8)
        making = ["venv", "--no-project", "--python", self._python_request(), str(venv)]
        self._run(uv, making, environment)

        self._stage(tr("Downloading and installing the libraries…"), _PERCENT_FOR_DOWNLOADS[0])
        options = self._offline() or torch_options(self.build, environment)
        options += ["--no-build", "--compile-bytecode", "--python", str(python_of(venv))]
        self._run(uv, ["pip", "install", *options, "-r", str(shipped(REQUIREMENTS))], environment)

        self._stage(tr("Trying the engine…"), 90)
        self._run(python_of(venv), ["-I", "-c", "import torch, rasterio, pyogrio"], environment)
        mark_as_ready(venv)
        for old in {"a", "b", "cache"} - {venv.name}:
            shutil.rmtree(self.folder / old, ignore_errors=True)
        return python_of(venv)

    def _uv(self) -> Path:
        """By way of any Python's pip, into our own folder."""
        tools, bundle = self.folder / "tools", self.folder / "certificates.pem"
        shutil.rmtree(tools, ignore_errors=True)
        bundle.write_bytes(self.certificates)
        options = self._offline() + ["--cert", str(bundle)] * bool(self.certificates)
        fetching = [
            "-m",
            "pip",
            "install",
            "--no-input",
            "--no-user",
            "--only-binary=:all:",
            *options,
        ]
        # QGIS's own Python needs QGIS's own variables.
        environment = {**os.environ, **self.proxy, "PIP_REQUIRE_VIRTUALENV": "0"}
        for python in pythons_at_hand():
            if self._run(python, ["-m", "pip", "--version"], environment, may_fail=True):
                self._run(python, [*fetching, "--target", str(tools), _UV], environment)
                return next(each for each in tools.glob("*/uv*") if each.name in ("uv", "uv.exe"))
        if present := shutil.which("uv"):
            return Path(present)
        raise QgsProcessingException(
            tr("Neither pip nor uv was found. Install one of them, such as python3-pip.")
        )

    def _offline(self) -> list[str]:
        return ["--no-index", "--find-links", self.wheels] if self.wheels else []

    def _python_request(self) -> str:
        """Wheels are made for one version of Python."""
        for wheel in Path(self.wheels).glob("torch-*.whl") if self.wheels else ():
            if tag := re.search(r"-cp3(\d+)-", wheel.name):
                return f"3.{tag[1]}"
        return python_request(self.build)

    def _uv_environment(self) -> dict[str, str]:
        own = {
            "UV_SYSTEM_CERTS": "1",
            "UV_CACHE_DIR": str(self.folder / "cache"),
            "UV_PYTHON_INSTALL_DIR": str(self.folder / "python"),
            "UV_HTTP_TIMEOUT": "300",
            "NO_COLOR": "1",
        }
        offline = {"UV_OFFLINE": "1"} if self.wheels else {}
        return {**clean_environment(os.environ), **self.proxy, **own, **offline}

    def _stage(self, text: str, percent: float) -> None:
        self.feedback.setProgressText(text)
        self.feedback.setProgress(percent)

    def _run(
        self,
        program: Path,
        arguments: Sequence[str],
        environment: Mapping[str, str],
        *,
        may_fail: bool = False,
    ) -> bool:
        downloads, lines = _Downloads(), []
        running = child_process(program, arguments, environment, self.feedback, merges_errors=True)
        with self.log.open("a", encoding="utf-8", buffering=1) as log, running as child:
            print(">", program, *arguments, file=log)
            for line in lines_of(child, self.feedback):
                lines.append(_LOGIN.sub("", line))
                print(lines[-1], file=log)
                if share := downloads.share_after(line):
                    low, high = _PERCENT_FOR_DOWNLOADS
                    self.feedback.setProgress(low + share * (high - low))
        if self.feedback.isCanceled():
            raise CancelledError
        has_failed = child.exitCode() or child.exitStatus() != child.ExitStatus.NormalExit
        if has_failed and not may_fail:
            text = tr(
                "The set-up failed: {cause}\nCheck the connection and the proxy in QGIS's options, "
                "or the folder of wheels, and try again. The log is in {log}."
            )
            cause = " ".join(" ".join(lines[-_LINES_OF_CAUSE:]).split())
            raise QgsProcessingException(text.format(cause=cause, log=self.log))
        return not has_failed


class _Downloads:
    """Follows uv's lines about the large packages."""

    def __init__(self) -> None:
        self._sizes: dict[str, float] = {}
        self._done = 0.0

    def share_after(self, line: str) -> float:
        if started := _DOWNLOADING.search(line):
            self._sizes[started[1]] = float(started[2]) * (1024 if started[3] == "G" else 1)
        elif ended := _DOWNLOADED.search(line):
            self._done += self._sizes.get(ended[1], 0)
        return self._done / (sum(self._sizes.values()) or 1)


def pythons_at_hand() -> Iterator[Path]:
    """QGIS's own first. Inside QGIS, `sys.executable` may be QGIS itself."""
    prefix, beside = Path(sys.prefix), Path(sys.executable).parent
    own = prefix / "python.exe", prefix / "bin/python3", beside / "bin/python3", beside / "python3"
    others = (Path(found) for name in ("python3", "python") if (found := shutil.which(name)))
    return (each for each in (*own, *others) if each.is_file())
