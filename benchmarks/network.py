"""Times the networks alone, from a cube's integers in memory to probabilities in memory.

It needs only torch, numpy and safetensors: `python -m benchmarks.network [DEVICE]`.
"""

import sys
import time
from dataclasses import replace

import numpy as np
import torch

from plastic_mapper.engine.inference.devices import choose_device, device_name, tile_workers
from plastic_mapper.engine.inference.prediction import Predictor
from plastic_mapper.engine.inference.runners import Preparation
from plastic_mapper.engine.inference.tiling import Box
from plastic_mapper.engine.networks.card import SHIPPED_MODEL, read_card
from plastic_mapper.engine.networks.model import Model
from plastic_mapper.engine.networks.unet import PAPER_WIDTHS
from plastic_mapper.engine.stored import Stored

BANDS, LEVEL = 60, 3000.0
SECONDS = 3


def papers_model():
    """Untrained, which costs the same to run."""
    card = replace(read_card(SHIPPED_MODEL), widths=list(PAPER_WIDTHS), stem=[], screen=0)
    return Model.untrained(card)


def rate(work, pixels):
    """Millions of pixels a second, after one run to warm up."""
    work()
    started, runs = time.perf_counter(), 0
    while time.perf_counter() - started < SECONDS:
        work()
        runs += 1
    return runs * pixels / 1e6 / (time.perf_counter() - started)


@torch.inference_mode()
def baseline():
    """The paper's U-Net in a plain float32 loop over 128-pixel tiles."""
    network = papers_model().network.eval()
    tile = torch.rand(1, BANDS, 128, 128).permute(0, 2, 3, 1)  # channels first, as is usual
    return rate(lambda: network(tile), 128**2)


def through_the_engine(model, device):
    """On every pixel: without the screen, whose gain depends on the scene."""
    ones = np.ones(BANDS)
    preparation = Preparation(np.eye(BANDS) / LEVEL, 0 * ones, ones, 0 * ones)
    predictor = Predictor(replace(model, screen=None), preparation, device)
    side, tiles = (544, 2) if device.type == "cpu" else (1088, 24)
    stored = np.random.default_rng(0).normal(LEVEL, 20, (BANDS, side, side)).astype("uint16")
    tile = Stored(stored), np.zeros((side, side), bool), Box(0, 0, side, side)
    with tile_workers(predictor.workers) as workers:

        def work():
            for _ in workers.map(lambda _: predictor.predict(*tile), range(tiles)):
                pass

        return rate(work, tiles * side**2)


if __name__ == "__main__":
    chosen = choose_device(*sys.argv[1:])
    print(f"| On {device_name(chosen)} | Mpx/s |\n| --- | --- |")
    for name, each in ("The shipped", Model.load(SHIPPED_MODEL)), ("The paper's", papers_model()):
        print(f"| {name} U-Net on every pixel | {through_the_engine(each, chosen):.3g} |")
