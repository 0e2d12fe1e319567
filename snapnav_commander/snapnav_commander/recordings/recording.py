"""A recorded drive, whatever it was read from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import overload

import numpy as np
from numpy.typing import NDArray

from snapnav_common.camera import Colour
from snapnav_common.errors import SnapNavError

LONGEST_ODOMETRY_GAP = 2.0
"""In seconds. A longer one may hide a turn."""


class Frames(Sequence[Colour]):
    """Frames that are made when they are asked for, so that a long recording takes no memory."""

    def __init__(self, count: int, read: Callable[[int], Colour]) -> None:
        self._indices, self._read = range(count), read

    def __len__(self) -> int:
        return len(self._indices)

    @overload
    def __getitem__(self, index: int) -> Colour: ...
    @overload
    def __getitem__(self, index: slice) -> "Frames": ...
    def __getitem__(self, index: int | slice) -> "Colour | Frames":
        chosen = self._indices[index]
        return self._read(chosen) if isinstance(chosen, int) else Frames(len(chosen), lambda i: self._read(chosen[i]))


@dataclass(frozen=True)
class Recording:
    """`rate` is frames a second, `odometry` a pose (frames, 3) for each frame, and `fov_deg` the horizontal field of
    view, each where the source tells. `names` are a folder's file names."""

    frames: Frames
    rate: float | None = None
    odometry: NDArray[np.float64] | None = None
    fov_deg: float | None = None
    names: Sequence[str] = ()

    def frame_number(self, frame: str) -> int:
        """Of a frame that is given by its file name, its number from 0, or its time, such as 12.5s."""
        try:
            if frame in self.names:
                number = self.names.index(frame)
            else:
                number = round(float(frame[:-1]) * self.rate) if self.rate and frame.endswith("s") else int(frame)
        except (ValueError, OverflowError):
            other = "a file's name" if self.names else "seconds, such as 12.5s"
            raise SnapNavError(f"there is no frame {frame!r}: give a number from 0, or {other}") from None
        if not 0 <= number < len(self.frames):
            raise SnapNavError(f"there is no frame {frame}: they run from 0 to {len(self.frames) - 1}")
        return number

    def stride(self, rate: float) -> int:
        """Every how many frames to take for about this many a second."""
        return max(1, round((self.rate or 0) / rate))
