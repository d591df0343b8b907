import csv
import json
from dataclasses import replace

import numpy as np
import pyogrio.raw
import pytest
import rasterio
import shapely
import torch
from matplotlib.image import imsave
from painting import UTM, painted, read_layer, write_layer
from rasterio.windows import Window
from safetensors.torch import load_file
from surveying import Rows, edit

from benchmarks import improving
from plastic_mapper import engine
from plastic_mapper.engine.cubes.opening import open_cube
from plastic_mapper.engine.learning import finetuning
from plastic_mapper.engine.learning.flights import cut_into_patches, flights_from
from plastic_mapper.engine.learning.labels import OTHER_PLASTIC, UNASSIGNED, open_labels
from plastic_mapper.engine.learning.methods import model_of_bands
from plastic_mapper.engine.learning.recipes import RECIPES, split
from plastic_mapper.engine.networks.card import PAPER_WAVELENGTHS, read_card
from plastic_mapper.terms import NETWORKS, PREPROCESSINGS

SIDE = 96
SMALL = {"patch": 16, "epochs": 6, "device": "cpu"}


def flight(folder, seed):
    """A scene of PE, PET and wood; its cube and labels; and each pixel's label."""
    generator, truth, patches = np.random.default_rng(seed), np.zeros((SIDE, SIDE), "uint8"), []
    for top, left in np.mgrid[:SIDE:16, :SIDE:16].reshape(2, -1).T + generator.integers(
        1, 8, (36, 2)
    ):
        material, code = [("PE", 1), ("PET", 3), ("wood", 0)][len(patches) % 3 if seed else top % 3]
        patches.append((material, np.s_[top : top + 7, left : left + 7]))
        truth[patches[-1][1]] = code
    scene, name = painted(patches, truth.shape), folder / f"flight{seed}"
    mask = scene.but(values=truth[None]).geotiff(name.with_suffix(".mask.tif"), tagged=False)
    return scene, (scene.geotiff(name.with_suffix(".tif")), mask), truth


@pytest.fixture(scope="module")
def flights(tmp_path_factory):
    return [flight(tmp_path_factory.mktemp("flight"), seed) for seed in range(3)]


def dice_on(survey, scene, truth):
    items = read_layer(survey)
    found = rasterio.features.geometry_mask(
        items["outline"], truth.shape, scene.transform, invert=True
    )
    return 2 * (found & (truth > 0)).sum() / (found.sum() + (truth > 0).sum())


@pytest.mark.parametrize(
    ("network", "preprocessing"),
    [(name, "none") for name in NETWORKS]
    + [("lda", name) for name in PREPROCESSINGS if name != "none"],
)
def test_each_method_learns_a_small_scene_and_maps_another(
    network, preprocessing, flights, mapped, tmp_path
):
    widths = (8, 16) if network.endswith("unet") else None
    model, (scene, _, truth) = tmp_path / "own.safetensors", flights[1]
    options = {
        "network": network,
        "preprocessing": preprocessing,
        "widths": widths,
        "patch": 32,
        "epochs": 8,
    }
    engine.train(model, flights=[flights[0][1]], polymers=True, **options)
    survey, totals = mapped(scene, model=model, tile_size=48)
    assert dice_on(survey, scene, truth) > 0.8  # calling everything plastic gives 0.23
    assert (totals["items_PE"], totals["items_PET"]) == (12, 12)


def test_a_binary_model_on_other_bands_refuses_other_units(flights, mapped, tmp_path):
    model, (scene, _, truth) = tmp_path / "own.safetensors", flights[1]
    engine.train(
        model,
        flights=[flights[0][1]],
        network="svm",
        preprocessing="none",
        bands="1000-1300",
        patch=16,
    )
    assert read_card(model).wavelengths == list(range(1000, 1301, 10))
    survey, totals = mapped(scene.bands(np.s_[5:45]), model=model)
    assert dice_on(survey, scene, truth) > 0.95 and totals["items_unknown"] == 24
    with pytest.raises(engine.InputError, match="model was trained on"):
        mapped(scene.but(values=10_000 * scene.values), model=model)


