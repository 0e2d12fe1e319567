"""The robot's outline."""

import numpy as np
from numpy.typing import NDArray
from pydantic import FiniteFloat, TypeAdapter, ValidationError

from snapnav_common.points import Points

_LONGEST_REACH = 1.0
_OUTLINE_SPACING = 0.02


def parse_polygon(text: str) -> Points:
    """The corners, counter-clockwise."""
    try:
        corners = np.array(
            [complex(*pair) for pair in TypeAdapter(list[tuple[FiniteFloat, FiniteFloat]]).validate_json(text)]
        )
    except ValidationError:
        raise ValueError("it should be a list of corners, such as [[0.2, 0.15], [-0.2, 0.15], [0, -0.2]]") from None
    if len(corners) >= 3 and np.abs(corners).max() <= _LONGEST_REACH:
        for ordered in (corners, corners[::-1]):
            edges = np.roll(ordered, -1) - ordered
            convex = (((ordered[:, None] - ordered) * edges.conj()).imag >= -1e-9).all()
            if convex and ((-ordered * edges.conj()).imag > 1e-9).all():
                return ordered
    raise ValueError(f"it should be a convex polygon round the axle's middle, and within {_LONGEST_REACH} m of it")


class Footprint:
    """A disc of `radius`, or the `polygon` if there is one."""

    def __init__(self, radius: float, polygon: str = "") -> None:
        self.round = not polygon
        self._corners = parse_polygon(polygon) if polygon else radius * np.exp(2j * np.pi * np.arange(48) / 48)
        self._edges = np.roll(self._corners, -1) - self._corners
        self.reach = float(np.abs(self._corners).max())
        self.half_width = float(np.abs(self._corners.imag).max())

    def gaps(self, points: Points) -> NDArray[np.float64]:
        """How far outside the outline each point is; negative inside."""
        if self.round:
            return np.abs(points) - self.reach
        lengths = np.abs(self._edges)
        local = (points[..., None] - self._corners) * (self._edges / lengths).conj()
        distances = np.abs(local - local.real.clip(0, lengths)).min(axis=-1)
        return np.where((local.imag > 0).all(axis=-1), -distances, distances)

    def outline(self, margin: float) -> Points:
        """Closely spaced points all round, `margin` outside."""
        outward = -1j * self._edges / np.abs(self._edges)
        return np.concatenate(
            [
                corner + margin * normal + edge * np.linspace(0, 1, max(1, round(abs(edge) / _OUTLINE_SPACING)))
                for corner, edge, normal in zip(self._corners, self._edges, outward, strict=True)
            ]
        )
