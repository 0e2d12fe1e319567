"""The RGB-D renderer: a level pinhole camera among upright boxes, one ray in the floor plane per picture column.

A pitched camera's picture is resampled from a larger level one.
Working pictures are (width, height), so that the span a box covers in a column is contiguous. The kernels share
one file, because numba's cache does not notice a change in another.
"""

import math

import numba
import numpy as np
from numpy.typing import NDArray

from snapnav_common.camera import KINECT_RANGE
from snapnav_sim.kernel import BOTTOM, COS, HALF_LENGTH, HALF_WIDTH, SIN, TEXTURE, TOP, Floats, X, Y, kernel
from snapnav_sim.textures import LEVELS, SIZE
from snapnav_sim.world import Room

_HEIGHT, _FLOOR, _CEILING, _TILE, _LAMPS, _AMBIENT, _LIGHT_YAW = range(1, len(Room._fields))
_END, _SIDE, _FLAT = range(3)
"""A surface's number is 4 x its box + one of these faces; the floor and the ceiling are -1."""

_NEAR, _FAR = 0.01, 1000.0
_MIN_RANGE, _MAX_RANGE = KINECT_RANGE
_HOLE_SHARE_SIGMAS = 2.3
_FINER = 1.25
_CHANNELS = 0xFF00FF00FF
_LEVEL_STARTS = np.cumsum([0] + [(SIZE >> level) ** 2 for level in range(LEVELS)])


@kernel
def render(
    boxes: Floats,
    counts: NDArray[np.int64],
    rooms: Floats,
    poses: Floats,
    cameras: Floats,
    texels: NDArray[np.uint32],
    noise: NDArray[np.float32],
    noise_at: NDArray[np.int64],
    depth: NDArray[np.float32],
    colour: NDArray[np.uint8],
) -> None:
    """Fill `depth` (robots, height, width) and, unless it is empty, `colour` (robots, height, width, 3).

    `cameras` is (robots, 6): fx, fy, cx, cy, height and downward pitch. A robot reads unit normal `noise` from
    `noise_at` on; where that is negative its pictures are exact.
    """
    _, height, width = depth.shape
    distance = np.empty((width, height), np.float32)
    surface = np.empty((width, height), np.int32)
    for i in range(len(depth)):
        own, picture = boxes[i, : counts[i]], colour[i] if len(colour) else np.empty((0, 0, 3), np.uint8)
        if cameras[i, 5]:
            _view_pitched(own, rooms[i], poses[i], cameras[i], texels, distance, picture)
        else:
            _trace(own, rooms[i], poses[i], cameras[i, :5], distance, surface)
            if len(picture):
                _shade(own, rooms[i], poses[i], cameras[i, :5], texels, distance, surface, picture)
        if noise_at[i] < 0:
            depth[i] = distance.T
        else:
            add_noise(distance, noise[noise_at[i] :], depth[i], picture)


@kernel
def add_noise(
    distance: NDArray[np.float32], noise: NDArray[np.float32], depth: NDArray[np.float32], colour: NDArray[np.uint8]
) -> None:
    """Fill `depth` (height, width) from the exact `distance` (width, height), and give `colour` its grain."""
    _measure(distance, noise, depth)
    values, grain = colour.reshape(-1), noise[1:]
    for k in range(len(values)):
        values[k] = min(max(values[k] + np.float32(2) * grain[k] + np.float32(0.5), 0), 255)


@kernel
def _view_pitched(
    boxes: Floats,
    room: Floats,
    pose: Floats,
    camera: Floats,
    texels: NDArray[np.uint32],
    distance: NDArray[np.float32],
    colour: NDArray[np.uint8],
) -> None:
    width, height = distance.shape
    fx, fy, cx, cy, eye, pitch = camera
    downs = (np.arange(height) - cy) / fy
    aheads = math.cos(pitch) - downs * math.sin(pitch)
    rows = _FINER * fy * (math.sin(pitch) + downs * math.cos(pitch)) / aheads
    half = _FINER * max(cx, width - 1 - cx) / aheads.min() + 1
    level = np.array((_FINER * fx, _FINER * fy, half, 1 - rows[0], eye))
    shape = int(2 * half) + 2, int(rows[-1] - rows[0]) + 4
    ahead, surface = np.empty(shape, np.float32), np.empty(shape, np.int32)
    shaded = np.empty((shape[1], shape[0], 3), np.uint8)
    _trace(boxes, room, pose, level, ahead, surface)
    if len(colour):
        _shade(boxes, room, pose, level, texels, ahead, surface, shaded)
    for row in range(height):
        y, per_ahead = rows[row] + level[3], 1 / aheads[row]
        top, near_row, lower = int(y), round(y), y - int(y)
        # A level surface's distance goes with the row, so the nearest row's can be made exact.
        exact = (near_row - level[3]) / rows[row] if abs(rows[row]) > 1 else 1.0
        for column in range(width):
            x = half + _FINER * (column - cx) * per_ahead
            left, near_column, right = int(x), int(x + 0.5), x - int(x)
            flat = surface[near_column, near_row] < 0 or surface[near_column, near_row] & 3 == _FLAT
            distance[column, row] = ahead[near_column, near_row] * per_ahead * (exact if flat else 1.0)
            for channel in range(3 if len(colour) else 0):
                above = shaded[top, left, channel] * (1 - right) + shaded[top, left + 1, channel] * right
                below = shaded[top + 1, left, channel] * (1 - right) + shaded[top + 1, left + 1, channel] * right
                colour[row, column, channel] = above * (1 - lower) + below * lower + 0.5


