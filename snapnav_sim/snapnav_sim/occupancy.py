"""A floor plan as a picture of its free space: drawn here, or read from a map_server map."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

import cv2
import numpy as np
import yaml
from numpy.typing import NDArray
from PIL import Image
from pydantic import BaseModel, Field, ValidationError

from snapnav_common.errors import SnapNavError
from snapnav_common.points import as_pairs

Points = NDArray[np.complex128]

_MOST_CELLS = 25_000_000
_STRAIGHTENING = 0.07
"""Outlines are straightened by up to this many metres, so that a slanted wall is not a staircase."""


@dataclass(frozen=True, eq=False)
class Occupancy:
    """`free` is (y, x), 1 where free, with the first cell's centre at the origin. Points are x + iy, in metres."""

    free: NDArray[np.uint8]
    resolution: float

    @property
    def size(self) -> float:
        return max(self.free.shape) * self.resolution

    def draw(self, corners: Points, free: bool = True) -> None:
        cv2.fillConvexPoly(self.free, self._pixels(corners), (int(free),))

    def touches(self, corners: Points) -> bool:
        """Whether a convex area holds any free space."""
        pixels = self._pixels(corners)
        x, y, width, height = cv2.boundingRect(pixels)
        area = cv2.fillConvexPoly(np.zeros((height, width), np.uint8), pixels - (x, y), (1,))
        return bool(self.free[y : y + height, x : x + width][area > 0].any())

    def room_at(self, points: Points) -> NDArray[np.float32]:
        """Metres from each point to the nearest wall. Nothing may be drawn after the first call."""
        x, y = (
            np.rint(part / self.resolution).astype(np.intp).clip(0, size - 1)
            for part, size in zip((points.real, points.imag), self.free.shape[::-1], strict=True)
        )
        return np.asarray(self._room[y, x])

    def outlines(self) -> list[Points]:
        """Polygons with free space on their left."""
        # A contour runs through the middles of cells, so the cells are split to bring it near their edges.
        parts = max(1, round(self.resolution / 0.025))
        fine = np.kron(self.free, np.ones((parts, parts), np.uint8))
        contours, _ = cv2.findContours(fine, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
        polygons = (cv2.approxPolyDP(c, _STRAIGHTENING / self.resolution * parts, closed=True) for c in contours)
        return [((polygon[::-1, 0] + 0.5) / parts - 0.5) @ (1, 1j) * self.resolution for polygon in polygons]

    @cached_property
    def _room(self) -> NDArray[np.float32]:
        cells = cv2.distanceTransform(self.free, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
        return np.asarray((cells - 0.5) * self.resolution, np.float32)

    def _pixels(self, points: Points) -> NDArray[np.int32]:
        return np.rint(as_pairs(points) / self.resolution).astype(np.int32)


class _MapFile(BaseModel):
    image: str
    resolution: float = Field(ge=0.005, le=0.5)
    negate: bool = False
    free_thresh: float = Field(0.196, gt=0, lt=1)
    mode: Literal["trinary", "scale"] = "trinary"


def read_map(path: Path) -> Occupancy:
    """The largest connected free area of a map. What is unknown counts as solid."""
    try:
        header = _MapFile.model_validate(yaml.safe_load(path.read_bytes()) or {})
        with Image.open(path.parent / header.image) as image:
            if image.width * image.height > _MOST_CELLS:
                raise SnapNavError(f"{path}: the map is over the limit of {_MOST_CELLS // 10**6} million cells")
            shade = np.asarray(image.convert("L"))[::-1]
    except (OSError, Image.DecompressionBombError) as error:
        raise SnapNavError(f"cannot read the map {path}: {error}") from None
    except yaml.YAMLError as error:
        raise SnapNavError(f"{path} is not a map's YAML file: {' '.join(str(error).split())}") from None
    except ValidationError as error:
        first = error.errors()[0]
        raise SnapNavError(f"{path}: {'.'.join(map(str, first['loc'])) or 'the file'}: {first['msg']}") from None
    # Unknown cells are saved as 205, which the usual free_thresh of 0.25 would take for free.
    free = ((shade if header.negate else 255 - shade) < 255 * header.free_thresh) & (shade != 205)
    count, areas, sizes, _ = cv2.connectedComponentsWithStats(np.pad(free, 1).astype(np.uint8), connectivity=4)
    if count < 2:
        raise SnapNavError(f"{path} has no free space")
    return Occupancy((areas == 1 + sizes[1:, cv2.CC_STAT_AREA].argmax()).astype(np.uint8), header.resolution)
