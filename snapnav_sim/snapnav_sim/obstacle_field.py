"""A walled field of pillars and walls, for the quadrotor to cross."""

import cmath
import math
import random

import cv2
import numpy as np

from snapnav_common.motion import Pose
from snapnav_sim.occupancy import Occupancy
from snapnav_sim.suites import Scenario
from snapnav_sim.textures import Kind, choose_texture
from snapnav_sim.world import Box, Course, Room, Split, World

_SIZE, _HEIGHT, _PILLARS, _WALLS = 20.0, 3.0, 36, 9
_RESOLUTION, _NARROWEST, _CLEARING = 0.1, 1.3, 1.0
"""In metres: of the check that a way this wide joins the start and the goal, which have this much room round them."""

_STEP_LIMIT = 1500


def obstacle_field(seed: int) -> Scenario:
    """20 x 20 m, to be crossed from one side to the other. The course is the straight line."""
    rng = random.Random(f"field {seed}")
    floor, paint = (choose_texture(rng, kind, Split.BENCH) for kind in (Kind.SURFACE, Kind.PAINT))
    while True:
        start, goal = (complex(x, rng.uniform(2, _SIZE - 2)) for x in (1.5, _SIZE - 1.5))
        shapes = [(rng.uniform(0.3, 1.2), rng.uniform(0.3, 1.2)) for _ in range(_PILLARS)]
        shapes += [(rng.uniform(2, 6), 0.2) for _ in range(_WALLS)]
        boxes = [
            Box(rng.uniform(3, _SIZE - 3), rng.uniform(0, _SIZE), rng.uniform(0, math.pi), *shape, 0, _HEIGHT, paint)
            for shape in shapes
        ]
        for side in (1, 1j, -1, -1j):
            middle = _SIZE / 2 * (1 + 1j + side)
            boxes.append(Box(middle.real, middle.imag, cmath.phase(side), 0.2, _SIZE, 0, _HEIGHT, paint))
        if _joined(boxes, start, goal):
            break
    world = World(Room(_SIZE, _HEIGHT, floor, floor, 2.0, 4.0, 0.7, 0.0), tuple(boxes))
    pose = Pose(start.real, start.imag, rng.uniform(-math.pi, math.pi))
    return Scenario(world, Course.through([start, goal], 1.0), pose, _STEP_LIMIT, rng.getrandbits(62))


def _joined(boxes: list[Box], start: complex, goal: complex) -> bool:
    plan = Occupancy(np.ones((round(_SIZE / _RESOLUTION) + 1,) * 2, np.uint8), _RESOLUTION)
    for box in boxes:
        plan.draw(box.corners, free=False)
    axis = np.arange(len(plan.free)) * _RESOLUTION
    areas = cv2.connectedComponents((plan.room_at(axis + 1j * axis[:, None]) > _NARROWEST / 2).view(np.uint8))[1]
    first, last = (areas[round(end.imag / _RESOLUTION), round(end.real / _RESOLUTION)] for end in (start, goal))
    return bool(first == last and plan.room_at(np.array((start, goal))).min() > _CLEARING)
