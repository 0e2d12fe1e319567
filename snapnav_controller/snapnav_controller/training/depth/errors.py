"""How far an estimator is from measured depth."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from snapnav_common.camera import Depth
from snapnav_controller.estimator import Estimator

Views = tuple[NDArray[np.uint8], NDArray[np.float32]]
"""Pictures (n, height, width, 3), and their depths (n, height, width), which are 0 where unknown."""


class Errors(NamedTuple):
    """Over the pixels that a depth camera measured: the share that got an estimate, and the mean share by which those
    were off."""

    covered: float
    relative: float


def errors(estimator: Estimator, views: Views) -> Errors:
    pictures, depths = views
    guesses = np.stack([resized(estimator.estimate(picture), *depths.shape[:0:-1]) for picture in pictures])
    both = (guesses > 0) & (depths > 0)
    off = np.abs(guesses[both] / depths[both] - 1)
    return Errors(len(off) / max(int((depths > 0).sum()), 1), float(off.mean()) if len(off) else 1.0)


def resized(depth: Depth, width: int, height: int) -> Depth:
    return np.asarray(cv2.resize(depth, (width, height), interpolation=cv2.INTER_NEAREST_EXACT), np.float32)
