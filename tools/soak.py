"""Whether the stack's memory stays flat: `./run exec python tools/soak.py [MINUTES]`.

`snapnav up` runs as a process of its own and gets 640x480 frames at 30 Hz in real time. It is sent 200 goals, which
arrive, are cancelled or are invalid, and is taken down and up again after every fourth.
"""

import dataclasses
import os
import statistics
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from nav_msgs.msg import Odometry
from std_srvs.srv import Trigger

from snapnav_bringup.ros.client import Client, Progress
from snapnav_bringup.ros.sandbox import Sandbox
from snapnav_common.command import Command
from snapnav_common.motion import Pose
from snapnav_common.pictures import encode_jpeg
from snapnav_common.route import Route, Snapshot
from snapnav_sim.ros.node import SimulatorNode
from snapnav_sim.simulator import Simulator
from snapnav_sim.suites import paper

GOALS, GOALS_PER_CYCLE = 200, 4


class OutOfTimeError(Exception):
    pass


def megabytes(process: int) -> float:
    return int(Path(f"/proc/{process}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def follow(client: Client, route: Route | str, deadline: float) -> str:
    def watch(_: Progress) -> None:
        if time.monotonic() > deadline:
            raise OutOfTimeError

    try:
        return client.follow(route, watch).cause.name.lower()
    except OutOfTimeError:
        return "canceled"


def main(minutes: float) -> None:
    scenario, camera = paper(0), Simulator()
    camera.place(0, scenario.world, scenario.course.start.then(Pose(0.9, 0, 0)), 0)
    stop = Snapshot(encode_jpeg(camera.rgbd()[0][0]), Command.STOP)
    turn = dataclasses.replace(stop, command=Command.LEFT)
    short = Route("short", (stop,))
    routes: list[Route | str] = [
        short,
        short,
        short,
        "no such route",
        short,
        short,
        Route("long", (turn,) * 255 + (stop,)),
    ]
    endings, sizes = Counter[str](), []
    with Sandbox() as sandbox, sandbox.client() as client:
        robot = SimulatorNode(scenario, **sandbox.options(rate=30.0, width=640, publish_clock=False))
        sandbox.add(robot)
        command = ["snapnav", "up", "--ros-args", "-r", f"__ns:={sandbox.namespace}", "--log-level", "error"]
        stack = subprocess.Popen(command, env={**os.environ, "ROS_DOMAIN_ID": str(sandbox.domain_id)})
        robot.create_subscription(Odometry, "odom", lambda _: endings.update(["frames"]), 100)
        try:
            began = time.monotonic()
            for goal in range(GOALS):
                deadline = began + (goal + 1) * minutes * 60 / GOALS
                robot.simulator.poses[0] = scenario.start
                client.listen(0.2)
                client.call(Trigger, "controller/clear_obstacles")
                endings[follow(client, routes[goal % len(routes)], deadline - 1)] += 1
                if goal % GOALS_PER_CYCLE == GOALS_PER_CYCLE - 1:
                    for label in ("deactivate", "cleanup", "configure", "activate"):
                        for node in ("commander", "controller"):
                            if not client.call(
                                ChangeState, f"{node}/change_state", transition=Transition(label=label)
                            ).success:
                                raise RuntimeError(f"the {node} did not {label}")
                client.listen(deadline - time.monotonic())
                sizes.append(megabytes(stack.pid))
                if len(sizes) % 20 == 0:
                    print(
                        f"{len(sizes)} goals: {statistics.median(sizes[-20:]):.0f} MB, at most {max(sizes[-20:]):.0f}",
                        flush=True,
                    )
            print(f"{endings.pop('frames') / (time.monotonic() - began):.1f} frames a second; {dict(endings)}")
        finally:
            stack.terminate()
            stack.wait()


if __name__ == "__main__":
    main(float(sys.argv[1]) if sys.argv[1:] else 30)