def test_every_form_of_labels_says_the_same(flights, tmp_path):
    scene, (cube, mask), truth = flights[0]

    def read(source, has_polymers=False):
        with open_labels(source, open_cube(cube), has_polymers=has_polymers) as labels:
            return labels(Window(0, 0, SIDE, SIDE))

    shapes = list(rasterio.features.shapes(truth, truth > 0, transform=scene.transform))
    outlines = [shapely.geometry.shape(shape) for shape, _ in shapes]
    names = np.array([{1: " hdpe", 3: "PET"}[code] for _, code in shapes], object)
    pyogrio.raw.write(
        tmp_path / "named.gpkg",
        shapely.to_wkb(outlines),
        [names],
        ["Polymer"],
        geometry_type="Polygon",
        crs=UTM,
    )
    np.testing.assert_array_equal(read(tmp_path / "named.gpkg"), truth)
    np.testing.assert_array_equal(read(mask, has_polymers=True), truth)
    expected = np.where(truth > 0, OTHER_PLASTIC, 0)
    for source in mask, write_layer(tmp_path / "plain.geojson", outlines):
        np.testing.assert_array_equal(read(source), expected)

    picture = np.where(truth[..., None] > 0, (255, 0, 0), (0, 255, 0)).astype("uint8")
    picture[:, 64:], expected[:, 64:] = 0, UNASSIGNED
    imsave(tmp_path / "paper.png", picture)
    cropped = (
        scene.but(values=truth[None]).columns(0, 64).geotiff(tmp_path / "part.tif", tagged=False)
    )
    for source in tmp_path / "paper.png", cropped:
        np.testing.assert_array_equal(read(source), expected)

    imsave(tmp_path / "small.png", picture[:50])
    names[0] = "tyre"
    pyogrio.raw.write(
        tmp_path / "odd.gpkg",
        shapely.to_wkb(outlines),
        [names],
        ["class"],
        geometry_type="Polygon",
        crs=UTM,
    )
    for name, cause in ("small.png", "96 x 50 pixels"), ("odd.gpkg", '"tyre" is neither'):
        with pytest.raises(engine.InputError, match=f"{name}: .*{cause}"):
            read(tmp_path / name)


def test_of_a_survey_only_what_was_reviewed_is_a_label(survey, tmp_path):
    edit(survey, "UPDATE items SET status = 'confirmed' WHERE polymer = 'PE'")
    edit(survey, "UPDATE items SET status = 'rejected' WHERE polymer = 'PP'")
    engine.shift(survey, 1.5, -2)
    flights = flights_from([], [survey], None)
    patches = cut_into_patches(
        flights, model_of_bands(PAPER_WAVELENGTHS), 96, tmp_path, has_polymers=True
    )
    expected = np.full((96, 96), UNASSIGNED)
    expected[5:10, 5:10], expected[20:26, 30:50] = 1, 0
    assert (patches[0].read()[1] != expected).sum() <= 8


