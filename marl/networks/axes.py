"""The principal axes of a weight matrix's recent gradients."""

import torch
from torch import Tensor

LONGEST_SIDE = 272
KEPT = 0.95


class Axes:
    """One basis for the matrix's rows and one for its columns. A very long side has none."""

    def __init__(self, matrix: Tensor) -> None:
        sides = {side: size for side, size in enumerate(matrix.shape) if size <= LONGEST_SIDE}
        self.moments = {side: matrix.new_zeros(size, size) for side, size in sides.items()}
        self.bases = {side: torch.eye(size, device=matrix.device) for side, size in sides.items()}

    def into(self, matrix: Tensor) -> Tensor:
        return _turned(matrix, self.bases)

    def out_of(self, matrix: Tensor) -> Tensor:
        return _turned(matrix, {side: basis.T for side, basis in self.bases.items()})

    def note(self, gradient: Tensor) -> None:
        for side, moment in self.moments.items():
            lines = gradient.T if side else gradient
            moment.addmm_(lines, lines.T, beta=KEPT, alpha=1 - KEPT)

    def realign(self, mean: Tensor, square: Tensor) -> None:
        """Find the axes anew, and carry Adam's moments over to them."""
        turns = {}
        for side, basis in self.bases.items():
            found = torch.linalg.eigh(self.moments[side].double())[1].float()
            turns[side] = basis.T @ found
            basis.copy_(found)
        mean.copy_(_turned(mean, turns))
        square.copy_(_turned(square, {side: turn.square() for side, turn in turns.items()}))

    def tensors(self) -> list[Tensor]:
        return [*self.moments.values(), *self.bases.values()]


def _turned(matrix: Tensor, bases: dict[int, Tensor]) -> Tensor:
    for side, basis in bases.items():
        matrix = matrix @ basis if side else basis.T @ matrix
    return matrix
