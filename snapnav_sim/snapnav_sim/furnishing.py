"""Raising a floor plan to boxes: walls, furniture, doors and pictures."""

import cmath
import math
import random

from snapnav_sim.floor_plan import STEPS, Cell, FloorPlan
from snapnav_sim.textures import Kind, choose_texture
from snapnav_sim.world import Box, Room, Split, World

_NEIGHBOURS = (*STEPS, 1 + 1j, 1 - 1j, -1 + 1j, -1 - 1j)


class Furnisher:
    """Builds one world from a small palette, so that textures repeat. It never looks at where the route turns."""

    def __init__(self, rng: random.Random, split: Split, plan: FloorPlan, cell_size: float) -> None:
        def palette(kind: Kind, count: int) -> list[int]:
            return [choose_texture(rng, kind, split) for _ in range(count)]

        self._rng, self._plan, self._size = rng, plan, cell_size
        self._walls = palette(Kind.PAINT, 1) * 2 + palette(rng.choice((Kind.PAINT, Kind.SURFACE)), 1)
        self._furniture, self._pictures = palette(Kind.FURNITURE, 6), palette(Kind.PICTURE, 4)
        self._boxes: list[Box] = []
        self._room = Room(
            size=max(plan.columns, plan.rows) * cell_size,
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

    def centre(self, cell: Cell) -> complex:
        return (cell + 0.5 + 0.5j) * self._size

    def line(self, wall_share: float) -> None:
        """Fill every cell beside a corridor, some of those behind, and the outer wall."""
        rng, plan = self._rng, self._plan
        if wall_share > 0.8:  # an office, whose walls are all alike
            del self._walls[1:]
        lining = {cell + step for cell in plan.free for step in _NEIGHBOURS}
        for cell in (complex(x, y) for x in range(-1, plan.columns + 1) for y in range(-1, plan.rows + 1)):
            if cell in plan.free or (plan.inside(cell) and cell not in lining and rng.random() < 0.75):
                continue
            if not plan.inside(cell) or rng.random() < wall_share:
                self._wall(cell, [step for step in STEPS if cell + step in plan.free])
            else:
                self._furnish(cell)

    def obstacle(self, at: complex, direction: complex, length: float, width: float) -> None:
        self._add(at, direction, length, width, 0, self._rng.uniform(0.15, 1.7), self._rng.choice(self._furniture))

    def _wall(self, cell: Cell, faces: list[complex]) -> None:
        rng, size = self._rng, self._size
        self._add(self.centre(cell), 1, size, size, 0, self._room.height, rng.choice(self._walls))
        for face in faces:
            chance, span = rng.random(), rng.uniform(0.3, 0.9)
            at = self.centre(cell) + face * complex(size / 2, rng.uniform(-0.5, 0.5) * (size - 0.9))
            if chance < 0.25:  # a door
                self._add(at, face, 0.02, 0.85, 0, 2.0, rng.choice(self._furniture[:2]))
            elif chance < 0.55:
                bottom = rng.uniform(0.2, 1.3)
                self._add(at, face, 0.02, span, bottom, bottom + rng.uniform(0.3, 0.9), rng.choice(self._pictures))
            elif chance < 0.7 and size > 1.3:  # a pillar
                self._add(at, face, 0.2, span / 2, 0, self._room.height, rng.choice(self._walls + self._furniture[:1]))

    def _furnish(self, cell: Cell) -> None:
        rng, size, centre = self._rng, self._size, self.centre(cell)
        direction, chance = complex(rng.choice(STEPS)), rng.random()
        if chance < 0.1:  # a low table
            top, texture, half = rng.uniform(0.3, 0.45), rng.choice(self._furniture), size / 2 - 0.06
            self._add(centre, 1, size - 0.04, size - 0.04, top - 0.08, top, texture)
            for corner in _NEIGHBOURS[4:]:
                self._add(centre + corner * half, 1, 0.07, 0.07, 0, top - 0.08, texture)
            return
        split = rng.uniform(0.35, 0.65) if chance < 0.45 else 1.0
        for begin, end in ((0.0, split), (split, 1.0)) if split < 1 else ((0.0, 1.0),):
            length, width = (end - begin) * size - rng.uniform(0, 0.12), size - rng.uniform(0, 0.15)
            top = rng.choice((0.25, 0.45, 0.75, 1.1, 1.8)) * rng.uniform(0.85, 1.15)
            at = centre + direction * size * ((begin + end) / 2 - 0.5)
            self._add(
                at, direction * cmath.rect(1, rng.gauss(0, 0.02)), length, width, 0, top, rng.choice(self._furniture)
            )

    def _add(
        self, at: complex, direction: complex, length: float, width: float, bottom: float, top: float, texture: int
    ) -> None:
        self._boxes.append(Box(at.real, at.imag, cmath.phase(direction), length, width, bottom, top, texture))