@kernel
def _columns(
    box: Floats, dx: float, dy: float, cos: float, sin: float, camera: Floats, width: int
) -> tuple[int, int, float]:
    """A range of columns that holds all of a box whose centre is (dx, dy) from the camera, and its least depth."""
    ahead, right = dx * cos + dy * sin, dx * sin - dy * cos
    along, across = abs(box[COS] * cos + box[SIN] * sin), abs(box[COS] * sin - box[SIN] * cos)
    deep = along * box[HALF_LENGTH] + across * box[HALF_WIDTH]
    wide = across * box[HALF_LENGTH] + along * box[HALF_WIDTH]
    if ahead + deep <= _NEAR:
        return 0, 0, 0.0
    near, far = 1 / max(ahead - deep, _NEAR), 1 / (ahead + deep)
    low = min((right - wide) * near, (right - wide) * far) * camera[0] + camera[2]
    high = max((right + wide) * near, (right + wide) * far) * camera[0] + camera[2]
    return max(0, math.ceil(low)), min(width, math.floor(high) + 1), ahead - deep


@kernel
def _trace(
    boxes: Floats, room: Floats, pose: Floats, camera: Floats, distance: NDArray[np.float32], surface: NDArray[np.int32]
) -> None:
    """Find the nearest surface at every pixel. Walls go first, because they hide most of the rest."""
    width, height = distance.shape
    fx, fy, cx, cy, eye = camera
    cos, sin = math.cos(pose[2]), math.sin(pose[2])
    per_drop = np.empty(height, np.float32)
    for row in range(height):
        per_drop[row] = fy / (row - cy) if abs(row - cy) > 1e-3 else _FAR
        distance[0, row] = min(per_drop[row] * (eye if per_drop[row] > 0 else eye - room[_HEIGHT]), _FAR)
    for column in range(1, width):
        for row in range(height):
            distance[column, row] = distance[0, row]
    surface[:] = -1
    wall, wall_face = np.full(width, _FAR), np.full(width, -1, np.int32)
    slopes = (np.arange(width) - cx) / fx

    for walls in (True, False):
        for b in range(len(boxes)):
            box = boxes[b]
            if (box[BOTTOM] <= 0 and box[TOP] >= room[_HEIGHT]) != walls:
                continue
            dx, dy = box[X] - pose[0], box[Y] - pose[1]
            begin, end, least = _columns(box, dx, dy, cos, sin, camera, width)
            # The camera and its forward axis in the box's frame.
            x, y = -dx * box[COS] - dy * box[SIN], dx * box[SIN] - dy * box[COS]
            ax, ay = cos * box[COS] + sin * box[SIN], sin * box[COS] - cos * box[SIN]
            for column in range(numba.uintp(begin), numba.uintp(max(begin, end))):
                if least > wall[column]:
                    continue
                slope = slopes[column]
                per_x, per_y = 1 / (ax + slope * ay + 1e-12), 1 / (ay - slope * ax + 1e-12)
                reach_x, reach_y = box[HALF_LENGTH] * abs(per_x), box[HALF_WIDTH] * abs(per_y)
                enter_x, enter_y = -x * per_x - reach_x, -y * per_y - reach_y
                enter = max(enter_x, enter_y, _NEAR)
                leave = min(-x * per_x + reach_x, -y * per_y + reach_y)
                if enter >= leave or enter >= wall[column]:
                    continue
                face = np.int32(4 * b + (_END if enter_x > enter_y else _SIDE))
                if walls:
                    wall[column], wall_face[column] = enter, face
                    continue
                top, bottom = _cover(distance, surface, column, camera, box, enter, face)
                if box[BOTTOM] <= eye <= box[TOP]:
                    continue
                drop = eye - (box[TOP] if eye > box[TOP] else box[BOTTOM])
                back = min(max(math.ceil(cy + drop * fy / leave), 0), height)
                for row in range(back, top) if drop > 0 else range(bottom, back):
                    if 0 < drop * per_drop[row] < distance[column, row]:
                        distance[column, row] = drop * per_drop[row]
                        surface[column, row] = 4 * b + _FLAT
        for column in range(numba.uintp(width if walls else 0)):
            if wall_face[column] >= 0:
                _cover(
                    distance, surface, column, camera, boxes[wall_face[column] >> 2], wall[column], wall_face[column]
                )


