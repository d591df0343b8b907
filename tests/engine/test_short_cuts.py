import numpy as np
import pytest
import shapely
import torch
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from painting import painted, read_layer
from surveying import PATCHES, Warnings

from plastic_mapper.engine.evaluation.trials import CONDITIONS, Trials
from plastic_mapper.engine.inference import patches, prediction
from plastic_mapper.engine.inference.tiling import Box
from plastic_mapper.engine.networks.stemmed import StemmedUNet

cells = arrays(bool, st.tuples(st.integers(1, 40), st.integers(1, 40)), fill=st.just(False))


@given(cells, st.sampled_from([48, 64, 128, 280]), st.sampled_from([6, 8]))
def test_each_doubtful_cell_is_in_a_patch_with_a_place_of_its_own(doubtful, side, margin):
    scene = Box(0, 0, *(4 * length for length in doubtful.shape))
    pieces = patches.cut_up(patches.boxes_around(doubtful, 4, margin), side - 2 * margin, 4)
    covered = np.zeros(scene.shape, int)
    for sheet in patches.pack(pieces, margin, side, 4):
        taken = np.zeros(sheet.box.shape, int)
        for patch, place in sheet.places:
            covered[patch.within(scene)] += 1
            taken[place.within(sheet.box)] += 1
            assert taken[place.within(sheet.box)].shape == tuple(np.add(patch.shape, 2 * margin))
            assert patch.top % 4 == patch.left % 4 == 0
            assert (place.top + margin) % 4 == (place.left + margin) % 4 == 0
        assert taken.size <= (side + 16) ** 2 * 1.2
        assert taken.max() == 1
    assert covered[::4, ::4][doubtful].all()


@pytest.mark.parametrize("condition", ["reflectance", "darker", "2px", "dump"])
def test_the_short_cuts_lose_no_clear_item_and_hardly_move_the_area(condition, mapped, tmp_path):
    trials, areas, clear = Trials.of_unseen(None), np.zeros(2), 0
    for scene in range(6):
        trials.fly(cube := tmp_path / f"{scene}.tif", CONDITIONS[condition], (11, scene))
        exact, fast = (read_layer(mapped(cube, exact=each)[0]) for each in (True, False))
        is_clear = exact["confidence"] >= 0.9
        found = shapely.intersects(exact["outline"][is_clear, None], fast["outline"])
        assert found.any(axis=1).all()
        areas += exact["area_m2"].sum(), fast["area_m2"].sum()
        clear += is_clear.sum()
    assert clear
    assert areas[1] == pytest.approx(areas[0], rel=0.005)


def test_the_screen_spares_the_network_most_of_a_beach(mapped, monkeypatch):
    forward, seen = StemmedUNet.forward, []

    def counting(network, ratios, margin):
        seen.append(ratios[..., 0].numel())
        return forward(network, ratios, margin)

    monkeypatch.setattr(StemmedUNet, "forward", counting)
    sparse = painted(PATCHES, shape=(300, 400))
    assert mapped(sparse)[1]["items"] == 4
    screened = sum(seen)
    seen.clear()
    mapped(sparse, threshold=0.1)
    assert screened < sparse.values[0].size / 5 < sum(seen) / 5


@pytest.mark.parametrize(("room", "warnings"), [(200**2, 0), (0, 1)])
def test_a_full_gpu_means_smaller_sheets_then_the_cpu(room, warnings, beach, mapped, monkeypatch):
    """The CPU stands in for a GPU with room for so many pixels."""

    class SmallGpu:
        def __init__(self, model, preparation, device):
            self.device = device
            self.real = runner(model, preparation, torch.device("cpu"))

        def run(self, values, missing, *how):
            if self.device.type != "cpu" and missing.numel() > room:
                raise torch.OutOfMemoryError
            return self.real.run(values, missing, *how)

    runner, (_, expected), reporter = prediction.Runner, mapped(beach, exact=True), Warnings()
    monkeypatch.setattr(prediction, "Runner", SmallGpu)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    _, totals = mapped(beach, exact=True, device="mps", reporter=reporter)
    assert (totals["items"], totals["plastic_m2"]) == (expected["items"], expected["plastic_m2"])
    assert sum("ran out of memory" in each for each in reporter.heard) == warnings
