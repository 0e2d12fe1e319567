"""What a camera, the light and the hand that holds the camera do to one pass."""

import math

import cv2
import numpy as np

from snapnav_commander.training.view import HEIGHT, WIDTH
from snapnav_common.camera import Colour


class Look:
    """`change` (0 to 1) alters exposure, colour and focus, `shake` is in radians, and `barrel` bends straight lines.

    `aside` is a step to the left in a corridor, as a share of the way to its wall.
    """

    def __init__(
        self, rng: np.random.Generator, change: float, shake: float, barrel: float, aside: float = 0.0
    ) -> None:
        self._rng, self._change, self._shake = rng, change, shake
        self._gamma, self._tint = np.exp(change * rng.normal(0, 0.25)), np.exp(change * rng.normal(0, 0.08, 3))
        self._blur, self._grain = change * rng.uniform(0, 1.2), 2 + change * rng.uniform(0, 4)
        y, x = np.meshgrid(np.arange(HEIGHT) - (HEIGHT - 1) / 2, np.arange(WIDTH) - (WIDTH - 1) / 2, indexing="ij")
        # A shaken picture is cropped a little, so that its corners stay inside the original.
        stretch = (1 - 1.5 * shake) * (1 + barrel * (x * x + y * y) / (WIDTH / 2) ** 2) / (1 + 1.3 * barrel)
        # The step widens one wall and narrows the other, and shears the floor and the ceiling between them.
        x = (x - aside * np.maximum(np.abs(x), np.abs(y))) / (1 + abs(aside))
        self._grid = (np.stack((x, y / (1 + abs(aside))), axis=-1) * stretch[..., None]).astype(np.float32)
        self._grey = rng.random() < 0.08 * change

    def apply(self, picture: Colour) -> Colour:
        rng, change = self._rng, self._change
        roll, drop = rng.normal(0, 0.6 * self._shake), rng.normal(0, 0.6 * self._shake) * HEIGHT
        motion = np.array(((1, -roll, (WIDTH - 1) / 2), (roll, 1, (HEIGHT - 1) / 2 + drop)))
        image = cv2.remap(
            picture, cv2.transform(self._grid, motion), None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
        )  # type: ignore[call-overload]
        if (blur := self._blur * rng.uniform(0.4, 1.3)) > 0.3:
            image = cv2.GaussianBlur(image, (5, 5), blur)
        if self._grey:
            image = cv2.cvtColor(cv2.equalizeHist(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)), cv2.COLOR_GRAY2RGB)
        gain = self._tint * np.exp(change * rng.normal(0, (0.03, 0.03, 0.03)) + change * rng.normal(0, 0.15))
        curve = (255 * gain * np.linspace(0, 1, 256)[:, None, None] ** self._gamma).astype(np.float32)
        grain = self._grain * math.sqrt(12) * (rng.random(picture.shape, np.float32) - 0.5)
        return np.asarray((cv2.LUT(image, curve) + grain).clip(0, 255), np.uint8)
