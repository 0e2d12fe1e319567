"""Random offices round a long route: corridors, doorways, rooms and open halls. Points are x + iy, in metres."""

import cmath
import math
import random
from itertools import pairwise

import numpy as np

from snapnav_sim.occupancy import Occupancy, Points

_RESOLUTION, _MARGIN = 0.05, 12.0
_LEGS_APART = 3.4
_WALL = 0.15


def draw_offices(rng: random.Random) -> tuple[list[complex], Occupancy]:
    """A route of 40 to 60 m with 6 to 10 turns, and the floor plan that it runs through."""
    turns = rng.randint(6, 10)
    while (route := _try_route(rng, turns)) is None:
        pass
    points = np.array(route)
    points += complex(_MARGIN - points.real.min(), _MARGIN - points.imag.min())
    shape = [round((part.max() + _MARGIN) / _RESOLUTION) for part in (points.imag, points.real)]
    plan = Occupancy(np.zeros(shape, np.uint8), _RESOLUTION)
    legs = [(begin, (end - begin) / abs(end - begin), abs(end - begin)) for begin, end in pairwise(points.tolist())]
    widths = [rng.uniform(1.2, 2.4) for _ in legs]
    path = _along(points.tolist())

    for (begin, way, length), width in zip(legs, widths, strict=True):
        behind, beyond = (rng.uniform(1.5, 4) if rng.random() < 0.35 else 0.9 for _ in range(2))
        plan.draw(_rectangle(begin, way, (-behind, length + beyond), (-width / 2, width / 2)))
    for (begin, way, length), width in zip(legs, widths, strict=True):
        if rng.random() < 0.3:
            _add_hall(rng, plan, begin + way * rng.choice((length, rng.uniform(0, length))), way, path)
        elif length > 4 and rng.random() < 0.6:
            _add_doorway(rng, plan, begin + way * rng.uniform(1.8, length - 1.8), way, width)
    for (begin, way, length), width in zip(legs, widths, strict=True):
        for _ in range(round(length / 1.5)):
            side = way * rng.choice((1j, -1j))
            _add_room(rng, plan, begin + way * rng.uniform(0, length) + side * width / 2, side)
    return points.tolist(), plan


def _try_route(rng: random.Random, turns: int) -> list[complex] | None:
    lengths = [rng.uniform(3, 9.5) for _ in range(turns + 1)]
    if not 40 <= sum(lengths) <= 60:
        return None
    route, way = [0j], 1 + 0j
    for length in lengths:
        route.append(route[-1] + way * length)
        if len(route) > 3 and np.abs(_along(route[:-2])[:, None] - _along(route[-2:])).min() < _LEGS_APART:
            return None
        way *= cmath.rect(1, rng.choice((1, -1)) * math.radians(90 if rng.random() < 0.65 else rng.uniform(60, 120)))
    return route


def _along(route: list[complex]) -> Points:
    return np.concatenate([np.linspace(begin, end, 40) for begin, end in pairwise(route)])


def _rectangle(at: complex, way: complex, ahead: tuple[float, float], left: tuple[float, float]) -> Points:
    return at + way * np.array([complex(ahead[x], left[y]) for x, y in ((0, 0), (1, 0), (1, 1), (0, 1))])


def _add_hall(rng: random.Random, plan: Occupancy, at: complex, way: complex, path: Points) -> None:
    """4 to 9 m each way, with furniture that leaves the route free."""
    ahead, left = ((-rng.uniform(2, 4.5), rng.uniform(2, 4.5)) for _ in range(2))
    plan.draw(_rectangle(at, way, ahead, left))
    for _ in range(rng.randint(2, 9)):
        place = at + way * complex(rng.uniform(*ahead), rng.uniform(*left))
        long, wide = rng.uniform(0.15, 0.7), rng.uniform(0.15, 0.45)
        if np.abs(path - place).min() > 0.6 + math.hypot(long, wide):
            facing = way * cmath.rect(1, rng.choice((0, rng.uniform(0, math.pi))))
            plan.draw(_rectangle(place, facing, (-long, long), (-wide, wide)), free=False)


def _add_doorway(rng: random.Random, plan: Occupancy, at: complex, way: complex, width: float) -> None:
    half, shift = rng.uniform(0.45, 0.6), rng.uniform(-0.05, 0.05)
    for left in ((shift + half, width / 2 + 0.1), (-width / 2 - 0.1, shift - half)):
        plan.draw(_rectangle(at, way, (0, _WALL), left), free=False)


def _add_room(rng: random.Random, plan: Occupancy, door: complex, inward: complex) -> None:
    """A room behind an open door, or a side corridor, if there is space for it."""
    half, deep = rng.uniform(0.42, 0.55), rng.uniform(2.5, 5)
    left = (-rng.uniform(0.7, 2.2), rng.uniform(0.7, 2.2))
    if rng.random() < 0.25:
        half = rng.uniform(0.6, 1.0)
        left = (-half, half)
    if not plan.touches(_rectangle(door, inward, (_WALL, deep + 0.2), (left[0] - 0.2, left[1] + 0.2))):
        plan.draw(_rectangle(door, inward, (_WALL + 0.05, deep), left))
        plan.draw(_rectangle(door, inward, (-0.1, _WALL + 0.1), (-half, half)))
        desk = door + inward * complex(rng.uniform(1.5, deep - 0.2), rng.uniform(left[0] + 0.3, left[1] - 0.3))
        plan.draw(_rectangle(desk, inward, (-0.3, 0.3), (-0.4, 0.4)), free=False)
