import shutil

import numpy as np
import pytest
import shapely
import torch
from surveying import Warnings

from plastic_mapper import engine
from plastic_mapper.engine.evaluation.scores import Items, Tally
from plastic_mapper.engine.networks.card import SHIPPED_MODEL, read_card
from plastic_mapper.engine.training import band_table, layouts, measured
from plastic_mapper.engine.training.scenes import Simulator


def items(*boxes):
    pixels = np.zeros((20, 50), bool)
    for _, left, right in boxes:
        pixels[:10, left:right] = True
    outlines = np.array([shapely.box(left, 0, right, 10) for _, left, right in boxes])
    return Items(outlines, np.array([polymer for polymer, *_ in boxes]), pixels)


def test_scores_of_a_case_worked_out_on_paper():
    truth = items(("PE", 0, 10), ("PP", 12, 22), ("PS", 24, 29))
    found = items(("PE", 0, 10), ("unknown", 12, 17), ("PE", 40, 45))
    tally = Tally()
    tally.add(
        truth,
        found,
        np.array([0.99, 0.6, 0.6]),
        np.array([False, True, True]),
        np.ones((20, 50), bool),
    )
    # 150 pixels hit, 50 false and 100 missed, of 1000; chance agreement is 0.65.
    assert tally.scores() == pytest.approx(
        {
            "dice": 300 / 450,
            "iou": 150 / 300,
            "kappa": (0.85 - 0.65) / 0.35,
            "item_recall": 2 / 3,
            "item_precision": 2 / 3,
            "false_items_per_mpx": 1e6 / 750,
            "area_bias": -0.2,
            "polymer_right": 0.5,
            "calibration_error": (0.01 + 0.2) / 3,
            "flagged": 2 / 3,
            "unflagged_precision": 1,
        },
        abs=1e-3,
    )


def test_evaluate_says_that_it_is_simulated_and_when_it_flatters():
    warnings = Warnings()
    result = engine.evaluate(scenes=1, reporter=warnings)
    assert (result["data"], result["specimens_unseen"]) == ("simulated", False)
    assert "flatter" in warnings.heard[0]
    assert result["reflectance.dice"] > 0.9
    assert result["dump.dice"] > 0.9
    assert result["PE.as_PE"] > result["PE.as_PP"]


def test_scores_can_be_recorded_in_a_card(tmp_path):
    model = shutil.copy(SHIPPED_MODEL, tmp_path / "own.safetensors")
    result = engine.evaluate(model=model, scenes=1, seed=3, record_in=model)
    assert read_card(model).scores == {"weights": "these", **result}


def test_a_seed_fixes_the_training_scenes():
    def batch(seed):
        torch.manual_seed(seed)
        return Simulator(band_table.specimens(), band_table.optics()).batch(layouts.pictures(9, 24))

    assert batch(1).ratios.isfinite().all()
    assert batch(1).ratios.equal(batch(1).ratios)
    assert not batch(1).ratios.equal(batch(2).ratios)


def test_no_specimen_is_on_both_sides_of_the_split(shared):
    kept, held_out = measured.read_split(shared / "spectra")
    assert not {each.name for each in kept} & {each.name for each in held_out}
    for side in kept, held_out:
        assert {"PE", "PP", "PET", "PS", "PVC"} <= {each.polymer for each in side}
