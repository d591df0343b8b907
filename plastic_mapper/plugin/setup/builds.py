"""Which build of torch suits a machine, and how uv is asked for it."""

from __future__ import annotations

import platform
import shutil
import sys
from collections.abc import Mapping
from enum import Enum

from plastic_mapper.plugin.i18n import tr

# An administrator who has set one of these has chosen where packages come from.
_OWN_SOURCES = ("UV_DEFAULT_INDEX", "UV_INDEX", "UV_INDEX_URL", "UV_FIND_LINKS")


class Build(Enum):
    CPU = "cpu"
    CUDA = "cuda"
    APPLE = "apple"

    @property
    def label(self) -> str:
        return {
            Build.CPU: tr("For the CPU: about 350 MB"),
            Build.CUDA: tr("For the NVIDIA card: about 3 GB"),
            Build.APPLE: tr("For Apple's GPU: about 200 MB"),
        }[self]


def builds_on_offer() -> list[Build]:
    """The best first. None on a Mac with an Intel processor, for which torch is no longer made."""
    if sys.platform == "darwin":
        # An Intel QGIS under Rosetta calls the machine x86_64, but the kernel's name tells.
        return [Build.APPLE] if "ARM64" in platform.version().upper() else []
    return [Build.CUDA, Build.CPU] if shutil.which("nvidia-smi") else [Build.CPU]


def python_request(build: Build) -> str:
    return "cpython-3.12-macos-aarch64" if build is Build.APPLE else ">=3.11,<3.14"


def torch_options(build: Build, environment: Mapping[str, str]) -> list[str]:
    """The usual index has the CUDA build for Linux alone, and the small one for all others."""
    if any(key in environment for key in _OWN_SOURCES):
        return []
    if build is Build.CUDA:
        return ["--torch-backend=auto"]
    return ["--torch-backend=cpu"] if sys.platform == "linux" else []
