"""Numbered textures: drawn from the number alone, or taken from a user's folder."""

import random
from collections.abc import Callable, Collection, Iterable
from enum import IntEnum
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from snapnav_common.camera import Colour
from snapnav_common.errors import SnapNavError
from snapnav_common.pictures import list_pictures, read_picture
from snapnav_sim.world import Split

SIZE = 128
LEVELS = 7
"""Each texture is stored with its halvings, one after another, so that far surfaces do not shimmer."""

_PER_KIND = 256
_HELD_OUT_EVERY = 4

Canvas = NDArray[np.float32]


class Kind(IntEnum):
    PAINT = 0
    SURFACE = 1
    FURNITURE = 2
    PICTURE = 3


def choose_texture(rng: random.Random, kind: Kind, split: Split) -> int:
    """A texture's number. Every fourth is the benchmark's, which uses no others."""
    offset = 0 if split is Split.BENCH else rng.randrange(1, _HELD_OUT_EVERY)
    return kind * _PER_KIND + rng.randrange(0, _PER_KIND, _HELD_OUT_EVERY) + offset


class Textures:
    """All textures, each made on first use. `texels` is (textures, texels), packed as 0x00BBGGRR.

    Those of the `kinds` come from the `folder`, if there is one.
    """

    def __init__(self, folder: Path | None = None, kinds: Collection[Kind] = tuple(Kind)) -> None:
        self._kinds = kinds
        self._files = list_pictures(folder, recursive=True) if folder else []
        if folder and len(self._files) < 2:
            raise SnapNavError(f"{folder} needs at least 2 pictures: some are kept for the benchmark alone")
        self.texels = np.zeros((len(Kind) * _PER_KIND, sum((SIZE >> level) ** 2 for level in range(LEVELS))), np.uint32)
        self._made: set[int] = set()

    def picture(self, number: int) -> Colour:
        """(SIZE, SIZE, 3)."""
        kind = Kind(number // _PER_KIND)
        rng = np.random.default_rng(number)
        if self._files and kind in self._kinds:
            held_out = number % _HELD_OUT_EVERY == 0
            files = [file for i, file in enumerate(self._files) if (i % _HELD_OUT_EVERY == 0) == held_out]
            picture = read_picture(files[rng.integers(len(files))])
            return np.asarray(cv2.resize(picture, (SIZE, SIZE), interpolation=cv2.INTER_AREA), np.uint8)
        patterns = _PATTERNS[kind]
        canvas = patterns[rng.integers(len(patterns))](rng)
        grain = 1 + rng.uniform(0.005, 0.02 if kind is Kind.PAINT else 0.07) * _noise(rng, 48, 48)
        return np.asarray((canvas * grain).clip(0, 255), np.uint8)

    def prepare(self, numbers: Iterable[int]) -> None:
        for number in set(numbers) - self._made:
            rgba = cv2.cvtColor(self.picture(number), cv2.COLOR_RGB2RGBA)
            levels = [cv2.resize(rgba, (SIZE >> level,) * 2, interpolation=cv2.INTER_AREA) for level in range(LEVELS)]
            self.texels[number] = np.concatenate([level.ravel() for level in levels]).view(np.uint32) & 0xFFFFFF
            self._made.add(number)


def _colour(rng: np.random.Generator, darkest: float = 30, vivid: float = 0.35) -> tuple[float, ...]:
    return tuple((rng.uniform(darkest, 235) * (1 + rng.uniform(0, vivid) * rng.normal(size=3))).clip(5, 250))


def _fill(colour: tuple[float, ...]) -> Canvas:
    return np.full((SIZE, SIZE, 3), colour, np.float32)


def _noise(rng: np.random.Generator, columns: int, rows: int) -> Canvas:
    cells = rng.standard_normal((rows, columns), np.float32)
    return np.asarray(cv2.resize(cells, (SIZE, SIZE), interpolation=cv2.INTER_CUBIC), np.float32)[..., None]


def _paint(rng: np.random.Generator) -> Canvas:
    canvas = _fill(_colour(rng, darkest=140, vivid=0.12) if rng.random() < 0.8 else _colour(rng, 80, 0.5))
    if rng.random() < 0.7:  # a skirting board or a dado
        canvas[-int(rng.choice([4, 6, 6, 45])) :] = _colour(rng)
    return canvas


def _wood(rng: np.random.Generator) -> Canvas:
    shade = rng.uniform(70, 220)
    canvas = _fill((shade, shade * rng.uniform(0.6, 0.85), shade * rng.uniform(0.3, 0.6)))
    canvas *= 1 + rng.uniform(0.04, 0.15) * _noise(rng, int(rng.integers(16, 64)), 3)
    return canvas if rng.random() < 0.5 else np.ascontiguousarray(canvas.transpose(1, 0, 2))


def _mottle(rng: np.random.Generator) -> Canvas:
    canvas = _fill(_colour(rng))
    for cells in (4, 12, 32):
        canvas *= 1 + rng.uniform(0, 0.1) * _noise(rng, cells, cells)
    return canvas


def _tiles(rng: np.random.Generator) -> Canvas:
    """Tiles, bricks, planks, stripes or a chequerboard."""
    columns, rows = int(rng.choice([1, 2, 4, 8])), int(rng.choice([1, 2, 4, 8, 16]))
    row, y = np.divmod(np.arange(SIZE)[:, None], SIZE // rows)
    column, x = np.divmod(np.arange(SIZE) + row % 2 * rng.integers(2) * (SIZE // columns // 2), SIZE // columns)
    first = _colour(rng)
    colours = np.array([first, _colour(rng) if rng.random() < 0.3 else first], np.float32)
    shades = 1 + rng.uniform(0, 0.1) * rng.standard_normal((rows, columns, 1), np.float32)
    canvas: Canvas = colours[(row + column) % 2] * shades[row, column % columns]
    canvas[(x < 1) | (y < 1)] = _colour(rng, vivid=0.05)
    return canvas


def _doors(rng: np.random.Generator) -> Canvas:
    """Cupboard doors or drawers, with handles."""
    canvas = _wood(rng) if rng.random() < 0.5 else _fill(_colour(rng))
    width, height = SIZE // int(rng.integers(1, 4)), SIZE // int(rng.integers(1, 5))
    edge, handle = _colour(rng), _colour(rng)
    handle_x, handle_y = (rng.uniform(0.15, 0.7, 2) * (width, height)).astype(int).tolist()
    for x in range(0, SIZE - width + 1, width):
        for y in range(0, SIZE - height + 1, height):
            cv2.rectangle(canvas, (x + 2, y + 2), (x + width - 3, y + height - 3), edge, 2)
            cv2.rectangle(canvas, (x + handle_x, y + handle_y), (x + handle_x + 9, y + handle_y + 3), handle, -1)
    return canvas


def _shelves(rng: np.random.Generator) -> Canvas:
    canvas = _wood(rng)
    height = SIZE // int(rng.integers(2, 6))
    for y in range(0, SIZE - height + 1, height):
        canvas[y + 3 : y + height - 1, 4:-4] *= 0.3
        for x in range(5, SIZE - 10, 6):
            if rng.random() < 0.7:
                canvas[y + int(rng.integers(4, height // 2)) : y + height - 1, x : x + 5] = _colour(rng, vivid=0.6)
    return canvas


def _shapes(rng: np.random.Generator) -> Canvas:
    """Overlapping shapes of every size, whose statistics are close to a photograph's."""
    canvas = _fill(_colour(rng))
    for radius in sorted((3 / rng.uniform(0.06, 1, int(rng.integers(6, 70)))).astype(int).tolist(), reverse=True):
        x, y = rng.integers(SIZE, size=2).tolist()
        if rng.random() < 0.5:
            cv2.circle(canvas, (x, y), radius, _colour(rng, vivid=0.6), -1)
        else:
            cv2.rectangle(canvas, (x - radius, y - radius // 2), (x + radius, y + radius), _colour(rng, vivid=0.6), -1)
    cv2.rectangle(canvas, (0, 0), (SIZE - 1, SIZE - 1), _colour(rng), int(rng.integers(1, 12)))
    return canvas


_PATTERNS: dict[Kind, tuple[Callable[[np.random.Generator], Canvas], ...]] = {
    Kind.PAINT: (_paint,),
    Kind.SURFACE: (_wood, _mottle, _tiles, _tiles),
    Kind.FURNITURE: (_doors, _doors, _doors, _shelves, _wood, _mottle),
    Kind.PICTURE: (_shapes,),
}
