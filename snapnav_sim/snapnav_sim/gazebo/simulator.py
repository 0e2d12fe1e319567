"""The simulator's interface, with Gazebo's physics and pictures behind it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from snapnav_common.camera import Camera
from snapnav_common.motion import STILL, Pose
from snapnav_sim.dynamics import reckon
from snapnav_sim.gazebo.process import GazeboProcess, find_gazebo
from snapnav_sim.gazebo.sdf import PHYSICS_STEP, export_world
from snapnav_sim.gazebo.turtlebot import WHEEL_RADIUS, WHEEL_SEPARATION, Gazebo, Turtlebot
from snapnav_sim.kernel import Floats
from snapnav_sim.render import add_noise
from snapnav_sim.simulator import Mount, Simulator
from snapnav_sim.textures import Textures
from snapnav_sim.world import Box, World

_FROM_WHEELS = WHEEL_RADIUS * np.array(((0.5, 0.5), (-1 / WHEEL_SEPARATION, 1 / WHEEL_SEPARATION)))
"""From the left and right wheels' turning to the robot's advance and turn."""

_BRAKING_S, _SETTLING_S = 1.0, 0.1
_UNDERGROUND = -10.0

Pixels = tuple[bytes, bytes]


class _Stage:
    """One robot in its server. `moves` are made at the start of the next step."""

    def __init__(self, world: World, robot: Turtlebot, start: Pose, textures: Textures) -> None:
        self.built_from = world, robot
        self.process = GazeboProcess(lambda folder: export_world(folder, world, start, robot, textures))
        self.moves: dict[str, Sequence[float]] = {}
        self.angles, self.motion, self.velocity = np.zeros((3, 2))
        self.pose, self.touched = np.array(start), False
        self.frames: tuple[Pixels, Pixels] | None = None
        """Those from before and after the last step, once the camera runs."""

    def begin(self, velocity: Sequence[float], seconds: float, picture: bool = False) -> None:
        iterations, moves, self.moves = max(1, round(seconds / PHYSICS_STEP)), self.moves, {}
        self.process.ask(iterations=iterations, velocity=list(velocity), moves=moves, picture=picture)

    def finish(self) -> Pixels:
        state, (colour, depth) = self.process.answer()
        self.motion, self.angles = _FROM_WHEELS @ (state["angles"] - self.angles), np.array(state["angles"])
        self.velocity = (_FROM_WHEELS @ state["speeds"]).round(4)
        self.pose, self.touched = np.array(state["pose"]), state["touched"]
        return colour, depth

    def stand(self, seconds: float, picture: bool = False) -> Pixels:
        self.begin(STILL, seconds, picture)
        return self.finish()

    def teleport(self, x: float, y: float, yaw: float) -> None:
        if self.velocity.any():
            self.stand(_BRAKING_S)
        self.moves["turtlebot2"], self.frames = (x, y, 0, yaw), None


class GazeboSimulator(Simulator):
    """A headless server for each robot, stepped together. `poses` and `contact` are Gazebo's own, and odometry
    comes from its wheels. The noise of odometry and of the pictures is the fast simulator's.

    The camera runs from the first time that it is read after `place`. Pictures from other `poses` move the robot there.
    """

    def __init__(self, *arguments: Any, **options: Any) -> None:
        find_gazebo()
        super().__init__(*arguments, **options)
        self._stages: dict[int, _Stage] = {}

    def close(self) -> None:
        while self._stages:
            self._stages.popitem()[1].process.close()
        super().close()

    def place(
        self,
        robot: int,
        world: World,
        pose: Pose,
        seed: int,
        camera: Camera | None = None,
        mount: Mount | None = None,
    ) -> None:
        super().place(robot, world, pose, seed, camera, mount)
        lens = (camera or self.camera).resized(self.camera.width, self.camera.height)
        turtlebot, stage = Turtlebot(lens, mount or self.mount, Gazebo.LOCKSTEP), self._stages.get(robot)
        if stage and stage.built_from == (world, turtlebot) and stage.process.close.alive:
            stage.teleport(*pose)
            self.move_last_box(robot, world.boxes[-1])
        else:
            if stage:
                stage.process.close()
            stage = self._stages[robot] = _Stage(world, turtlebot, pose, self._textures)
        stage.stand(_SETTLING_S)

    def move_last_box(self, robot: int, box: Box) -> None:
        super().move_last_box(robot, box)
        self._stages[robot].moves["loose"] = (box.x, box.y, 0, box.yaw)

    def remove_last_box(self, robot: int) -> None:
        super().remove_last_box(robot)
        self._stages[robot].moves["loose"] = (0, 0, _UNDERGROUND, 0)

    def _drive(self, wanted: Floats, seconds: float, noise_at: NDArray[np.int64]) -> None:
        for robot, stage in self._stages.items():
            stage.begin(STILL if self.contact[robot] else wanted[robot].tolist(), seconds, bool(stage.frames))
        for robot, stage in self._stages.items():
            pixels = stage.finish()
            stage.frames = stage.frames and (stage.frames[1], pixels)
            yaw = self.poses[robot, 2]
            self.poses[robot] = *stage.pose[:2], np.unwrap((yaw, stage.pose[2]))[1]
            self.contact[robot] |= stage.touched
            self.velocities[robot] = 0 if self.contact[robot] else stage.velocity
            distance, turn = stage.motion
            reckon(self.odometry[robot], distance, turn, self._bias[robot], self._noise[noise_at[robot] :])

    def _render(
        self, poses: Floats | None, noise_at: NDArray[np.int64], depth: NDArray[np.float32], colour: NDArray[np.uint8]
    ) -> None:
        for robot, stage in self._stages.items():
            if poses is not None:
                stage.teleport(*poses[robot].tolist())
            if stage.frames is None:
                stage.frames = (stage.stand(PHYSICS_STEP, picture=True),) * 2
            picture = np.frombuffer(stage.frames[0][0], np.uint8).reshape(*depth.shape[1:], 3).copy()
            depth[robot] = np.frombuffer(stage.frames[0][1], np.float32).reshape(depth.shape[1:]).clip(0, 1000)
            if noise_at[robot] >= 0:
                add_noise(depth[robot].T.copy(), self._noise[noise_at[robot] :], depth[robot], picture)
            if len(colour):
                colour[robot] = picture
