"""How the simulator's inner loops are compiled, and the form in which they read boxes."""

from collections.abc import Callable, Sequence
from typing import Any, cast

import numba
import numpy as np
from numpy.typing import NDArray

from snapnav_sim.world import Box

Floats = NDArray[np.float64]

BOX_COLUMNS = 9
X, Y, COS, SIN, HALF_LENGTH, HALF_WIDTH, BOTTOM, TOP, TEXTURE = range(BOX_COLUMNS)


def kernel[F: Callable[..., Any]](function: F) -> F:
    return cast("F", numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")(function))


def pack_boxes(boxes: Sequence[Box]) -> Floats:
    """(boxes, BOX_COLUMNS)."""
    x, y, yaw, length, width, bottom, top, texture = np.array(boxes, np.float64).reshape(-1, len(Box._fields)).T
    return np.column_stack((x, y, np.cos(yaw), np.sin(yaw), length / 2, width / 2, bottom, top, texture))


def with_room_for(rows: int, padded: Floats) -> Floats:
    """`padded` (robots, rows, columns), lengthened if it has too few rows."""
    return padded if rows <= padded.shape[1] else np.pad(padded, ((0, 0), (0, rows - padded.shape[1]), (0, 0)))
