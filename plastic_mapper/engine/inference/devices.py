"""Choosing the processor that runs the network, and keeping it busy."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from threading import get_ident

import torch

from plastic_mapper.engine.errors import InputError
from plastic_mapper.terms import DEVICES

# Each holds a sheet's activations, so more would not fit in 1 GB.
_MAX_WORKERS = 4
# So wide a network fills the memory with one sheet, and keeps all cores busy with it.
_WIDE = 32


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


def fast_precision(device: torch.device, *, enabled: bool = True) -> torch.autocast:
    """Within it the network runs in 16 bits, if this processor is faster so."""
    if device.type != "cpu":
        return torch.autocast(device.type, torch.float16, enabled=enabled)
    # Other processors emulate bf16, many times slower than float32.
    is_native = torch.cpu._is_avx512_bf16_supported()
    return torch.autocast("cpu", torch.bfloat16, enabled=enabled and is_native)


def device_name(device: torch.device) -> str:
    if device.type == "cuda":
        return f"{torch.cuda.get_device_name(device)} (CUDA)"
    return "Apple GPU (MPS)" if device.type == "mps" else "CPU"


def worker_count(device: torch.device, width: int) -> int:
    """For a network whose first level is so wide."""
    # torch cannot drive Apple's GPU from several threads.
    if device.type == "mps" or (device.type == "cpu" and width >= _WIDE):
        return 1
    return min(torch.get_num_threads(), _MAX_WORKERS)


@contextmanager
def tile_workers(workers: int) -> Iterator[ThreadPoolExecutor]:
    """Threads that share the cores: whole tiles side by side beat one tile split up."""
    cores = torch.get_num_threads()
    pool = ThreadPoolExecutor(
        workers, initializer=torch.set_num_threads, initargs=(-(-cores // workers),)
    )
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(cores)


def own_stream(device: torch.device) -> AbstractContextManager[object]:
    """With a CUDA stream for each thread, one tile travels while another is computed."""
    return (
        torch.cuda.stream(_stream(device, get_ident())) if device.type == "cuda" else nullcontext()
    )


@cache
def _stream(device: torch.device, thread: int) -> torch.cuda.Stream:
    return torch.cuda.Stream(device)
