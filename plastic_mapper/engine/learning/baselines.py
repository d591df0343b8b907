"""The methods that are fitted in one go, on a sample of pixels (count, features)."""

import numpy as np
import torch
from torch import Tensor, nn

from plastic_mapper.engine.networks.shallow import KernelMachine, SamNet

# Each support vector costs as much as a hidden unit, in every pixel that is mapped.
_SVM_PIXELS = 3000
_SVM_PENALTY = 10.0
# A margin of 1 is read as odds of 20 to 1.
_SVM_SCORE = 1.5


def set_class_means(network: SamNet, features: Tensor, classes: Tensor) -> None:
    for number, reference in enumerate(network.references):
        reference[:] = features[classes == number].mean(dim=0)


def fit_lda(layer: nn.Module, features: Tensor, classes: Tensor, shares: Tensor) -> None:
    """`shares` are those of the classes among all pixels, which the sample does not keep."""
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

    lda = LinearDiscriminantAnalysis(priors=shares.double().numpy() / shares.double().sum().item())
    lda.fit(features.double().numpy(), classes.numpy())
    weights = np.c_[lda.coef_, lda.intercept_]
    # Of two classes scikit-learn scores only the second, against the first.
    weights = torch.tensor(np.r_[0 * weights, weights][-len(shares) :])
    layer.load_state_dict({"weight": weights[:, :-1, None, None], "bias": weights[:, -1]})


def fit_svm(features: Tensor, classes: Tensor, count: int) -> KernelMachine:
    from sklearn.svm import SVC

    rows = torch.randperm(len(features))[:_SVM_PIXELS]
    pixels, truth, gamma = (
        features[rows].double().numpy(),
        classes[rows].numpy(),
        1 / features.shape[1],
    )
    votes, biases = np.zeros((count, len(rows))), np.full(count, -1.0)
    for number in np.unique(truth):
        machine = SVC(C=_SVM_PENALTY, gamma=gamma).fit(pixels, truth == number)
        votes[number, machine.support_], biases[number] = (
            machine.dual_coef_[0],
            machine.intercept_[0],
        )
    used = votes.any(axis=0)
    tensors = {"vectors": pixels[used], "gamma": gamma}
    tensors |= {"votes.weight": _SVM_SCORE * votes[:, used], "votes.bias": _SVM_SCORE * biases}
    network = KernelMachine(features.shape[1], count, int(used.sum()))
    network.load_state_dict({name: torch.tensor(each) for name, each in tensors.items()})
    return network
