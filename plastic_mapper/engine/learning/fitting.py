"""Fitting one of the papers' methods to labelled patches."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from plastic_mapper.engine.arrays import Array
from plastic_mapper.engine.errors import InputError
from plastic_mapper.engine.learning import baselines
from plastic_mapper.engine.learning.batches import batch_of, class_of_label
from plastic_mapper.engine.learning.epochs import Checkpoint, Training
from plastic_mapper.engine.learning.flights import Patch
from plastic_mapper.engine.learning.labels import OTHER_PLASTIC
from plastic_mapper.engine.learning.metrics import confusion_of, plastic_scores
from plastic_mapper.engine.learning.recipes import Recipe, split
from plastic_mapper.engine.networks.card import Card
from plastic_mapper.engine.networks.classifier import Classifier
from plastic_mapper.engine.networks.model import Model
from plastic_mapper.engine.networks.shallow import SamNet
from plastic_mapper.engine.reporting import Reporter, Result
from plastic_mapper.engine.surveys.totals import plain_number

_PIXELS_A_CLASS = 20_000
_PATCHES_A_CLASS = 200
_FOCUS = 2
_FOCAL_SHARE = 0.5
_STEPS_AN_EPOCH = (20, 500)


def focal_dice_loss(scores: Tensor, truth: Tensor, class_weights: Tensor) -> Tensor:
    """The drone paper's. Pixels whose truth is negative do not enter it."""
    scores, truth = scores[truth >= 0], truth[truth >= 0]
    log_chances = scores.log_softmax(dim=-1)
    is_true = functional.one_hot(truth, scores.shape[-1])
    log_right = (log_chances * is_true).sum(dim=-1)
    focal = -(class_weights[truth] * (1 - log_right.exp()) ** _FOCUS * log_right).mean()
    chances = log_chances.exp()
    dice = (2 * (chances * is_true).sum(dim=0) + 1) / ((chances + is_true).sum(dim=0) + 1)
    return _FOCAL_SHARE * focal + (1 - _FOCAL_SHARE) * (1 - dice.mean())


@dataclass(frozen=True)
class Pupil:
    """A classifier with its card, on its device."""

    card: Card
    network: Classifier
    device: torch.device

    @property
    def classes(self) -> int:
        return 1 + (len(self.card.classes) or 1)

    def batch(self, patches: Sequence[Patch], *, vary: bool = False) -> tuple[Tensor, Tensor]:
        spectra, labels = batch_of(patches, self.card.preprocessing, vary=vary)
        truth = torch.from_numpy(class_of_label(self.card.classes))[labels]
        return spectra.to(self.device), truth.to(self.device)

    @torch.no_grad()
    def answers(self, patches: Sequence[Patch], size: int = 8) -> Iterator[tuple[Tensor, Tensor]]:
        """Class scores and the truth, batch by batch."""
        self.network.eval()
        for start in range(0, len(patches), size):
            spectra, truth = self.batch(patches[start : start + size])
            yield self.network.scores(spectra), truth

    def confusion(self, patches: Sequence[Patch]) -> Array:
        pairs = self.answers(patches)
        return np.sum([confusion_of(b, a.argmax(dim=-1), self.classes) for a, b in pairs], axis=0)


def fit(
    card: Card,
    patches: Sequence[Patch],
    recipe: Recipe,
    device: torch.device,
    checkpoint: Checkpoint,
    reporter: Reporter,
) -> Model:
    torch.manual_seed(recipe.seed)
    training, validation = split(
        recipe.usable(patches), recipe.seed, by_place=not recipe.is_the_papers
    )
    pupil = Pupil(card, Classifier(card), torch.device("cpu"))
    network, counts = pupil.network, _class_counts(pupil, training)
    spectra, classes = _sample(pupil, training)
    features = network.features(spectra)
    curve: list[Result] = []
    if isinstance(network.body, SamNet):
        baselines.set_class_means(network.body, features, classes)
    else:
        network.centre, network.spread = features.mean(dim=0), features.std(dim=0).clamp(min=1e-9)
        features = network.features(spectra)
        if card.architecture == "lda":
            baselines.fit_lda(network.body.get_submodule("0"), features, classes, counts)
        elif card.architecture == "svm":
            network.body = machine = baselines.fit_svm(features, classes, pupil.classes)
            card = replace(card, widths=[len(machine.vectors)])
        else:
            on_device = Pupil(card, network.to(device), device)
            curve = _training(on_device, training, validation, counts, recipe).run(
                checkpoint, reporter
            )
    scores = plastic_scores(Pupil(card, network.to(device), device).confusion(validation))
    levels = [each.calibration.level for each in patches]
    card = replace(
        card,
        level=float(np.median(levels)),
        training={
            "flights": sorted({patch.flight for patch in patches}),
            "patches": len(training),
            "recipe": asdict(recipe),
            "curve": curve,
        },
        scores={"data": "validation patches of the training flights"}
        | {name: plain_number(value) for name, value in scores.items()},
    )
    return Model(card, network.cpu().eval(), None)


