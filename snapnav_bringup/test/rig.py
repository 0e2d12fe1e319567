"""Real nodes over real DDS, round a simulated robot that can be made to misbehave."""

import copy
import dataclasses
import functools
import os
import subprocess
import sys
import time

import numpy as np
from geometry_msgs.msg import Twist, TwistStamped
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState, GetState
from rcl_interfaces.srv import SetParameters
from rclpy.action import ActionClient
from rclpy.node import Node
from rclpy.parameter import Parameter

from snapnav_bringup.benchmark.episode import teach_scenario
from snapnav_bringup.ros.stack import make_stack
from snapnav_common.command import Cause, Command
from snapnav_common.motion import Pose
from snapnav_common.pictures import encode_jpeg
from snapnav_common.ros.conversions import from_route
from snapnav_common.route import Route, Snapshot
from snapnav_msgs.action import FollowGuidance
from snapnav_sim.ros.node import SimulatorNode
from snapnav_sim.simulator import Simulator
from snapnav_sim.suites import paper
from snapnav_sim.world import Box, World

COLOUR, DEPTH, ODOM = "camera/color/image_raw", "camera/depth/image_raw", "odom"
NEVER_SEEN = encode_jpeg(
    np.random.default_rng(0).integers(256, size=(6, 8, 3), dtype=np.uint8).repeat(20, 0).repeat(20, 1)
)
ENDLESS = Route("endless", (Snapshot(NEVER_SEEN, Command.STOP),))
"""A route whose one snapshot does not come, so that the robot keeps driving."""


def until(condition, timeout=30.0):
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition did not come true in time"
        time.sleep(0.005)
    return value


def corridor(width=1.4):
    """20 m long, and lined with a benchmark world's textures."""
    base = paper(0)
    textures = [box.texture for box in base.world.boxes]
    walls = [
        Box(x, side, 0, 1, 1, 0, 2, textures[3 * x + (side > 0)])
        for x in range(-1, 21)
        for side in (-width / 2 - 0.5, width / 2 + 0.5)
    ]
    world = World(base.world.room, (*walls, Box(21, 0, 0, 1, 3, 0, 2, textures[0])))
    return dataclasses.replace(base, world=world, start=Pose(0, 0, 0))


@functools.cache
def taught(seed):
    return teach_scenario(Simulator(), paper(seed), f"paper-{seed}")


class FaultyRobot(SimulatorNode):
    """`faults` maps a topic to a function of the message and the last sound one, whose result is sent in its place.

    `sound_at` has the simulated and the real time of each topic's last sound message, and `velocities` both times with
    each velocity that came.
    """

    def __init__(self, scenario, **options):
        super().__init__(scenario, **options)
        self.faults, self.sound, self.sound_at, self.velocities = {}, {}, {}, []

    @property
    def times(self):
        return np.array((self._time, time.monotonic()))

    def publish(self, topic, message):
        if fault := self.faults.get(topic):
            message = fault(copy.deepcopy(message), copy.deepcopy(self.sound.get(topic)))
        else:
            self.sound[topic], self.sound_at[topic] = message, self.times
        if message is not None:
            super().publish(topic, message)

    def _on_velocity(self, message):
        super()._on_velocity(message)
        self.velocities.append((self.times, self._velocity))

    def moving(self):
        return bool(self.velocities) and self.velocities[-1][1].linear > 0

    def stopped_at(self, since):
        """When the first zero velocity came that was sent after these times."""
        return next((times for times, velocity in self.velocities if times[1] >= since[1] and not any(velocity)), None)

    def run_for(self, seconds):
        deadline = self._time + seconds
        until(lambda: self._time >= deadline)


class Rig:
    """`nodes` run in this process; others can be `spawn`ed. The robot's sensors run at 30 Hz unless told otherwise."""

    def __init__(self, sandbox, scenario=None, nodes=("commander", "controller"), active=True, robot=(), **parameters):
        self.sandbox, self.processes, self.feedback = sandbox, [], []
        stamped = parameters.get("enable_stamped_cmd_vel", False)
        self.twist = TwistStamped if stamped else Twist
        robot = {"rate": 30.0, "enable_stamped_cmd_vel": stamped, **dict(robot)}
        self.simulated = robot.get("publish_clock", True)
        self.robot = FaultyRobot(scenario or corridor(), **sandbox.options(**robot))
        self.nodes = {}
        for node in make_stack(**sandbox.options(use_sim_time=self.simulated, **parameters)):
            if node.get_name() in nodes:
                self.nodes[node.get_name()] = node
                assert not active or node.start()
            else:
                node.destroy_node()
        self.probe = Node("probe", **sandbox.options())
        self._action = ActionClient(self.probe, FollowGuidance, "follow_guidance")
        sandbox.add(self.robot, self.probe, *self.nodes.values())
        self.client = sandbox.client()

    def close(self):
        self.client.close()
        for process in self.processes:
            process.kill()
            process.wait()

    def spawn(self, module, *arguments, **options):
        """Run a module's `main` as a process in this graph."""
        command = [sys.executable, "-c", f"from {module} import main; main()", *map(str, arguments)]
        self.processes.append(
            subprocess.Popen(command, env={**os.environ, "ROS_DOMAIN_ID": str(self.sandbox.domain_id)}, **options)
        )
        return self.processes[-1]

    def ros_args(self):
        namespace, clock = self.sandbox.namespace, f"use_sim_time:={self.simulated}".lower()
        return [
            "--ros-args",
            "-r",
            f"__ns:={namespace}",
            "-r",
            f"/clock:={namespace}/clock",
            "-p",
            "autostart:=true",
            "-p",
            clock,
        ]

    def send(self, goal=ENDLESS):
        """Returns the goal's handle."""
        goal = FollowGuidance.Goal(guidance=from_route(goal)) if isinstance(goal, Route) else goal
        assert self._action.wait_for_server(30)
        sent = self._action.send_goal_async(goal, lambda message: self.feedback.append(message.feedback))
        until(sent.done)
        handle = sent.result()
        handle.ending = handle.get_result_async()
        return handle

    def drive(self):
        """Send the endless route, and wait until the robot is under way."""
        handle = self.send()
        until(lambda: self.robot.moving() and self.robot.simulator.velocities[0, 0] > 0.1)
        return handle

    def ending(self, handle, timeout=30.0):
        """The cause and the message."""
        until(handle.ending.done, timeout)
        result = handle.ending.result().result
        return Cause(result.error_code), result.error_msg

    def publisher(self, kind, topic, qos=10):
        publisher = self.probe.create_publisher(kind, topic, qos)
        until(publisher.get_subscription_count)
        return publisher

    def record(self, kind, topic):
        messages = []
        self.probe.create_subscription(kind, topic, messages.append, 100)
        return messages

    def change(self, node, transition):
        transition = Transition(label=transition) if isinstance(transition, str) else Transition(id=transition)
        return self.client.call(ChangeState, f"{node}/change_state", transition=transition).success

    def activate(self):
        assert all(self.change(node, step) for node in self.nodes for step in ("configure", "activate"))

    def state(self, node):
        return self.client.call(GetState, f"{node}/get_state").current_state.label

    def set(self, node, name, value):
        parameters = [Parameter(name, value=value).to_parameter_msg()]
        return self.client.call(SetParameters, f"{node}/set_parameters", parameters=parameters).results[0]
