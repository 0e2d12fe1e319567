"""How a world looks, as Wavefront OBJ files. One mesh draws far faster than a visual for each box, and every Gazebo
reads it alike."""

import cmath
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from snapnav_sim.textures import Textures
from snapnav_sim.world import Box, Room

MARGIN = 12.0
"""The floor and the ceiling reach this many metres beyond a room's size."""

_LAMP, _LAMP_SHARE = -1, 0.2
_WHOLE = (0j, 1 + 0j, 1 + 1j, 1j)


class Face(NamedTuple):
    """Four corners, counter-clockwise as seen: each a place x + iy, a height, and u + iv in the texture."""

    texture: int
    places: tuple[complex, ...]
    heights: tuple[float, ...]
    texels: tuple[complex, ...] = _WHOLE


def box_faces(box: Box) -> Iterator[Face]:
    way = cmath.rect(1, box.yaw)
    corners = [
        complex(box.x, box.y) + way * complex((u.real - 0.5) * box.length, (u.imag - 0.5) * box.width) for u in _WHOLE
    ]
    for left, right in zip(corners, (*corners[1:], corners[0]), strict=True):
        yield Face(box.texture, (left, right, right, left), (box.bottom, box.bottom, box.top, box.top))
    yield Face(box.texture, tuple(corners), (box.top,) * 4, _WHOLE[::-1])
    yield Face(box.texture, tuple(corners[::-1]), (box.bottom,) * 4)


def room_faces(room: Room) -> Iterator[Face]:
    corners = tuple(unit * (room.size + 2 * MARGIN) - MARGIN * (1 + 1j) for unit in _WHOLE)
    tiles = tuple(corner.conjugate() / room.tile for corner in corners)
    yield Face(room.floor_texture, corners, (0.0,) * 4, tiles)
    yield Face(room.ceiling_texture, corners[::-1], (room.height,) * 4, tiles[::-1])
    for x, y in product(np.arange(-0.5, room.size / room.lamp_spacing + 1).tolist(), repeat=2):
        panel = tuple(room.lamp_spacing * (complex(x, y) + _LAMP_SHARE * (unit - 0.5 - 0.5j)) for unit in _WHOLE[::-1])
        yield Face(_LAMP, panel, (room.height - 0.005,) * 4)


def write_mesh(path: Path, faces: Iterable[Face], textures: Textures) -> None:
    """Its materials and their pictures go beside it."""
    by_texture = defaultdict[int, list[Face]](list)
    for face in faces:
        by_texture[face.texture].append(face)
    lines, materials, count = [f"mtllib {path.stem}.mtl"], [], 0
    for texture, group in by_texture.items():
        name = "lamp" if texture == _LAMP else f"texture{texture}"
        materials += [f"newmtl {name}", "Ka 1 1 1", "Kd 1 1 1", "Ks 0 0 0"]
        if texture == _LAMP:
            materials.append("Ke 1 1 1")
        else:
            Image.fromarray(textures.picture(texture)).save(path.with_name(f"{name}.png"))
            materials.append(f"map_Kd {name}.png")
        lines += [f"o {name}", f"usemtl {name}"]
        for face in group:
            lines += _face_lines(face, count)
            count += 1
    path.write_text("\n".join(lines) + "\n")
    path.with_suffix(".mtl").write_text("\n".join(materials) + "\n")


def _face_lines(face: Face, index: int) -> list[str]:
    (first, second, *_), level = face.places, len(set(face.heights)) == 1
    outward = -1j * (second - first) / abs(second - first)
    up = -np.sign(((face.places[2] - second) / outward).real)
    corners = [f"{4 * index + corner}/{4 * index + corner}/{index + 1}" for corner in range(1, 5)]
    return [
        *(f"v {at.real:.4f} {at.imag:.4f} {z:.4f}" for at, z in zip(face.places, face.heights, strict=True)),
        *(f"vt {texel.real:.4f} {texel.imag:.4f}" for texel in face.texels),
        f"vn 0 0 {up}" if level else f"vn {outward.real:.4f} {outward.imag:.4f} 0",
        f"f {' '.join(corners[:3])}",
        f"f {corners[0]} {' '.join(corners[2:])}",
    ]
