"""A simulated Turtlebot2 under the real nodes, for a program to send goals to."""

import math
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from typing import Any, Self

from snapnav_bringup.benchmark.episode import teach_scenario
from snapnav_bringup.ros.lockstep import Lockstep
from snapnav_bringup.ros.sandbox import Sandbox
from snapnav_bringup.ros.stack import make_stack
from snapnav_common.motion import CONTROL_PERIOD, MAX_SPEED, Pose
from snapnav_sim.ros.node import SimulatorNode
from snapnav_sim.simulator import Simulator
from snapnav_sim.suites import suite_named
from snapnav_sim.world import Split


class SimulatedRobot:
    """It runs on a thread, on loopback, in a ROS domain and a namespace of its own.

    The world waits for the nodes, so a slow machine makes no sensor late. It runs at up to `pace` times real time.
    The `parameters` go to both nodes. `route` and `route_back` were taught in this world, and `client` is connected.
    """

    def __init__(self, suite: str = "paper", seed: int = 0, pace: float = 10.0, **parameters: Any) -> None:
        self.scenario = suite_named(suite, None)(seed, Split.BENCH)
        self._simulator = Simulator(top_speed=max(parameters.get("max_speed", 0), MAX_SPEED))
        self.route, self.route_back = (
            teach_scenario(self._simulator, self.scenario.as_taught(back), name)
            for back, name in ((False, "there"), (True, "back"))
        )
        self._closing, self.touched = threading.Event(), False
        with ExitStack() as stack:
            stack.enter_context(closing(self._simulator))
            sandbox = stack.enter_context(Sandbox(spinning=False))
            self.namespace, self.domain_id = sandbox.namespace, sandbox.domain_id
            stamped = parameters.get("enable_stamped_cmd_vel", False)
            base = SimulatorNode(self.scenario, self._simulator, **sandbox.options(enable_stamped_cmd_vel=stamped))
            lockstep = Lockstep(sandbox, base, make_stack(**sandbox.options(use_sim_time=True, **parameters)))
            running = stack.enter_context(ThreadPoolExecutor(1, "world")).submit(self._run, lockstep, pace)
            stack.callback(running.result)
            stack.callback(self._closing.set)
            self.client = stack.enter_context(sandbox.client())
            self._stack = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    @property
    def environment(self) -> dict[str, str]:
        """For a process that is to find this robot."""
        return {**os.environ, "ROS_DOMAIN_ID": str(self.domain_id)}

    @property
    def pose(self) -> Pose:
        """The true one."""
        return Pose(*self._simulator.poses[0].tolist())

    @property
    def distance_to_goal(self) -> float:
        """From the end of `route`, in metres."""
        return math.dist(self.pose[:2], self.scenario.course.waypoints[-1])

    def _run(self, lockstep: Lockstep, pace: float) -> None:
        while not self._closing.wait(CONTROL_PERIOD / pace):
            lockstep.step()
            self.touched |= bool(self._simulator.contact[0])
