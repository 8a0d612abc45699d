"""Conjugate gradients, for Hessians that are too large to form."""

from collections.abc import Callable

import numpy as np

from ..arrays import Floats

Operator = Callable[[Floats], Floats]

_PATIENCE = 30  # steps


def conjugate_gradients(
    multiply: Operator,
    precondition: Operator,
    vector: Floats,
    accuracy: float,
    if_slow: Callable[[], bool] = lambda: False,
) -> Floats:
    """H⁻¹ times a vector or each column, until the residual has shrunk by the factor `accuracy`.

    The answer is zero wherever `precondition` gives zero, which is how a variable is held fixed.
    `if_slow` says whether it has improved `precondition`, and the solve then starts again.
    """
    answer, residual = np.zeros(vector.shape), vector.copy()
    direction, scratch = precondition(residual), np.empty(vector.shape)
    length = _dot(residual, direction)
    goal = accuracy**2 * length
    for n_steps in range(10 * len(vector)):
        if n_steps == _PATIENCE and if_slow():
            return conjugate_gradients(multiply, precondition, vector, accuracy)
        image = multiply(direction)
        curvature = _dot(image, direction)
        is_open = (curvature > 0) & (length > goal)  # not every goal family is concave
        if not is_open.any():
            return answer if answer.any() else direction
        step = is_open * length / np.where(is_open, curvature, 1.0)
        answer += np.multiply(step, direction, out=scratch)
        residual -= np.multiply(step, image, out=scratch)
        rough = precondition(residual)
        length, before = _dot(residual, rough), length
        if (length <= goal).all():
            break
        direction *= is_open * length / np.where(is_open, before, 1.0)
        direction += rough
    return answer


def _dot(one: Floats, other: Floats) -> Floats:
    return one @ other if one.ndim == 1 else np.einsum("jc,jc->c", one, other)
