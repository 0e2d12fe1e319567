"""Two passes made from one real one, by showing alternate frames as if through different cameras."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from snapnav_commander.matcher import fit
from snapnav_commander.recordings import open_folder
from snapnav_commander.training.footage import FRAME, FRAME_SPACING, SNAPSHOT, STRETCH, Floats, Footage
from snapnav_commander.training.look import Look
from snapnav_commander.training.view import HEIGHT, WIDTH
from snapnav_common.camera import Colour
from snapnav_common.errors import SnapNavError
from snapnav_common.pictures import list_pictures, shrink

SPACING = FRAME_SPACING / 2
"""Corridor widths between a real pass's frames."""

_SHORTEST = 100


@dataclass(frozen=True)
class RealPass:
    """`poses` is (frames, 3), in corridor widths. `snapshots` are frames that are always among a stretch's
    snapshots."""

    frames: Sequence[Colour]
    poses: Floats
    snapshots: Sequence[int] = ()

    def cut(self, rng: np.random.Generator) -> Footage:
        """A random stretch."""
        count = min(len(self.frames), round(STRETCH / SPACING))
        first = int(rng.integers(len(self.frames) - count + 1))
        stretch = range(first, first + count)
        taught = sorted({*stretch[1::8], *(frame for frame in self.snapshots if frame in stretch)})
        repeated = [frame for frame in stretch[::2] if frame not in taught]
        return self.film(rng, taught, repeated)

    def film(self, rng: np.random.Generator, taught: Sequence[int], repeated: Sequence[int]) -> Footage:
        change, shake, zoom = rng.uniform(0.3, 1), rng.uniform(0.02, 0.08), rng.uniform(0.65, 0.95)
        pictures, places = [], []
        side = rng.uniform(-0.4, 0.4) * rng.integers(2)
        for role, indices, aside in ((SNAPSHOT, taught, side), (FRAME, repeated, -side)):
            look = Look(rng, change, shake, 0.0, aside)
            for index in indices:
                picture = shrink(self.frames[index], 2 * WIDTH)
                rows, columns = picture.shape[:2]
                high = int(zoom * min(rows, columns * HEIGHT / WIDTH))
                wide = high * WIDTH // HEIGHT
                top, left = (
                    (rows - high) // 2,
                    int(np.clip(rng.normal((columns - wide) / 2, shake * wide), 0, columns - wide)),
                )
                pictures.append(look.apply(fit(picture[top : top + high, left : left + wide], WIDTH, HEIGHT)))
                x, y, yaw = self.poses[index]
                x, y = x - aside / 2 * np.sin(yaw), y + aside / 2 * np.cos(yaw)
                places.append((index * SPACING, x, y, yaw + ((columns - wide) / 2 - left) / wide, role))
        return Footage(np.stack(pictures), np.array(places))


def straight_passes(folder: Path) -> list[RealPass]:
    """One for each folder of frames under this one."""
    passes = []
    for parent in dict.fromkeys(file.parent for file in list_pictures(folder, recursive=True)):
        frames = open_folder(parent).frames
        if len(frames) < _SHORTEST:
            raise SnapNavError(f"{parent} has {len(frames)} frames; a pass needs {_SHORTEST}, about 10 cm apart")
        passes.append(RealPass(frames, np.outer(np.arange(len(frames)), (SPACING, 0, 0))))
    return passes
