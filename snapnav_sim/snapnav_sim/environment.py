"""The paper's control task as a Gymnasium vector environment: depth and the oracle's command in, velocity out."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from snapnav_common.camera import Camera
from snapnav_common.command import TURN_WINDOW, Command
from snapnav_common.errors import SnapNavError
from snapnav_common.motion import CAMERA_HEIGHT, MAX_SPEED, MAX_TURN_RATE, PAPER_ACTIONS, Velocity
from snapnav_sim.bystanders import Bystanders
from snapnav_sim.engines import engine_named
from snapnav_sim.progress import CRASH_REWARD, REACH_REWARD, Progress
from snapnav_sim.simulator import Mount
from snapnav_sim.suites import Scenario, suite_named
from snapnav_sim.textures import Textures
from snapnav_sim.world import Corner, Split

Observations = dict[str, NDArray[Any]]
PAPER_VIEW = Camera.from_fov(64, 64)


class SnapNavVectorEnv(VectorEnv[Observations, NDArray[Any], NDArray[Any]]):
    """Each episode is a new training world from one of `suites`; benchmark worlds never appear.

    An action is an index into `actions`, or a linear and an angular velocity where that is None. An episode terminates
    on contact or at the goal, and is truncated at its step limit or when the robot leaves the course. `randomise`
    varies the camera's height and pitch and the timing of the commands, and puts people in the way. With the `engine`
    "gazebo", each environment is a Gazebo server, until `close`. To come within `margin` metres of anything counts as
    contact. A robot that `must_stop` arrives by asking for no velocity at the goal; anywhere else that costs as much as
    a crash, but it may go on. Each has `repeats` episodes in one of its `scenarios` before it gets the next.
    """

    def __init__(
        self,
        num_envs: int = 1,
        suites: Sequence[str] = ("paper",),
        *,
        actions: Sequence[Velocity] | None = PAPER_ACTIONS,
        camera: Camera = PAPER_VIEW,
        colour: bool = False,
        textures: Textures | None = None,
        randomise: bool = False,
        margin: float = 0.0,
        must_stop: bool = False,
        repeats: int = 1,
        threads: int = 1,
        engine: str = "fast",
    ) -> None:
        self.metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP}
        self.num_envs = num_envs
        self.simulator, self.progress = engine_named(engine)(num_envs, camera, textures, threads), Progress(num_envs)
        self.bystanders = Bystanders(num_envs)
        self._suites = [suite_named(name) for name in suites]
        self._actions = None if actions is None else np.array(actions)
        self._colour, self._randomise, self._margin = colour, randomise, margin
        self._must_stop, self._repeats = must_stop, repeats
        self.scenarios: dict[int, Scenario] = {}
        self._steps_left, self._episodes = np.zeros((2, num_envs), np.int64)
        self._ended = np.ones(num_envs, np.bool_)

        fastest = np.array((MAX_SPEED, MAX_TURN_RATE), np.float32)
        observed: dict[str, spaces.Space[Any]] = {
            "depth": spaces.Box(0, np.inf, (camera.height, camera.width)),
            "command": spaces.Discrete(len(Command)),
        }
        if colour:
            observed["colour"] = spaces.Box(0, 255, (camera.height, camera.width, 3), np.uint8)
        self.single_observation_space = spaces.Dict(observed)
        self.single_action_space = spaces.Box(-fastest, fastest) if actions is None else spaces.Discrete(len(actions))
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observations, dict[str, Any]]:
        super().reset(seed=seed, options=options)
        self._episodes[:] = 0
        for robot in range(self.num_envs):
            self._begin(robot)
        self._ended[:] = False
        return self._observe(), {}

    def step(
        self, actions: NDArray[Any]
    ) -> tuple[Observations, NDArray[Any], NDArray[Any], NDArray[Any], dict[str, Any]]:
        if self._actions is not None and not self.action_space.contains(actions):
            raise SnapNavError(f"actions must be {self.num_envs} whole numbers from 0 to {len(self._actions) - 1}")
        velocities = actions if self._actions is None else self._actions[actions]
        self.simulator.step(velocities)
        self.progress.update(self.simulator.poses)
        self.bystanders.update(self.simulator, self.progress)
        self._steps_left -= 1
        for robot in np.flatnonzero(self._ended):
            self._begin(int(robot))
        observations, contact = self._observe(), self.simulator.contact.copy()
        if self._margin:
            contact |= self.simulator.clearances() < self._margin
        rewards, success = self.progress.rewards(contact), (observations["command"] == Command.STOP) & ~contact
        if self._must_stop:
            stopped = ~np.reshape(velocities, (-1, 2)).any(axis=1) & ~self._ended
            success = stopped & self.progress.at_goal() & ~contact
            rewards = np.select((success, stopped | contact), (REACH_REWARD, CRASH_REWARD), self.progress.gain)
        terminated = contact | success
        truncated = ~terminated & ((self._steps_left <= 0) | self.progress.off_course())
        self._ended = terminated | truncated
        return observations, rewards, terminated, truncated, {"success": success, "contact": contact}

    def close_extras(self, **_: Any) -> None:
        self.simulator.close()

    def _begin(self, robot: int) -> None:
        rng = self.np_random
        if self._episodes[robot] % self._repeats == 0:
            suite = self._suites[rng.integers(len(self._suites))]
            self.scenarios[robot] = suite(int(rng.integers(1 << 62)), Split.TRAIN)
        self._episodes[robot] += 1
        scenario = self.scenarios[robot]
        camera, height = self.simulator.camera, CAMERA_HEIGHT
        if self._randomise and rng.random() < 0.45:
            height = rng.uniform(0.2, 0.6)
            # Moving the principal point stands in for a small pitch.
            camera = dataclasses.replace(camera, cy=camera.cy - camera.fy * rng.uniform(-0.04, height / 2.5))
        world = self.bystanders.populate(robot, scenario, rng, chance=0.6 if self._randomise else 0)
        self.simulator.place(robot, world, scenario.start, scenario.noise_seed, camera, Mount(height))
        windows = [self._imperfect_window(corner) for corner in scenario.course.corners] if self._randomise else None
        self.progress.start(robot, scenario.course, self.simulator.poses[robot], windows)
        self._steps_left[robot] = scenario.step_limit

    def _imperfect_window(self, corner: Corner) -> tuple[float, float]:
        """When a learned commander might speak. It only stays silent where the walls leave no choice."""
        rng = self.np_random
        if corner.walled and rng.random() < 0.1:
            return -1.0, 0.0
        begin = TURN_WINDOW[0] if rng.random() < 0.3 else rng.uniform(0.7, TURN_WINDOW[0])
        early = rng.uniform(-0.5, 0.9) if rng.random() < 0.15 else rng.normal(0, 0.12)
        return begin + early, TURN_WINDOW[1] + early

    def _observe(self) -> Observations:
        observations: Observations = {"command": self.progress.commands()}
        if self._colour:
            observations["colour"], observations["depth"] = self.simulator.rgbd()
        else:
            observations["depth"] = self.simulator.depth()
        return observations