@kernel
def _cover(
    distance: NDArray[np.float32],
    surface: NDArray[np.int32],
    column: int,
    camera: Floats,
    box: Floats,
    ahead: float,
    face: np.int32,
) -> tuple[int, int]:
    """Draw an upright face in one column, where nothing nearer is. Returns the rows that it spans."""
    fy, cy, eye, height = camera[1], camera[3], camera[4], distance.shape[1]
    rows_per_metre, here = fy / ahead, np.float32(ahead)
    top = min(max(math.ceil(cy + (eye - box[TOP]) * rows_per_metre), 0), height)
    bottom = min(max(math.ceil(cy + (eye - box[BOTTOM]) * rows_per_metre), 0), height)
    for row in range(numba.uintp(top), numba.uintp(bottom)):
        surface[column, row] = face if here < distance[column, row] else surface[column, row]
        distance[column, row] = min(here, distance[column, row])
    return top, bottom


@kernel
def _measure(distance: NDArray[np.float32], noise: NDArray[np.float32], depth: NDArray[np.float32]) -> None:
    """Depth as a Kinect gives it: noise that grows with range squared, stray holes, shadows at edges, and dead
    patches."""
    width, height = distance.shape
    pixels = width * height
    exact, measured = distance.reshape(-1), np.empty(pixels, np.float32)
    beside, holes = exact[height:], noise[pixels:]
    for k in range(pixels):
        z = exact[k]
        valid = (
            (z >= np.float32(_MIN_RANGE)) & (z <= np.float32(_MAX_RANGE)) & (holes[k] < np.float32(_HOLE_SHARE_SIGMAS))
        )
        measured[k] = z + (np.float32(0.001) + np.float32(0.0015) * z * z) * noise[k] if valid else np.float32(0)
    for k in range(pixels - height):
        shadow = (beside[k] < np.float32(0.8) * exact[k]) & (holes[k] > 0)
        measured[k] = np.float32(0) if shadow else measured[k]
    for row in range(height):
        line, source = depth[row], measured[row:]
        for column in range(width):
            line[column] = source[numba.uintp(column * height)]  # unsigned, which spares the check for a negative index
    for patch in range(3):
        draws = noise[2 * pixels + 4 * patch :]
        row, column = int(abs(draws[0]) * 1000 % 1 * height), int(abs(draws[1]) * 1000 % 1 * width)
        depth[row : row + int(abs(draws[2]) * height / 16), column : column + int(abs(draws[3]) * width / 16)] = 0


