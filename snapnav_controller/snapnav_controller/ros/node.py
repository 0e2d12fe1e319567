"""The controller's lifecycle node: the only publisher of `cmd_vel`."""

import math
from typing import Any

from rclpy.lifecycle import LifecycleState, TransitionCallbackReturn
from std_msgs.msg import Bool
from std_srvs.srv import Trigger

from snapnav_common.command import Cause, Command
from snapnav_common.errors import SnapNavError
from snapnav_common.freshness import Input
from snapnav_common.guard import Hold
from snapnav_common.model import ModelError
from snapnav_common.motion import CONTROL_PERIOD, STILL
from snapnav_common.ros.node import WATCH_PERIOD, ManagedNode
from snapnav_common.ros.ranges import Ranges, RangeSettings
from snapnav_common.ros.spin import spin
from snapnav_controller.controller import Controller, ControllerSettings, Motion
from snapnav_controller.driver import Observation
from snapnav_controller.drivers import load_driver
from snapnav_controller.ros.base import Base
from snapnav_controller.ros.markers import Markers
from snapnav_controller.ros.nav2 import Nav2Link
from snapnav_controller.ros.orders import Order, Orders
from snapnav_controller.ros.overrides import ALARMS, Overrides
from snapnav_controller.watchdog import Standing, State, Watchdog
from snapnav_msgs import msg

_EARLY = 0.03
"""A frame this much before a step is due starts it, so that the step has a new frame and not one that has waited."""


class ControllerNodeSettings(ControllerSettings, RangeSettings):
    enable_stamped_cmd_vel: bool = False
    """Publish TwistStamped, as Jazzy's diff_drive_controller needs, in place of Twist."""

    base_frame: str = "base_link"
    """The frame of a TwistStamped."""

    require_bumper: bool = False
    """Only drive while `bumper` keeps coming, true or false, so that a dead relay of the safety sensors is noticed."""


