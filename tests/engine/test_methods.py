"""The papers' methods, held to independent references."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.svm import SVC
from torch.nn import functional

from plastic_mapper.engine.learning import baselines
from plastic_mapper.engine.learning.fitting import focal_dice_loss
from plastic_mapper.engine.learning.methods import new_card
from plastic_mapper.engine.learning.metrics import confusion_of, plastic_scores, scores_of
from plastic_mapper.engine.networks import preprocessing
from plastic_mapper.engine.networks.classifier import Classifier
from plastic_mapper.terms import NETWORKS, PREPROCESSINGS

SPECTRA = 0.2 + torch.rand(1, 6, 7, 20, generator=torch.Generator().manual_seed(0))


def classifier(network, bands=20, polymers=0, widths=None):
    card = new_card(network, "none", np.linspace(1000, 1650, bands), widths)
    card.classes.extend("ABCDE"[:polymers])
    return Classifier(card).eval()


@given(st.integers(0, 1000), st.integers(2, 5))
def test_the_scores_are_scikit_learns(seed, classes):
    truth, noise = np.random.default_rng(seed).integers([[-1], [0]], classes, (2, 300))
    given = np.where(np.arange(300) % 3, truth.clip(0), noise)
    confusion = confusion_of(torch.tensor(truth), torch.tensor(given), classes)
    truth, given = truth[truth >= 0], given[truth >= 0]
    for ours, pair in (
        (scores_of(confusion, slice(1, 2)), (truth == 1, given == 1)),
        (plastic_scores(confusion), (truth > 0, given > 0)),
    ):
        names = "accuracy", "precision", "recall", "f1", "f1", "jaccard", "cohen_kappa"
        expected = [getattr(metrics, f"{name}_score")(*pair) for name in names]
        assert list(ours.values()) == pytest.approx(expected)


def test_samnet_is_the_spectral_angle():
    narrow, wide = classifier("samnet", polymers=2), classifier("samnet3x3", polymers=2)
    references = 0.2 + torch.rand(3, 20)
    narrow.body.references[:] = wide.body.references[:] = references
    x, r = SPECTRA[0].double().numpy(), references.double().numpy()
    cosines = x @ r.T / np.linalg.norm(x, axis=-1, keepdims=True) / np.linalg.norm(r, axis=-1)
    np.testing.assert_allclose(-narrow.scores(SPECTRA)[0] / 300, np.arccos(cosines), atol=1e-5)
    around = np.arccos(cosines[1:4, 2:5].mean(axis=(0, 1)))
    np.testing.assert_allclose(-wide.scores(SPECTRA)[0, 2, 3] / 300, around, atol=1e-5)


@pytest.mark.parametrize("classes", [2, 4])
def test_the_stored_baselines_answer_as_scikit_learn_does(classes):
    torch.manual_seed(0)
    truth = torch.arange(400) % classes
    features = torch.randn(400, 20) + 0.3 * truth[:, None]
    lda = classifier("lda", polymers=classes - 1)
    baselines.fit_lda(lda.body[0], features, truth, torch.ones(classes))
    expected = (
        LinearDiscriminantAnalysis().fit(features, truth).predict_proba(SPECTRA.flatten(0, 2))
    )
    np.testing.assert_allclose(
        lda.scores(SPECTRA).softmax(-1).flatten(0, 2).detach(), expected, atol=1e-4
    )
    scores = baselines.fit_svm(features, truth, classes)(SPECTRA.movedim(-1, 1))[0, 1].flatten()
    machine = SVC(C=10, gamma=1 / 20).fit(features, truth == 1)
    np.testing.assert_allclose(
        scores.detach() / 1.5, machine.decision_function(SPECTRA.flatten(0, 2)), atol=5e-3
    )


@pytest.mark.parametrize(
    ("network", "count"), [("plasticnet", 459_765), ("plasticnet-xl", 798_453)]
)
def test_the_weight_counts_follow_from_the_papers(network, count):
    assert sum(each.numel() for each in classifier(network, 224, 4).parameters()) == count


def test_each_step_of_the_ablation_adds_its_part():
    for name in NETWORKS[:4]:
        keys = " ".join(classifier(name, widths=(8, 16)).state_dict())
        assert (".shortcut." in keys, ".gate." in keys) == ("resunet" in name, "attention" in name)


def test_the_hyper_hue_example():
    colour = torch.tensor([0.6, 0.3, 0.1])
    assert preprocessing.hue_vector(colour).tolist() == pytest.approx([0.9177, 0.3974], abs=1e-4)
    angle = np.arctan2(0.3974, 0.9177)
    assert preprocessing.hyper_hsv(colour).tolist() == pytest.approx([angle, 0.5, 1 / 3], abs=1e-4)
    angles = preprocessing.hyper_hue(SPECTRA)
    rebuilt = functional.pad(angles.sin().cumprod(-1), (1, 0), value=1)
    rebuilt *= functional.pad(angles.cos(), (0, 1), value=1)
    torch.testing.assert_close(rebuilt, preprocessing.hue_vector(SPECTRA), atol=1e-4, rtol=0)


@pytest.mark.parametrize("name", PREPROCESSINGS[1:])
def test_brightness_drops_out_just_where_the_papers_say(name):
    def seen(ratios, exposure):
        gain, offset = preprocessing.input_scale(name, np.full(20, exposure), np.zeros(20))
        return preprocessing.METHODS[name](ratios * torch.tensor(gain) + torch.tensor(offset))

    usual = seen(SPECTRA, 1.0)
    in_a_pixel, in_a_flight = (
        torch.allclose(usual, other, atol=1e-4)
        for other in (seen(2.6 * SPECTRA, 1.0), seen(SPECTRA, 2.6))
    )
    assert in_a_pixel == (name in ("log-derivative", "spectral-norm", "hyper-hue"))
    assert in_a_flight == (in_a_pixel or name == "level")
    assert in_a_flight != (name in preprocessing.IN_THE_CUBES_UNITS)
    assert seen(0 * SPECTRA, 1.0).isfinite().all()


def test_the_loss_by_hand_and_without_the_unassigned():
    scores = torch.tensor([[0.8, 0.2], [0.4, 0.6], [0.01, 0.99]]).log()
    focal = (0.5 * 0.2**2 * -np.log(0.8) + 5 * 0.4**2 * -np.log(0.6)) / 2
    dice = ((1.6 + 1) / (2.2 + 1) + (1.2 + 1) / (1.8 + 1)) / 2
    loss = focal_dice_loss(scores, torch.tensor([0, 1, -100]), torch.tensor([0.5, 5]))
    assert loss.item() == pytest.approx((focal + 1 - dice) / 2)