def test_the_splits_and_the_papers_rule_for_patches(flights, tmp_path):
    picture = np.where(flights[0][2][..., None] > 0, (255, 0, 0), (0, 255, 0)).astype("uint8")
    picture[:11] = 0
    imsave(tmp_path / "labels.png", picture)
    labelled = flights_from([(flights[0][1][0], tmp_path / "labels.png"), flights[1][1]], [], None)
    patches = cut_into_patches(
        labelled, model_of_bands(PAPER_WAVELENGTHS), 20, tmp_path, has_polymers=False
    )
    assert (len(patches), len(RECIPES["paper"].usable(patches))) == (50, 12 + 16)
    training, validation = split(patches, 1, by_place=False)
    shares = [
        np.mean([each.counts[1:].sum() / each.counts.sum() for each in part])
        for part in (training, validation)
    ]
    assert len(validation) == 10 and shares[1] == pytest.approx(shares[0], rel=0.15)
    places = [
        {(each.flight, each.top // 40, each.left // 40) for each in part}
        for part in split(patches, 1, by_place=True)
    ]
    assert all(places) and not places[0] & places[1]


class Interrupting(engine.Reporter):
    def __init__(self, after):
        self.after = after

    def progress(self, done, total):
        if done > self.after * total:
            raise KeyboardInterrupt


def test_an_interrupted_training_goes_on_to_the_same_model(flights, tmp_path):
    options = {
        "flights": [flights[0][1]],
        "network": "resunet",
        "widths": (8, 8),
        **SMALL,
        "epochs": 3,
    }
    whole, broken = tmp_path / "whole.safetensors", tmp_path / "broken.safetensors"
    engine.train(whole, **options)
    with pytest.raises(KeyboardInterrupt):
        engine.train(broken, reporter=Interrupting(0.8), **options)
    assert [file.name for file in tmp_path.glob("*broken*")] == ["broken.checkpoint"]
    reporter, steps = Rows(), []
    reporter.progress = lambda done, total: steps.append(done)
    engine.train(broken, reporter=reporter, **options)
    assert steps == list(range(41, 61)) and len(reporter.tables["epoch"]) == 3
    torch.testing.assert_close(load_file(broken), load_file(whole))
    assert sorted(file.name for file in tmp_path.glob("*broken*")) == [
        "broken.safetensors",
        "broken_curves.png",
    ]


def test_crossval_writes_the_tables_and_resumes(flights, tmp_path):
    out = tmp_path / "cv"
    options = {
        "flights": [each[1] for each in flights],
        "networks": "lda,mlpnet",
        **SMALL,
        "epochs": 2,
    }
    with pytest.raises(KeyboardInterrupt):
        engine.crossval(out, polymers=True, reporter=Interrupting(0.5), **options)
    done = {file: file.stat().st_mtime_ns for file in out.glob("*/*.json")}
    assert engine.crossval(out, polymers=True, **options)["methods"] == 2
    assert len(done) == 4 and all(file.stat().st_mtime_ns == time for file, time in done.items())
    with (out / "by_flight.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 2 * 3 * 4 and {row["class"] for row in rows} == {
        "ground",
        "PE",
        "PET",
        "plastic",
    }
    with (out / "by_method.csv").open(encoding="utf-8-sig") as file:
        lda = next(csv.DictReader(file))
    assert (float(lda["weights"]), float(lda["gflops"])) == pytest.approx(
        (183, 2 * 180 * 128**2 / 1e9), rel=0.01
    )
    fold = out / "mlpnet_log-ratio" / "2_flight1.json"
    assert np.sum(json.loads(fold.read_text())["confusion"], axis=1).tolist() == [
        96**2 - 24 * 49,
        588,
        588,
    ]
    assert read_card(fold.with_suffix(".safetensors")).training["flights"] == ["flight0", "flight2"]
    assert {"curves.png", "confusion.png", "2_flight1_errors_1.png"} < {
        file.name for file in fold.parent.iterdir()
    }
    with pytest.raises(engine.InputError, match="other settings"):
        engine.crossval(out, **options)


def test_reviewing_50_items_rids_a_site_of_its_confuser(tmp_path, mapped, monkeypatch):
    monkeypatch.setattr(finetuning, "RECIPE", replace(finetuning.RECIPE, epochs=4))
    small, model = {"size": (300, 330), "items": 60}, tmp_path / "new.safetensors"
    truth = improving.fly(tmp_path / "first.tif", 1, 200, **small)
    survey, _ = mapped(tmp_path / "first.tif")
    with pytest.raises(engine.InputError, match="none of its pixels has a label"):
        engine.improve([survey], model)
    improving.review(survey, truth)
    result = engine.improve([survey], model, device="cpu")
    assert result["recommended"] and result["new_false"] < result["old_false"]

    truth = improving.fly(tmp_path / "second.tif", 2, 130, **small)
    (_, old, old_recall), (_, new, new_recall) = (
        improving.judged(mapped(tmp_path / "second.tif", model=each)[0], truth)
        for each in (None, model)
    )
    assert (~new).sum() <= 0.2 * (~old).sum() > 2
    assert new_recall >= old_recall - 0.02
    (tmp_path / "first.tif").unlink()
    with pytest.raises(engine.InputError, match="tif is gone"):
        engine.improve([survey], model, overwrite=True)