@kernel
def _shade(
    boxes: Floats,
    room: Floats,
    pose: Floats,
    camera: Floats,
    texels: NDArray[np.uint32],
    distance: NDArray[np.float32],
    surface: NDArray[np.int32],
    colour: NDArray[np.uint8],
) -> None:
    """Each column is taken in spans of one surface, down which little changes."""
    width, height = distance.shape
    fx, fy, cx, cy, eye = camera
    cos, sin = math.cos(pose[2]), math.sin(pose[2])
    light_x, light_y = math.cos(room[_LIGHT_YAW]), math.sin(room[_LIGHT_YAW])
    per_tile, per_lamp, per_fy, ambient = 1 / room[_TILE], 1 / room[_LAMPS], 1 / fy, room[_AMBIENT]
    floor_levels = np.full(height, -1)  # the same for a whole row
    pixels, pose_x, pose_y = colour.reshape(-1), pose[0], pose[1]
    us, vs, lights = np.empty(height), np.empty(height), np.empty(height)
    for column in range(width):
        slope = (column - cx) / fx
        ray_x, ray_y = cos + slope * sin, sin - slope * cos
        distances, surfaces, end = distance[column], surface[column], 0
        while end < height:
            first, hit = end, surfaces[numba.uintp(end)]
            while end < height and surfaces[numba.uintp(end)] == hit:
                end += 1
            if hit < 0:
                rows = range(numba.uintp(first), numba.uintp(end))
                for row in rows:
                    x, y = pose_x + distances[row] * ray_x, pose_y + distances[row] * ray_y
                    us[row], vs[row] = x * per_tile - np.floor(x * per_tile), y * per_tile - np.floor(y * per_tile)
                    lights[row] = _light(x * per_lamp, y * per_lamp, ambient, row <= cy)
                for row in rows:
                    if floor_levels[row] < 0:
                        floor_levels[row] = _level(distances[row] * per_fy * per_tile * (1 + 0.5 * distances[row]))
                    texture = int(room[_FLOOR] if row > cy else room[_CEILING])
                    texel = _sample(texels, texture, floor_levels[row], us[row], vs[row])
                    _paint(pixels, int(row) * width + column, texel, lights[row])
                continue
            box = boxes[hit >> 2]
            normal_x, normal_y, half = -box[SIN], box[COS], box[HALF_LENGTH]
            if hit & 3 == _END:
                normal_x, normal_y, half = box[COS], box[SIN], box[HALF_WIDTH]
            facing, texture = normal_x * ray_x + normal_y * ray_y, int(box[TEXTURE])
            for row in range(first, end if hit & 3 == _FLAT else first + 1):
                z = distances[row]
                x, y = pose_x + z * ray_x, pose_y + z * ray_y
                dx, dy, light = x - box[X], y - box[Y], _light(x * per_lamp, y * per_lamp, ambient, False)
                u = 0.5 + (dx * box[COS] + dy * box[SIN]) / (2 * box[HALF_LENGTH])
                v = 0.5 + (dy * box[COS] - dx * box[SIN]) / (2 * box[HALF_WIDTH])
                level = _level(z * per_fy / (2 * half * (0.3 + abs(facing))))
                if hit & 3 == _FLAT:
                    _paint(pixels, row * width + column, _sample(texels, texture, level, u, v), light)
                    continue
                # Down an upright face only v changes.
                u = v if hit & 3 == _END else u
                u = u if (facing < 0) == (hit & 3 == _END) else 1 - u  # no face shows it mirrored
                light *= 0.85 - math.copysign(0.15, facing) * (normal_x * light_x + normal_y * light_y)
                per_metre = 1 / (box[TOP] - box[BOTTOM])
                v_at_horizon, v_per_row = (box[TOP] - eye) * per_metre, z * per_fy * per_metre
                for down in range(first, end):
                    texel = _sample(texels, texture, level, u, v_at_horizon + (down - cy) * v_per_row)
                    _paint(pixels, down * width + column, texel, light)


@kernel
def _light(x: float, y: float, ambient: float, ceiling: bool) -> float:
    """At a place that is given in lamp spacings."""
    x, y = x - np.floor(x) - 0.5, y - np.floor(y) - 0.5
    return 12.0 if ceiling & (abs(x) < 0.1) & (abs(y) < 0.1) else ambient + 0.9 * (0.5 - x * x - y * y)


@kernel
def _paint(pixels: NDArray[np.uint8], pixel: int, texel: int, light: float) -> None:
    gain = int(light * 256)
    for channel, shift in enumerate((0, 32, 16)):
        pixels[numba.uintp(3 * pixel + channel)] = min((texel >> shift & 255) * gain >> 8, 255)


@kernel
def _level(share_per_pixel: float) -> int:
    """The halving of a texture at which one pixel covers about one texel."""
    level, covered = 0, int(min(share_per_pixel, 1.0) * SIZE * 1.4)
    while covered > 1 and level < LEVELS - 1:
        level, covered = level + 1, covered >> 1
    return level


@kernel
def _sample(texels: NDArray[np.uint32], texture: int, level: int, u: float, v: float) -> int:
    """Bilinear lookup, in fixed point."""
    size = SIZE >> level
    limit = (size - 1) * 256 - 1
    x, y = min(max(int(u * size * 256) - 128, 0), limit), min(max(int(v * size * 256) - 128, 0), limit)
    at, own = _LEVEL_STARTS[numba.uintp(level)] + (y >> 8) * size + (x >> 8), numba.uintp(texture)
    upper = _blend(_spread(texels[own, numba.uintp(at)]), _spread(texels[own, numba.uintp(at + 1)]), x & 255)
    at += size
    lower = _blend(_spread(texels[own, numba.uintp(at)]), _spread(texels[own, numba.uintp(at + 1)]), x & 255)
    return _blend(upper, lower, y & 255)


@kernel
def _spread(texel: int) -> int:
    """Red, blue and green, each with a spare byte, so that one multiplication serves all three."""
    return (numba.int64(texel) | numba.int64(texel) << 24) & _CHANNELS


@kernel
def _blend(a: int, b: int, weight: int) -> int:
    return (a * (256 - weight) + b * weight) >> 8 & _CHANNELS
