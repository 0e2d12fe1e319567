"""How fast the product runs on this machine."""

import os
import statistics
import time
from types import SimpleNamespace
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from snapnav_commander import commander, matcher
from snapnav_commander.encoded_route import encode_route
from snapnav_common.camera import Camera
from snapnav_common.command import Command
from snapnav_common.images import to_colour, to_depth
from snapnav_common.model import Device
from snapnav_common.motion import CONTROL_PERIOD, Pose
from snapnav_common.pictures import encode_jpeg
from snapnav_common.route import Route, Snapshot
from snapnav_controller.controller import Controller
from snapnav_controller.driver import Observation
from snapnav_controller.pilot import Pilot
from snapnav_sim.demonstration import demonstrate
from snapnav_sim.engines import engine_named
from snapnav_sim.environment import PAPER_VIEW
from snapnav_sim.simulator import KINECT, Simulator
from snapnav_sim.suites import paper

_ROBOTS, _SECONDS = 256, 2.0


def tick_ms(snapshots: int = 10) -> float:
    """The median time from a 640x480 colour and depth message to a guarded velocity, on one core, along one drive."""
    cv2.setNumThreads(1)
    simulator = Simulator(camera=Camera.from_fov(640, 480))
    # The pictures are another world's, so that the search never ends and every tick does all its work.
    simulator.place(0, paper(1).world, paper(1).start, 0)
    picture = encode_jpeg(simulator.rgbd()[0][0])
    route = Route("speed", (Snapshot(picture, Command.LEFT),) * (snapshots - 1) + (Snapshot(picture, Command.STOP),))
    network = matcher.Matcher(matcher.load_model(device=Device.CPU))
    guide = commander.Commander(network, encode_route(network, route))
    driver = Controller(Pilot())
    drive, times = demonstrate(simulator, paper(0), 0), []
    for step, (pose, odometry) in enumerate(zip(drive.poses, drive.odometry.tolist(), strict=True)):
        (colour,), (depth,) = simulator.rgbd(pose)
        messages = _message(colour, "rgb8"), _message((1000 * depth).astype(np.uint16), "16UC1")
        now, began = step * CONTROL_PERIOD, time.perf_counter()
        command = guide.step(commander.Observation(now, to_colour(messages[0]))).command
        driver.step(Observation(now, command, to_depth(messages[1]), simulator.camera, Pose(*odometry)))
        times.append(time.perf_counter() - began)
    return 1000 * statistics.median(times)


def simulator_steps_per_s(colour: bool, engine: str = "fast") -> float:
    """On all cores, in furnished worlds: noisy 64x64 depth, or 160x120 RGB-D. Gazebo is one server with one robot."""
    cores, robots = len(os.sched_getaffinity(0)), _ROBOTS if engine == "fast" else 1
    with engine_named(engine)(robots, KINECT if colour else PAPER_VIEW, threads=cores) as simulator:
        for robot in range(robots):
            scenario = paper(robot)
            simulator.place(robot, scenario.world, scenario.start, robot)
        sense, velocities = simulator.rgbd if colour else simulator.depth, np.tile((0.02, 0.4), (robots, 1))
        simulator.step(velocities)
        sense()
        steps, began = 0, time.perf_counter()
        while (elapsed := time.perf_counter() - began) < _SECONDS:
            simulator.step(velocities)
            sense()
            steps += robots
    return steps / elapsed


def _message(pixels: NDArray[Any], encoding: str) -> SimpleNamespace:
    """The fields of a sensor_msgs/Image that are read, so that timing needs no ROS."""
    height, width = pixels.shape[:2]
    step = pixels.nbytes // height
    return SimpleNamespace(
        height=height, width=width, encoding=encoding, is_bigendian=False, step=step, data=pixels.tobytes()
    )
