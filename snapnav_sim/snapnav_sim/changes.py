"""What differs between the day on which a route is taught and the day on which it is driven."""

import random
from typing import NamedTuple

import cv2
import numpy as np

from snapnav_common.camera import Colour
from snapnav_sim.world import Box, World


class Optics(NamedTuple):
    """`exposure` is a factor, and `blur` is in pixels of a picture that is 160 wide."""

    exposure: float = 1.0
    blur: float = 0.0

    def apply(self, picture: Colour) -> Colour:
        blurred = cv2.GaussianBlur(picture, (0, 0), self.blur * picture.shape[1] / 160) if self.blur else picture
        return np.asarray(cv2.convertScaleAbs(blurred, alpha=self.exposure), np.uint8)


def another_day(rng: random.Random, world: World, light: float = 1.0, share: float = 0.2) -> World:
    """`light` (0 to 1) says how much the lighting changes. A `share` of the furniture and pictures gets another's
    texture and another height."""
    room = world.room._replace(
        ambient=world.room.ambient + light * rng.uniform(-0.25, 0.25),
        light_yaw=world.room.light_yaw + light * rng.gauss(0, 1),
    )
    movable = sorted({box.texture for box in world.boxes if box.top < room.height})

    def replaced(box: Box) -> Box:
        others = [texture for texture in movable if texture != box.texture] or movable
        top = box.bottom + (box.top - box.bottom) * rng.uniform(0.75, 1.1)
        return box._replace(texture=rng.choice(others), top=top)

    return World(room, tuple(replaced(b) if b.top < room.height and rng.random() < share else b for b in world.boxes))