class ControllerNode(ManagedNode[ControllerNodeSettings]):
    def __init__(self, **options: Any) -> None:
        super().__init__("controller", ControllerNodeSettings, **options)
        self._core: Controller | None = None
        self._supervisor, self._markers = Watchdog(), Markers(self)
        self._overrides, self._nav2 = Overrides(self, self._supervisor, self._on_override), Nav2Link(self)
        self._status = self.create_publisher(msg.ControllerStatus, "controller_status", 10)
        self.create_service(Trigger, "~/clear_obstacles", self._on_clear_obstacles)
        self.create_service(Trigger, "~/stop_planner", self._on_stop_planner)

    def configure(self) -> None:
        settings = self.settings
        if settings.model and settings.range_sensor == "scan":
            raise SnapNavError("a controller network needs depth pictures, so range_sensor cannot be scan")
        driver, description = load_driver(settings.model, settings.device)
        self._core = Controller(driver, settings)
        self.get_logger().info(f"running {description}")
        self._base = Base(self, settings.enable_stamped_cmd_vel, settings.base_frame)
        self._motion, self._due = Motion(STILL), -math.inf
        self._orders = Orders(self, self._supervisor, self._on_order, self._refuse)
        self._ranges = Ranges(self, self._on_reading, self._enforce)
        if settings.require_bumper:
            bumper: Input = Input(self.listen(Bool, "bumper", lambda _: bumper.accept(0)), self.keeper)
            self.inputs.append(bumper)
        self._overrides.listen_to_teleop(settings.enable_stamped_cmd_vel)

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._supervisor.hear(0, Command.STOP)  # the end of the last goal went unheard
        return super().on_activate(state)

    def release(self) -> None:
        if self._core:
            self._base.close()
        self._core = None

    def retune(self, settings: ControllerNodeSettings) -> None:
        super().retune(settings)
        self._controller.retune(settings)

    def halt(self, reason: str) -> None:
        self._supervisor.fail(Cause.NOT_ACTIVE, reason)
        self._report(self._enforce())

    def watch(self) -> None:
        self._overrides.find_latched()
        if self.keeper.now >= self._due + WATCH_PERIOD:
            self._step()
        standing = self._enforce()
        if self._base.velocity == STILL:
            self._base.send(STILL)
        self._report(standing)

    @property
    def _controller(self) -> Controller:
        assert self._core is not None
        return self._core

    def _on_order(self, begins_goal: bool) -> None:
        if begins_goal:
            self._controller.reset()
            self._motion = Motion(STILL)
            self.odometry.thaw()
            self._base.send(STILL)
        self._enforce()

    def _refuse(self, goal: int, message: str) -> None:
        status = msg.ControllerStatus(goal=goal, state=int(State.FAILED), error_code=int(Cause.BUSY), message=message)
        self._status.publish(self.stamped(status))

    def _on_reading(self) -> None:
        if self.keeper.now >= self._due - _EARLY:
            self._step()

    def _on_override(self, raised: str) -> None:
        if self._core and raised == "wheel_drop":  # the robot is being carried off
            self._core.guard.reset()
        elif self._core and raised in ("bumper", "cliff"):
            self._core.guard.feel()
        if self.active:
            self._enforce()
        if raised:
            cause, message = ALARMS[raised]
            status = msg.ControllerStatus(
                state=int(State.FAILED), error_code=int(cause), message=message, new_alarm=True
            )
            self._status.publish(self.stamped(status))

    def _on_clear_obstacles(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        if self._core:
            self._core.guard.reset()
        response.success, response.message = True, "the guard has forgotten what it saw"
        return response

    def _on_stop_planner(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        """The planner's goals come in three ways, and this ends any of them."""
        response.success = self.active and self._orders.source == "planner" and self._supervisor.goal is not None
        if response.success:
            self._supervisor.fail(Cause.CANCELED, "canceled")
            self._report(self._enforce())
        return response

    def _step(self) -> None:
        """Run the core on the newest frame. It runs when idle too, so that the guard knows what is near."""
        pose, now = self.odometry.pose, self.keeper.now
        if pose is None or not self._ranges.ready:
            return
        # The steps fall in with the camera's rhythm, so that a frame seldom waits for one.
        on_time = self._due if now < self._due else max(self._ranges.came_at, now - CONTROL_PERIOD / 2)
        self._due = on_time + CONTROL_PERIOD
        if not (reading := self._ranges.take()):
            return
        command, spin, aim, way = order = self._orders.order if self._enforce().state is State.DRIVING else Order()
        self._controller.helm.speed_limit = self._nav2.limit(self.settings.max_speed)
        try:
            taken_at = self.odometry.pose_for(self._ranges.input)
            self._motion = self._controller.step(Observation(now, command, *reading, pose, taken_at, spin, aim, way))
        except ModelError as error:
            self._supervisor.fail(Cause.MODEL, str(error))
        if self._supervisor.alarmed(ALARMS["wheel_drop"][1]):  # what it sees while it is carried lies elsewhere
            self._controller.guard.reset()
        if self._motion.blocked:
            why = self._motion.hold.value or "the robot makes no headway"
            self._supervisor.fail(Cause.SENSOR if self._motion.hold is Hold.BLIND else Cause.BLOCKED, f"blocked: {why}")
        if self._enforce().state is State.DRIVING:
            self._base.send(self._motion.velocity)
            self.odometry.expect_motion(self._motion.velocity != STILL)
        self._nav2.report(self._motion)
        self._markers.show(self._controller.guard, self._motion, order)

    def _enforce(self) -> Standing:
        """Stop at once, with no ramp, unless there is a goal, a command to move and nothing against it."""
        problems = (*(source.problem() for source in self.inputs), self._ranges.no_camera, self._orders.problem())
        problem = next(filter(None, problems), "")
        standing = self._supervisor.assess(self.keeper.now, problem, self.settings.patience)
        if standing.state is not State.DRIVING or self._orders.order.command is Command.STOP:
            self._motion = Motion(STILL)
            self._controller.halt()
            self.odometry.expect_motion(False)
            if self._base.velocity != STILL:
                self._base.send(STILL)
        return standing

    def _report(self, standing: Standing) -> None:
        if obstructed := standing.state is State.DRIVING and self._motion.obstructed:
            standing = Standing(State.WAITING, self._motion.hold.value)
        self.say(standing.message)
        status = msg.ControllerStatus(
            goal=self._supervisor.goal or 0,
            state=int(standing.state),
            error_code=int(standing.cause),
            message=standing.message,
            obstructed=obstructed,
        )
        self._status.publish(self.stamped(status))


def main() -> None:
    spin(lambda: [ControllerNode()])
