"""Conjugate gradients, for Hessians that are too large to form."""

from collections.abc import Callable

import numpy as np

from ..arrays import Floats

_Operator = Callable[[Floats], Floats]


def conjugate_gradients(
    multiply: _Operator, precondition: _Operator, vector: Floats, accuracy: float
) -> Floats:
    """H⁻¹ times a vector, until the residual has shrunk by the factor `accuracy`.

    The answer is zero wherever `precondition` gives zero, which is how a variable is held fixed.
    """
    answer, residual = np.zeros(len(vector)), vector.copy()
    direction = precondition(residual)
    length = residual @ direction
    goal = accuracy**2 * length
    for _ in range(10 * len(vector)):
        image = multiply(direction)
        if not (bend := image @ direction) > 0:  # not every goal family is concave
            return answer if answer.any() else direction
        answer += length / bend * direction
        residual -= length / bend * image
        rough = precondition(residual)
        length, before = residual @ rough, length
        if length <= goal:
            break
        direction *= length / before
        direction += rough
    return answer
