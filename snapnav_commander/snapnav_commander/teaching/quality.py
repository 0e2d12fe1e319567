"""How good a picture is to recognise a place by."""

import cv2
import numpy as np
from numpy.typing import NDArray

from snapnav_commander.matcher import fit
from snapnav_common.camera import Colour

BLANK = 0.25
BLURRED = 0.2
"""Below these a picture's `detail` and `sharpness` are too little."""


def detail(picture: Colour) -> float:
    """How much there is to recognise, from 0 for a bare view to 1: the share of its parts that hold an edge."""
    grey = cv2.GaussianBlur(_grey(picture), (3, 3), 0)
    edges = np.abs(cv2.Sobel(grey, cv2.CV_32F, 1, 0)) + np.abs(cv2.Sobel(grey, cv2.CV_32F, 0, 1))
    return float(np.tanh(edges.reshape(6, 20, 8, 20).max(axis=(1, 3)) / 100).mean())


def sharpness(picture: Colour) -> float:
    """From 0 to 1: the share of its strongest edges that a little more blur would take, along its worse axis."""
    grey, shares = _grey(picture), []
    for axis, window in ((0, (1, 5)), (1, (5, 1))):
        before, after = (
            np.quantile(np.abs(np.diff(image, axis=axis)), 0.995) for image in (grey, cv2.blur(grey, window))
        )
        shares.append(1 - after / before if before else 0.0)
    return float(max(min(shares), 0))


def _grey(picture: Colour) -> NDArray[np.float32]:
    """At the size that the commander sees, and at an even exposure."""
    grey = cv2.cvtColor(fit(picture, 160, 120), cv2.COLOR_RGB2GRAY).astype(np.float32)
    return grey * np.float32(140 / (grey.mean() + 30))
