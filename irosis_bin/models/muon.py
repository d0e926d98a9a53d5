"""The Muon optimiser, which trains the speech detector's network."""

from collections.abc import Sequence

import numpy as np

MOMENTUM, WEIGHT_DECAY = 0.9, 0.05


def orthogonalised(matrix: np.ndarray) -> np.ndarray:
    """The matrix with its singular values pushed towards 1, by the Newton-Schulz polynomial of the Muon optimiser.

    Such steps learn in a few thousand batches what Adam needs many times as long for.
    """
    if len(matrix) > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    result = matrix / (np.linalg.norm(matrix) + 1e-9)
    for _ in range(4):
        gram = result @ result.T
        result = 3.4445 * result + (2.0315 * gram @ gram.T - 4.775 * gram) @ result
    return result


class Muon:
    """Updates parameters in place: hidden matrices by orthogonalised momentum, and the others as Adam does.

    The last parameter must be the output layer's matrix, which also goes by Adam. The learning rates warm up over 30
    steps, and fall to zero over the last 70% of `steps`.
    """

    def __init__(
        self, parameters: Sequence[np.ndarray], steps: int, matrix_rate: float = 0.03, vector_rate: float = 5e-4
    ) -> None:
        self.parameters, self.steps, self.matrix_rate, self.vector_rate = parameters, steps, matrix_rate, vector_rate
        self.momenta, self.powers = ([np.zeros_like(each) for each in parameters] for _ in range(2))

    def update(self, gradients: Sequence[np.ndarray], step: int) -> None:
        rate = min((step + 1) / 30, 1, 1.4 * (1 - step / self.steps))
        for parameter, gradient, momentum, power in zip(
            self.parameters, gradients, self.momenta, self.powers, strict=True
        ):
            momentum *= MOMENTUM
            momentum += gradient
            if parameter.ndim == 2 and parameter is not self.parameters[-1]:
                widening = max(1, parameter.shape[1] / len(parameter)) ** 0.5
                parameter *= 1 - self.matrix_rate * rate * WEIGHT_DECAY
                parameter -= self.matrix_rate * rate * widening * orthogonalised(gradient + MOMENTUM * momentum)
            else:
                power += 0.01 * (gradient**2 - power)
                parameter -= self.vector_rate * rate * momentum / (np.sqrt(power / (1 - 0.99 ** (step + 1))) + 1e-9)
