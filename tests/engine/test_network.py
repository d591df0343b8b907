import json

import numpy as np
import pytest
import torch
from painting import painted, read_layer
from safetensors.torch import load_file, save_file
from torch.nn import functional

from plastic_mapper import engine
from plastic_mapper.engine.errors import InputError, ModelError
from plastic_mapper.engine.inference.devices import choose_device
from plastic_mapper.engine.networks.card import PAPER_WAVELENGTHS, SHIPPED_MODEL, read_card
from plastic_mapper.engine.networks.model import Model
from plastic_mapper.engine.networks.stemmed import StemmedUNet
from plastic_mapper.engine.networks.unet import UNet
from plastic_mapper.engine.training import recipe


def test_the_papers_widths_give_8_2_million_weights():
    weights = sum(each.numel() for each in UNet(60, 2).parameters())
    assert round(weights / 1e6, 1) == 8.2


@pytest.mark.parametrize("stem", [(), (8,)])
@pytest.mark.parametrize("widths", [(8,), (8, 8), (8, 8, 8), (8, 8, 8, 8)])
def test_reach_is_exactly_how_far_an_input_can_act(widths, stem):
    torch.manual_seed(0)
    network = StemmedUNet(4, 1, widths, stem).double().eval()
    farthest = 0
    for row in range(64, 64 + network.stride):
        spectra = torch.rand(6, 136, 8, 4, dtype=torch.float64, requires_grad=True)
        network(spectra)[:, row].sum().backward()
        acting = spectra.grad.abs().sum(dim=(0, 2, 3)).nonzero()
        farthest = max(farthest, int((acting - row).abs().max()))
    assert farthest == network.reach


@pytest.mark.parametrize(("levels", "stem"), [(1, ()), (3, (8,)), (4, ())])
@pytest.mark.parametrize("margin", [1, 8, 13, 24, 45, 56])
def test_leaving_out_a_margin_changes_nothing_within_it(margin, levels, stem):
    torch.manual_seed(0)
    network = StemmedUNet(4, 2, [8] * levels, stem).double().eval()
    spectra = torch.rand(1, 134, 128, 4, dtype=torch.float64)
    within = network(spectra)[:, margin:-margin, margin:-margin]
    torch.testing.assert_close(network(spectra, margin), within, atol=1e-13, rtol=0)


def test_the_screen_equals_its_plain_layers():
    screen = Model.load(SHIPPED_MODEL).screen
    ratios = 1 + 0.2 * torch.randn(2, 72, 24, 60, generator=torch.Generator().manual_seed(0))
    single = ((ratios - 1) @ screen.projection(torch.full([60], 1 / 60)).T).permute(0, 3, 1, 2)
    small = functional.avg_pool2d(single, 2)
    scales = single, small, functional.avg_pool2d(small, 3, stride=1, padding=1)
    clues = [
        functional.max_pool2d(layers(means / (means[:, :1] + 1)), side)
        for layers, means, side in zip(screen.scales, scales, (4, 2, 2), strict=True)
    ]
    plain = screen.cells(torch.cat(clues, dim=1))[:, 0]
    torch.testing.assert_close(screen(ratios), plain, atol=1e-4, rtol=1e-4)


def test_fusing_changes_no_output():
    network = Model.load(SHIPPED_MODEL).network
    spectra = 1 + 0.1 * torch.randn(1, 13, 7, 60, generator=torch.Generator().manual_seed(0))
    before = network(spectra)
    network.fuse()
    torch.testing.assert_close(network(spectra), before, atol=1e-3, rtol=1e-3)


def test_the_shipped_model_is_small_and_carries_its_card():
    card = read_card(SHIPPED_MODEL)
    assert SHIPPED_MODEL.stat().st_size < 5_000_000
    assert card.wavelengths == list(PAPER_WAVELENGTHS)
    assert len(card.wavelengths) == 60
    assert (card.scores["data"], card.scores["specimens_unseen"]) == ("simulated", True)
    written = SHIPPED_MODEL.with_name("README.md").read_text(encoding="utf-8")
    dice = [f"{value:.3f}" for key, value in card.scores.items() if key.endswith(".dice")]
    assert all(figure in written for figure in dice)


def damage(kind, path):
    weights, metadata = load_file(SHIPPED_MODEL), read_card(SHIPPED_MODEL).to_metadata()
    if kind == "cut":
        path.write_bytes(SHIPPED_MODEL.read_bytes()[:-500])
    elif kind == "pickle":
        torch.save(weights, path)
    elif kind == "foreign":
        save_file({"weight": torch.ones(3)}, path, {"format": "pt"})
    elif kind == "other widths":
        save_file(weights, path, metadata | {"widths": json.dumps([4, 4])})
    elif kind == "not a number":
        save_file(
            weights | {"network.head.bias": weights["network.head.bias"] * np.nan}, path, metadata
        )


@pytest.mark.parametrize("kind", ["cut", "pickle", "foreign", "other widths", "not a number"])
def test_a_damaged_or_foreign_model_is_refused(kind, tmp_path):
    damage(kind, tmp_path / "bad.safetensors")
    with pytest.raises(ModelError, match=r"bad\.safetensors: this is not a Plastic Mapper model"):
        Model.load(tmp_path / "bad.safetensors")


@pytest.mark.parametrize(
    ("cuda", "mps", "expected"), [(True, True, "cuda"), (False, True, "mps"), (False, False, "cpu")]
)
def test_the_best_device_present_is_chosen(cuda, mps, expected, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    assert choose_device().type == expected


def test_an_absent_gpu_is_not_silently_replaced(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(InputError, match="no such GPU"):
        choose_device("cuda")


@pytest.mark.gpu
@pytest.mark.skipif(choose_device().type == "cpu", reason="this machine has no GPU")
def test_the_gpu_agrees_with_the_cpu(beach, mapped):
    (on_gpu, gpu), (on_cpu, cpu) = mapped(beach), mapped(beach, device="cpu")
    assert gpu["device"] != "CPU"
    assert list(read_layer(on_gpu)["polymer"]) == list(read_layer(on_cpu)["polymer"])
    assert gpu["plastic_m2"] == pytest.approx(cpu["plastic_m2"], rel=0.005)


def test_training_gives_a_model_that_finds_plastic(tmp_path, mapped, monkeypatch):
    monkeypatch.setattr(recipe, "_MIN_SCREEN_STEPS", 200)
    model = tmp_path / "own.safetensors"
    engine.train(model, steps=250, widths=(8, 8), stem=(24, 8), device="cpu")
    assert (read_card(model).widths, read_card(model).screen) == ([8, 8], 8)
    scene = painted([("PP", np.s_[10:20, 10:20]), ("wood", np.s_[40:50, 10:20])])
    (outline,) = read_layer(mapped(scene, model=model)[0])["outline"]
    assert outline.contains(scene.box(13, 13, 17, 17))
