"""The `doctor` command."""

import os
import platform
import shutil
from importlib import import_module

from plastic_mapper.engine.reporting import SILENT, Reporter, Result
from plastic_mapper.paths import version

_LIBRARIES = ("torch", "numpy", "scipy", "rasterio", "shapely", "pyproj", "pyogrio", "sklearn")
_NO_GPU = "no GPU was found"


def doctor(*, reporter: Reporter = SILENT) -> Result:
    """Loads every library and the model, and says which device would be used, and why."""
    versions = {name: str(import_module(name).__version__) for name in _LIBRARIES}

    from plastic_mapper.engine.inference.devices import choose_device, device_name
    from plastic_mapper.engine.networks.card import SHIPPED_MODEL
    from plastic_mapper.engine.networks.model import Model

    Model.load(SHIPPED_MODEL)
    device, has_cuda = choose_device(), bool(import_module("torch").version.cuda)
    why = "it is the fastest present" if device.type != "cpu" else why_the_cpu(has_cuda)
    return {
        "version": version(),
        "device": device_name(device),
        "why": why,
        "unused_gpu": device.type == "cpu" and why != _NO_GPU,
        "system": platform.platform(),
        "python": platform.python_version(),
        **versions,
        "gdal": import_module("rasterio").__gdal_version__,
        "model": str(SHIPPED_MODEL),
    }


def why_the_cpu(has_cuda: bool) -> str:
    """NVIDIA's driver brings its tool along, on every system."""
    if not shutil.which("nvidia-smi"):
        return _NO_GPU
    if not has_cuda:
        return "there is an NVIDIA card, but this is the small CPU build of torch"
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):
        return "CUDA_VISIBLE_DEVICES hides the NVIDIA card"
    return "the NVIDIA driver is too old for this torch, or is not running"
