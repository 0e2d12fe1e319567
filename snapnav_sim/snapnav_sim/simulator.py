"""A batch of Turtlebot2s, each in a world of its own."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from snapnav_common.camera import Camera
from snapnav_common.errors import SnapNavError
from snapnav_common.motion import CAMERA_HEIGHT, CONTROL_PERIOD, MAX_SPEED, MAX_TURN_RATE, Pose
from snapnav_sim.dynamics import ODOMETRY_BIAS, clearances, drive
from snapnav_sim.kernel import BOX_COLUMNS, Floats, pack_boxes, with_room_for
from snapnav_sim.render import render
from snapnav_sim.textures import Textures
from snapnav_sim.world import Box, Room, World

KINECT = Camera.from_fov(160, 120)
_NOISE_STARTS = 1 << 18
_STEEPEST = np.radians(75)


class Mount(NamedTuple):
    """A camera's height above the floor, and how far it looks down."""

    height: float = CAMERA_HEIGHT
    pitch: float = 0.0


@cache
def _noise(pixels: int) -> NDArray[np.float32]:
    """Drawing fresh normals would cost more than rendering, so each step reads a random stretch of this table."""
    return np.random.default_rng(0).standard_normal(_NOISE_STARTS + 3 * pixels + 16, np.float32)