def _class_counts(pupil: Pupil, patches: Sequence[Patch]) -> Tensor:
    by_label = np.sum([patch.counts for patch in patches], axis=0)
    classes = class_of_label(pupil.card.classes)[: len(by_label)]
    counts = np.bincount(classes[classes >= 0], by_label[classes >= 0], pupil.classes)
    if counts.min() < 2:
        name = ["ground", *(pupil.card.classes or ["plastic"])][counts.argmin()]
        raise InputError(
            "The labels", f"the part to train on shows no {name}", "Label some, in several places"
        )
    return torch.tensor(counts, dtype=torch.float32)


def _sample(pupil: Pupil, patches: Sequence[Patch]) -> tuple[Tensor, Tensor]:
    """Spectra and their classes: as many of a rare class as of a common one, if there are."""
    shuffled = [patches[n] for n in torch.randperm(len(patches)).tolist()]
    by_label = (
        [each for each in shuffled if each.counts[code]] for code in range(OTHER_PLASTIC + 1)
    )
    chosen = list(dict.fromkeys(each for own in by_label for each in own[:_PATCHES_A_CLASS]))
    counts, parts = _class_counts(pupil, chosen), []
    for patch in chosen:
        spectra, truth = pupil.batch([patch])
        odds = _PIXELS_A_CLASS / counts[truth.clamp(min=0)]
        drawn = (truth >= 0) & (torch.rand(truth.shape) < odds)
        parts.append((spectra[drawn], truth[drawn]))
    all_spectra, all_classes = map(torch.cat, zip(*parts, strict=True))
    return all_spectra, all_classes


def _training(
    pupil: Pupil, training: list[Patch], validation: list[Patch], counts: Tensor, recipe: Recipe
) -> Training:
    weights = (counts.sum() / (len(counts) * counts)).to(pupil.device)
    steps = -(-len(training) // recipe.batch)
    if not recipe.is_the_papers:
        # Whole weights make a network call any doubtful pixel plastic.
        weights, steps = weights.sqrt(), int(np.clip(steps, *_STEPS_AN_EPOCH))
        if pupil.card.architecture == "plasticnet-xl":
            # Its filters sum so many values that the full rate throws them off.
            recipe = replace(recipe, learning_rate=recipe.learning_rate / 3)
    order: list[int] = []

    def loss_of_step(step: int) -> Tensor:
        if not step or not order:
            order[:] = torch.randperm(len(training)).tolist()
        chosen, order[:] = order[: recipe.batch], order[recipe.batch :]
        spectra, truth = pupil.batch([training[n] for n in chosen], vary=not recipe.is_the_papers)
        return focal_dice_loss(pupil.network.train().scores(spectra), truth, weights)

    def validate() -> dict[str, float]:
        losses, confusion = [], np.zeros((pupil.classes,) * 2, int)
        for scores, truth in pupil.answers(validation, recipe.batch):
            losses.append(focal_dice_loss(scores, truth, weights).item())
            confusion += confusion_of(truth, scores.argmax(dim=-1), pupil.classes)
        scored = plastic_scores(confusion)
        figures = {"loss": float(np.mean(losses))} | {
            key: scored[key] for key in ("accuracy", "dice")
        }
        return {f"validation_{key}": value for key, value in figures.items()}

    return Training(pupil.network, recipe, steps, loss_of_step, validate, keeps_best=True)
