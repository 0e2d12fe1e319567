"""Random routes through a given floor plan: straight legs and clear turns, as left, right and stop can describe."""

import math
import random

import numpy as np

from snapnav_common.errors import SnapNavError
from snapnav_sim.occupancy import Occupancy, Points

_STEP = 0.1
_RAY = np.arange(0, 20, _STEP)
_NARROWEST, _ROOMY = 0.35, 0.9
"""Metres from a leg to a wall: the least, and that beyond which more is no better."""

_SHORTEST_LEG, _LEGS_APART = 3.0, 2.0
_TURNS = np.exp(1j * np.radians(np.arange(60, 121, 3)))
_TRIES = 2000


def draw_route(rng: random.Random, plan: Occupancy) -> list[complex]:
    """15 to 40 m with at least two turns, each of 60 to 120 degrees."""
    rows, columns = np.nonzero(plan.free)
    for _ in range(_TRIES):
        cell = rng.randrange(len(rows))
        start = complex(columns[cell], rows[cell]) * plan.resolution
        if plan.room_at(np.array(start)) > 0.55 and (route := _try_route(rng, plan, start, rng.uniform(15, 40))):
            return route
    raise SnapNavError("the map has no room for a route of 15 m with two turns; check its resolution")


def _try_route(rng: random.Random, plan: Occupancy, start: complex, length: float) -> list[complex] | None:
    around = np.exp(1j * (rng.uniform(0, math.tau) + np.radians(np.arange(0, 90, 2))))
    route, (_, way, run) = [start], _best_leg(plan, np.array([start]), around)
    while run > _SHORTEST_LEG:
        left = length - float(np.abs(np.diff(route)).sum())
        if left < run - 0.3:
            route.append(route[-1] + way * left)
            return route if len(route) > 3 and left > 2 and plan.room_at(np.array(route[-1])) > 0.45 else None
        for _ in range(12):
            near = rng.uniform(_SHORTEST_LEG, run + 1)
            places = route[-1] + way * _RAY[(abs(_RAY - near) < 1.1) & (_RAY >= _SHORTEST_LEG) & (run > _RAY)]
            corner, onward, further = _best_leg(plan, places, way * _TURNS ** rng.choice((1, -1)))
            earlier = np.linspace(route[:-1], route[1:], 30).ravel()
            apart = np.abs(earlier[:, None] - (corner + onward * _RAY[further > _RAY])).min(initial=math.inf)
            if further > _SHORTEST_LEG + 1 and apart > _LEGS_APART:
                break
        else:
            return None
        route.append(corner)
        way, run = onward, further
    return None


def _best_leg(plan: Occupancy, places: Points, ways: Points) -> tuple[complex, complex, float]:
    """The longest and roomiest, which runs down the middle of a corridor: its place, direction and free length."""
    room = plan.room_at(places[:, None, None] + ways[:, None] * _RAY)
    passable = np.logical_and.accumulate(room > _NARROWEST, axis=-1)
    worth = (passable * np.minimum(room, _ROOMY)).sum(axis=-1)
    place, way = np.unravel_index(worth.argmax(), worth.shape)
    return complex(places[place]), complex(ways[way]), float(passable[place, way].sum() * _STEP)
