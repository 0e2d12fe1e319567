"""What the running stack costs: `./run exec python tools/live_speed.py [DRIVES]`.

`snapnav up` runs as a process of its own, and drives routes on 640x480 frames in real time. They come at 10 Hz, so that
it is plain which frame a velocity answers.
"""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
from geometry_msgs.msg import Twist
from soak import megabytes
from std_srvs.srv import Trigger

from snapnav_bringup.benchmark.episode import teach_scenario
from snapnav_bringup.ros.sandbox import Sandbox
from snapnav_msgs.msg import ControllerStatus
from snapnav_sim.ros.node import SimulatorNode
from snapnav_sim.simulator import Simulator
from snapnav_sim.suites import paper

LARGE_FRAMES = Path(__file__).parent.parent / "snapnav_bringup/config/large_frames.xml"


class TimedRobot(SimulatorNode):
    """`delays` are from a frame's colour being sent, which its depth follows, to each velocity that moves the robot."""

    def __init__(self, **options: Any) -> None:
        super().__init__(paper(0), **options)
        self.delays: list[float] = []
        self.heard_at = self._sent_at = 0.0
        self.create_subscription(Twist, "cmd_vel", self._time_velocity, 1)
        self.create_subscription(ControllerStatus, "controller_status", self._note_heard, 1)

    def publish(self, topic: str, message: Any) -> None:
        if topic == "camera/color/image_raw":
            self._sent_at = time.monotonic()
        super().publish(topic, message)

    def _time_velocity(self, message: Twist) -> None:
        if message.linear.x or message.angular.z:
            self.delays.append(time.monotonic() - self._sent_at)

    def _note_heard(self, _: ControllerStatus) -> None:
        self.heard_at = self.heard_at or time.monotonic()


def main(drives: int) -> None:
    os.environ.setdefault("FASTRTPS_DEFAULT_PROFILES_FILE", str(LARGE_FRAMES))
    route = teach_scenario(Simulator(), paper(0), "timed")
    with Sandbox() as sandbox, sandbox.client() as client:
        robot = TimedRobot(**sandbox.options(rate=10.0, width=640, publish_clock=False))
        sandbox.add(robot)
        command = ["snapnav", "up", "--ros-args", "-r", f"__ns:={sandbox.namespace}"]
        began = time.monotonic()
        environment = {**os.environ, "ROS_DOMAIN_ID": str(sandbox.domain_id)}
        stack = subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True)
        try:
            next(line for line in stack.stderr or () if line.endswith("commander]: active\n"))  # the last to start
            print(f"active after {time.monotonic() - began:.1f} s")
            while not robot.heard_at and stack.poll() is None:
                client.listen(0.1)
            for _ in range(drives):
                robot.simulator.poses[0] = robot.scenario.start
                client.listen(0.5)
                client.call(Trigger, "controller/clear_obstacles")
                ending = client.follow(route)
                print(f"{'arrived' if ending.arrived else ending.message}; {megabytes(stack.pid):.0f} MB", flush=True)
            print(f"torch loaded: {'libtorch' in Path(f'/proc/{stack.pid}/maps').read_text()}")
        finally:
            stack.terminate()
            stack.wait()
    median, slow = 1000 * np.quantile(robot.delays, (0.5, 0.99))
    print(f"found by another process after {robot.heard_at - began:.1f} s")
    print(f"frame to cmd_vel, {len(robot.delays)} times: median {median:.1f} ms, 99th percentile {slow:.1f} ms")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 3)
