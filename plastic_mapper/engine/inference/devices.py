"""Choosing the processor that runs the network."""

import torch

from plastic_mapper.engine.errors import InputError
from plastic_mapper.terms import DEVICES


def choose_device(wish: str = "auto") -> torch.device:
    """The device asked for; for "auto", CUDA if there is one, else Apple's GPU, else the CPU."""
    present = {
        "cuda": torch.cuda.is_available(),
        "mps": torch.backends.mps.is_available(),
        "cpu": True,
    }
    if wish == "auto":
        return torch.device(next(name for name, found in present.items() if found))
    if not present.get(wish):
        cause = "torch finds no such GPU" if wish in DEVICES else "there is no such device"
        raise InputError(f"--device {wish}", cause, "Use auto, which takes the best one present")
    return torch.device(wish)


def device_name(device: torch.device) -> str:
    if device.type == "cuda":
        return f"{torch.cuda.get_device_name(device)} (CUDA)"
    return "Apple GPU (MPS)" if device.type == "mps" else "CPU"
