"""A fisheye camera, stitched from three pinhole views, because the renderer draws nothing wider."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from snapnav_commander.training.view import HEIGHT, WIDTH
from snapnav_common.camera import Camera, Colour

VIEW = Camera(72, 260, 54.0, 42.0, 35.5, 129.5)
VIEW_YAWS = np.radians((64.0, 0.0, -64.0))


class Fisheye:
    """An equidistant lens of random width and pitch. Most show the dark rim of their image circle."""

    def __init__(self, rng: np.random.Generator) -> None:
        rim = rng.uniform(0.85, 1.0) * WIDTH / 2 if rng.random() < 0.7 else WIDTH * 0.65
        y, x = np.meshgrid(np.arange(HEIGHT) - HEIGHT / 2, np.arange(WIDTH) - WIDTH / 2, indexing="ij")
        offset = x + 1j * y - complex(*rng.normal(0, 3, 2))
        angle = np.abs(offset) / rim * math.radians(rng.uniform(65, 92))
        right, down = np.sin(angle) * np.cos(np.angle(offset)), np.sin(angle) * np.sin(np.angle(offset))
        pitched = (np.cos(angle) + 1j * down) * np.exp(1j * rng.normal(0, 0.08))
        level = pitched.real - 1j * right
        view = np.abs(np.angle(level)[..., None] - VIEW_YAWS).argmin(axis=-1)
        local = level * np.exp(-1j * VIEW_YAWS[view])
        ahead = np.maximum(local.real, 1e-3)
        columns = (VIEW.cx - VIEW.fx * local.imag / ahead).clip(0, VIEW.width - 1) + view * VIEW.width
        rows = (VIEW.cy + VIEW.fy * pitched.imag / ahead).clip(0, VIEW.height - 1)
        self._columns, self._rows = columns.astype(np.float32), rows.astype(np.float32)

        self._clear = ((rim - np.abs(offset)) / rng.uniform(1.5, 5)).clip(0, 1)[..., None]
        rings = np.sin(np.abs(offset) * rng.uniform(0.3, 1.2))[..., None] ** 2
        self._barrel = rings * rng.uniform(0, 45) * rng.uniform(0.5, 1, 3)

    def stitch(self, views: NDArray[np.uint8]) -> Colour:
        return np.asarray(cv2.remap(np.hstack(list(views)), self._columns, self._rows, cv2.INTER_LINEAR), np.uint8)

    def frame(self, picture: Colour) -> Colour:
        """Add the rim, which stays where it is however the camera shakes."""
        return np.asarray(picture * self._clear + self._barrel * (1 - self._clear), np.uint8)
