"""Raising a floor plan to boxes: walls, furniture, doors and pictures."""

import cmath
import math
import random
from itertools import pairwise

import cv2
import numpy as np

from snapnav_common.points import as_pairs
from snapnav_sim.floor_plan import STEPS, Cell, FloorPlan
from snapnav_sim.occupancy import Occupancy
from snapnav_sim.textures import Kind, choose_texture
from snapnav_sim.world import Box, Room, Split, World

_NEIGHBOURS = (*STEPS, 1 + 1j, 1 - 1j, -1 + 1j, -1 - 1j)
_PANEL, _THICKNESS = 1.6, 0.04
_LARGEST_FURNITURE = 1.5
"""An island in a map that is no longer than this many metres is a piece of furniture."""


class Furnisher:
    """Builds one world from a small palette, so that textures repeat. It never looks at where the route turns.

    `variety` multiplies the palette.
    """

    def __init__(self, rng: random.Random, split: Split, size: float, variety: int = 1) -> None:
        def palette(kind: Kind, count: int) -> list[int]:
            return [choose_texture(rng, kind, split) for _ in range(count)]

        self._rng, self._variety = rng, variety
        self._walls = palette(Kind.PAINT, 1) * 2 + palette(rng.choice((Kind.PAINT, Kind.SURFACE)), 1)
        self._walls += palette(Kind.PAINT, variety - 1)
        self._furniture, self._pictures = palette(Kind.FURNITURE, 6 * variety), palette(Kind.PICTURE, 4 * variety)
        self._boxes: list[Box] = []
        self._room = Room(
            size=size,
            height=rng.uniform(2.3, 3.0),
            floor_texture=choose_texture(rng, Kind.SURFACE, split),
            ceiling_texture=choose_texture(rng, Kind.SURFACE, split),
            tile=rng.uniform(0.8, 2.0),
            lamp_spacing=rng.uniform(2.0, 4.0),
            ambient=rng.uniform(0.5, 0.85),
            light_yaw=rng.uniform(0, math.tau),
        )

    def world(self) -> World:
        return World(self._room, tuple(self._boxes))

    def line(self, plan: FloorPlan, size: float, wall_share: float) -> None:
        """Fill every cell beside a corridor, some of those behind, and the outer wall. A cell is `size` across."""
        rng = self._rng
        if wall_share > 0.8 and self._variety == 1:  # an office, whose walls are all alike
            del self._walls[1:]
        lining = {cell + step for cell in plan.free for step in _NEIGHBOURS}
        for cell in (complex(x, y) for x in range(-1, plan.columns + 1) for y in range(-1, plan.rows + 1)):
            if cell in plan.free or (plan.inside(cell) and cell not in lining and rng.random() < 0.75):
                continue
            if not plan.inside(cell) or rng.random() < wall_share:
                self._add(centre(cell, size), 1, size, size, 0, self._room.height, rng.choice(self._walls))
                for face in (step for step in STEPS if cell + step in plan.free):
                    self._decorate(centre(cell, size) + face * size / 2, face, size, pillars=size > 1.3)
            else:
                self._furnish(centre(cell, size), size)

    def outline(self, occupancy: Occupancy) -> None:
        """Put walls round all free space, and furniture on its small islands."""
        rng = self._rng
        for polygon in occupancy.outlines():
            (x, y), sides, degrees = cv2.minAreaRect(as_pairs(polygon).astype(np.float32))
            if max(sides) <= _LARGEST_FURNITURE:
                length, width = np.maximum(sides, occupancy.resolution).tolist()
                self.obstacle(complex(x, y), cmath.rect(1, math.radians(degrees)), length, width, lowest=0.4)
                continue
            paint = self._walls[0]
            for begin, end in pairwise((*polygon.tolist(), complex(polygon[0]))):
                panels = math.ceil(abs(end - begin) / _PANEL)
                for panel in range(panels):
                    span, face = abs(end - begin) / panels, 1j * (end - begin) / abs(end - begin)
                    at = begin + (end - begin) * (panel + 0.5) / panels
                    paint = rng.choice(self._walls) if rng.random() < 0.15 * span else paint
                    self._add(at - face * _THICKNESS / 2, face, _THICKNESS, span, 0, self._room.height, paint)
                    if span >= 0.9:
                        self._decorate(at, face, span, pillars=False)

    def obstacle(self, at: complex, direction: complex, length: float, width: float, lowest: float = 0.15) -> None:
        self._add(at, direction, length, width, 0, self._rng.uniform(lowest, 1.7), self._rng.choice(self._furniture))

    def fitting(self, at: complex, direction: complex) -> None:
        """A vent, a beam or a sign on the ceiling."""
        rng, top = self._rng, self._room.height
        length, width, deep = rng.choice(((0.6, 0.6, 0.02), (0.25, 2.5, 0.2), (0.05, 0.5, 0.25), (1.2, 0.3, 0.06)))
        self._add(at, direction, length, width, top - deep, top, rng.choice(self._furniture + self._pictures))

    def _decorate(self, middle: complex, face: complex, size: float, pillars: bool) -> None:
        rng = self._rng
        chance, span = rng.random(), rng.uniform(0.3, 0.9)
        at = middle + 1j * face * rng.uniform(-0.5, 0.5) * (size - 0.9)
        if chance < 0.25:  # a door
            self._add(at, face, 0.02, 0.85, 0, 2.0, rng.choice(self._furniture[: 2 * self._variety]))
        elif chance < 0.55:
            bottom = rng.uniform(0.2, 1.3)
            self._add(at, face, 0.02, span, bottom, bottom + rng.uniform(0.3, 0.9), rng.choice(self._pictures))
        elif chance < 0.7 and pillars:
            self._add(at, face, 0.2, span / 2, 0, self._room.height, rng.choice(self._walls + self._furniture[:1]))

    def _furnish(self, middle: complex, size: float) -> None:
        rng = self._rng
        direction, chance = complex(rng.choice(STEPS)), rng.random()
        if chance < 0.1:  # a low table
            top, texture, half = rng.uniform(0.3, 0.45), rng.choice(self._furniture), size / 2 - 0.06
            self._add(middle, 1, size - 0.04, size - 0.04, top - 0.08, top, texture)
            for corner in _NEIGHBOURS[4:]:
                self._add(middle + corner * half, 1, 0.07, 0.07, 0, top - 0.08, texture)
            return
        split = rng.uniform(0.35, 0.65) if chance < 0.45 else 1.0
        for begin, end in ((0.0, split), (split, 1.0)) if split < 1 else ((0.0, 1.0),):
            length, width = (end - begin) * size - rng.uniform(0, 0.12), size - rng.uniform(0, 0.15)
            top = rng.choice((0.25, 0.45, 0.75, 1.1, 1.8)) * rng.uniform(0.85, 1.15)
            at = middle + direction * size * ((begin + end) / 2 - 0.5)
            self._add(
                at, direction * cmath.rect(1, rng.gauss(0, 0.02)), length, width, 0, top, rng.choice(self._furniture)
            )

    def _add(
        self, at: complex, direction: complex, length: float, width: float, bottom: float, top: float, texture: int
    ) -> None:
        self._boxes.append(Box(at.real, at.imag, cmath.phase(direction), length, width, bottom, top, texture))


def centre(cell: Cell, size: float) -> complex:
    return (cell + 0.5 + 0.5j) * size