class Simulator:
    """A robot's drive depends on its own seed and commands alone, not on the batch or the threads.

    `poses` and `odometry` are (robots, 3), `velocities` is (robots, 2) and `contact` is (robots,). The sensors are one
    step late: they show `sensed_poses`, and the wheels report `sensed_odometry`.
    """

    def __init__(
        self,
        robots: int = 1,
        camera: Camera = KINECT,
        textures: Textures | None = None,
        threads: int = 1,
        mount: Mount | None = None,
        top_speed: float = MAX_SPEED,
    ) -> None:
        self.camera, self.mount, self._fastest = camera, mount or Mount(), np.array((top_speed, MAX_TURN_RATE))
        self.poses, self.sensed_poses, self.odometry, self.sensed_odometry = np.zeros((4, robots, 3))
        self.velocities, self._bias = np.zeros((2, robots, 2))
        self.contact = np.zeros(robots, np.bool_)
        self._textures = textures or Textures()
        self._unpainted: set[int] = set()
        self._boxes = np.zeros((robots, 1, BOX_COLUMNS))
        self._counts = np.zeros(robots, np.int64)
        self._rooms = np.ones((robots, len(Room._fields)))
        self._cameras = np.ones((robots, 6))
        self._noise = _noise(camera.width * camera.height)
        self._noise_states = np.zeros(robots, np.uint64)
        bounds = np.linspace(0, robots, min(threads, robots) + 1).astype(int).tolist()
        self._shares = [slice(first, last) for first, last in pairwise(bounds)]
        self._pool = ThreadPoolExecutor(threads)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._pool.shutdown()

    def place(
        self,
        robot: int,
        world: World,
        pose: Pose,
        seed: int,
        camera: Camera | None = None,
        mount: Mount | None = None,
    ) -> None:
        """Put a robot at rest in a world, with its odometry at the origin. `camera` and `mount` may be its own."""
        self._boxes = with_room_for(len(world.boxes), self._boxes)
        self._boxes[robot, : len(world.boxes)] = pack_boxes(world.boxes)
        self._counts[robot] = len(world.boxes)
        self._rooms[robot] = world.room
        self._unpainted.update(
            (box.texture for box in world.boxes), (world.room.floor_texture, world.room.ceiling_texture)
        )
        lens = (camera or self.camera).resized(self.camera.width, self.camera.height)
        mount = mount or self.mount
        if mount.pitch and max(abs(np.arctan(lens.slopes()[1]) + mount.pitch)) > _STEEPEST:
            raise SnapNavError(f"a pitched camera may look at most {np.degrees(_STEEPEST):.0f} degrees up or down")
        self._cameras[robot] = lens.fx, lens.fy, lens.cx, lens.cy, *mount
        rng = np.random.default_rng(seed)
        self._bias[robot] = rng.normal(0, ODOMETRY_BIAS)
        self._noise_states[robot] = rng.integers(1 << 63)
        self.poses[robot] = self.sensed_poses[robot] = pose
        self.odometry[robot] = self.sensed_odometry[robot] = self.velocities[robot] = self.contact[robot] = 0

    def move_last_box(self, robot: int, box: Box) -> None:
        self._boxes[robot, self._counts[robot] - 1] = pack_boxes([box])

    def remove_last_box(self, robot: int) -> None:
        self._counts[robot] -= 1

    def step(self, velocities: ArrayLike, seconds: float = CONTROL_PERIOD) -> None:
        """Drive with linear and angular `velocities` (robots, 2)."""
        wanted = np.array(velocities, np.float64).reshape(self.velocities.shape)
        if not np.isfinite(wanted).all():
            raise SnapNavError("a velocity is not a finite number")
        self.sensed_poses[:], self.sensed_odometry[:] = self.poses, self.odometry
        # Knuth's 64-bit congruential generator, one per robot.
        self._noise_states = self._noise_states * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
        self._drive(wanted.clip(-self._fastest, self._fastest), seconds, self._noise_at(20))

    def clearances(self, ahead: float = 0.0) -> Floats:
        """The gap (robots,) between each robot and the nearest box, were it `ahead` metres farther on."""
        return clearances(self._boxes, self._counts, self.poses, ahead)

    def depth(self, *, exact: bool = False) -> NDArray[np.float32]:
        """(robots, height, width) in metres, 0 where invalid. `exact` leaves out noise, holes and range limits."""
        return self._sense(None, exact, np.empty((0, 1, 1, 3), np.uint8))

    def rgbd(
        self, poses: Floats | None = None, *, exact: bool = False
    ) -> tuple[NDArray[np.uint8], NDArray[np.float32]]:
        """Colour (robots, height, width, 3) and depth, as the sensors show them or from other `poses` (robots, 3)."""
        colour = np.empty((len(self.poses), self.camera.height, self.camera.width, 3), np.uint8)
        at = None if poses is None else np.array(poses, np.float64).reshape(self.poses.shape)
        return colour, self._sense(at, exact, colour)

    def _noise_at(self, shift: int) -> NDArray[np.int64]:
        return (self._noise_states >> np.uint64(shift)).astype(np.int64) % _NOISE_STARTS

    def _sense(self, poses: Floats | None, exact: bool, colour: NDArray[np.uint8]) -> NDArray[np.float32]:
        depth = np.empty((len(self.poses), self.camera.height, self.camera.width), np.float32)
        self._render(poses, np.full(len(depth), -1) if exact else self._noise_at(44), depth, colour)
        return depth

    def _drive(self, wanted: Floats, seconds: float, noise_at: NDArray[np.int64]) -> None:
        self._in_shares(
            lambda own: drive(
                seconds, wanted[own], self._boxes[own], self._counts[own], self._bias[own], self._noise, noise_at[own],
                self.velocities[own], self.poses[own], self.odometry[own], self.contact[own],
            )
        )  # fmt: skip

    def _render(
        self, poses: Floats | None, noise_at: NDArray[np.int64], depth: NDArray[np.float32], colour: NDArray[np.uint8]
    ) -> None:
        at = self.sensed_poses if poses is None else poses
        if len(colour):
            self._textures.prepare(self._unpainted)
            self._unpainted.clear()

        self._in_shares(
            lambda own: render(
                self._boxes[own], self._counts[own], self._rooms[own], at[own], self._cameras[own],
                self._textures.texels, self._noise, noise_at[own], depth[own], colour[own],
            )
        )  # fmt: skip

    def _in_shares(self, work: Callable[[slice], None]) -> None:
        """Give each thread its robots."""
        others = [self._pool.submit(work, share) for share in self._shares[1:]]
        work(self._shares[0])
        for other in others:
            other.result()
