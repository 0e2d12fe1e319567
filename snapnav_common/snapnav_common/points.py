"""Points on the floor are complex numbers, x + iy, so that turning them is a product."""

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.complexfloating]


def as_pairs(points: Points) -> NDArray[np.float64]:
    """(n,) to (n, 2)."""
    return np.column_stack((points.real, points.imag))


def as_points(pairs: NDArray[np.float64]) -> NDArray[np.complex128]:
    return np.asarray(pairs[:, 0] + 1j * pairs[:, 1], np.complex128)
