"""The controller's lifecycle node: the only publisher of `cmd_vel`."""

import math
import zlib
from typing import Any

from rclpy.lifecycle import LifecycleState, TransitionCallbackReturn
from sensor_msgs.msg import CameraInfo
from std_msgs.msg import Bool
from std_srvs.srv import Trigger

from snapnav_common.camera import Camera, Depth
from snapnav_common.command import Aim, Cause, Command
from snapnav_common.errors import SnapNavError
from snapnav_common.freshness import FrameInput, Input
from snapnav_common.guard import Hold
from snapnav_common.images import ImageError, to_depth
from snapnav_common.model import ModelError
from snapnav_common.motion import CONTROL_PERIOD, STILL
from snapnav_common.ros.conversions import seconds, to_aim, to_camera
from snapnav_common.ros.node import WATCH_PERIOD, ManagedNode, NodeSettings
from snapnav_common.ros.spin import spin
from snapnav_controller.controller import Controller, ControllerSettings, Motion
from snapnav_controller.driver import Observation
from snapnav_controller.drivers import load_driver
from snapnav_controller.ros.base import Base
from snapnav_controller.ros.nav2 import Nav2Link
from snapnav_controller.ros.overrides import ALARMS, Overrides
from snapnav_controller.watchdog import Standing, State, Watchdog
from snapnav_msgs import msg

_SMALLEST_SIDE = 16
_EARLY = 0.03
"""A frame this much before a step is due starts it, so that the step has a new frame and not one that has waited."""


class ControllerNodeSettings(ControllerSettings, NodeSettings):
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
        self._supervisor = Watchdog()
        self._overrides, self._nav2 = Overrides(self, self._supervisor, self._on_override), Nav2Link(self)
        self._status = self.create_publisher(msg.ControllerStatus, "controller_status", 10)
        self.create_service(Trigger, "~/clear_obstacles", self._on_clear_obstacles)

    def configure(self) -> None:
        settings = self.settings
        driver, description = load_driver(settings.model, settings.device)
        self._core = Controller(driver, settings)
        self.get_logger().info(f"running {description}")
        self._base = Base(self, settings.enable_stamped_cmd_vel, settings.base_frame)
        self._order, self._aim, self._motion, self._due = msg.Command(), Aim(), Motion(STILL), -math.inf
        self._frame: Any = None
        self._frame_at = -math.inf
        self._checksum, self._undecodable, self._empty = 0, False, False
        self._camera: Camera | None = None
        self._no_camera = (
            f"nothing has come on {self.listen(CameraInfo, 'camera/depth/camera_info', self._on_camera_info)}"
        )
        self._heartbeat = Input(self.listen(msg.Command, "command", self._on_command, 1), self.keeper)
        self._depth = FrameInput(
            self.listen_to_camera("camera/depth/image_raw", "compressedDepth", self._on_depth), self.keeper
        )
        self.inputs.insert(0, self._depth)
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
        self._core = self._frame = None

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

    def _on_command(self, message: msg.Command) -> None:
        if not self.active:
            return
        self._heartbeat.accept(seconds(message))
        try:
            if message.command >= len(Command):
                raise SnapNavError(f"carries the unknown command {message.command}")
            self._order, self._aim = message, to_aim(message)
        except SnapNavError as error:
            self._heartbeat.reject(str(error))
        else:
            if self._supervisor.hear(message.goal, Command(message.command)):
                self._controller.reset()
                self._motion = Motion(STILL)
                self.odometry.thaw()
                self._base.send(STILL)
        self._enforce()

    def _on_camera_info(self, message: CameraInfo) -> None:
        try:
            self._camera, self._no_camera = to_camera(message), ""
        except SnapNavError as error:
            self._camera, self._no_camera = None, str(error)

    def _on_depth(self, message: Any) -> None:
        if not self.active:
            return
        previous, self._checksum = self._checksum, zlib.crc32(message.data)
        try:
            # A camera that faces a wall it cannot measure repeats itself, rightly. After a bad frame, each is tried.
            repeated = self._checksum == previous
            if self._undecodable or not (repeated and self._empty):
                self._empty = (repeated or self._undecodable) and not _decode(message).any()
        except ImageError as error:
            self._reject_frame(message, error)
            return
        self._undecodable = False
        if self._depth.accept_frame(seconds(message), None if self._empty else self._checksum, self.odometry.pose):
            self._frame, self._frame_at = message, self.keeper.now
            if self.keeper.now >= self._due - _EARLY:
                self._step()

    def _reject_frame(self, message: Any, error: ImageError) -> None:
        self._undecodable = True
        self._depth.accept(seconds(message))
        self._depth.reject(f"cannot be used: {error}")
        self._enforce()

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

    def _step(self) -> None:
        """Run the core on the newest frame. It runs when idle too, so that the guard knows what is near."""
        frame, pose, now = self._frame, self.odometry.pose, self.keeper.now
        if frame is None or pose is None or self._camera is None or self._depth.problem() or self.odometry.problem():
            return
        # The steps fall in with the camera's rhythm, so that a frame seldom waits for one.
        on_time = self._due if now < self._due else max(self._frame_at, now - CONTROL_PERIOD / 2)
        self._frame, self._due = None, on_time + CONTROL_PERIOD
        driving = self._enforce().state is State.DRIVING
        command, taken_at = (
            Command(self._order.command) if driving else Command.STOP,
            self.odometry.pose_for(self._depth),
        )
        self._controller.helm.speed_limit = self._nav2.limit(self.settings.max_speed)
        try:
            observation = Observation(
                now, command, _decode(frame), self._camera, pose, taken_at, self._order.on_the_spot, self._aim
            )
            self._motion = self._controller.step(observation)
        except ImageError as error:
            self._reject_frame(frame, error)
            return
        except ModelError as error:
            self._supervisor.fail(Cause.MODEL, str(error))
        if self._motion.blocked:
            why = self._motion.hold.value or "the robot makes no headway"
            self._supervisor.fail(Cause.SENSOR if self._motion.hold is Hold.BLIND else Cause.BLOCKED, f"blocked: {why}")
        if self._enforce().state is State.DRIVING:
            self._base.send(self._motion.velocity)
            self.odometry.expect_motion(self._motion.velocity != STILL)
        self._nav2.report(self._motion)

    def _enforce(self) -> Standing:
        """Stop at once, with no ramp, unless there is a goal, a command to move and nothing against it."""
        problems = (*(source.problem() for source in self.inputs), self._no_camera, self._heartbeat.problem())
        problem = next(filter(None, problems), "")
        standing = self._supervisor.assess(self.keeper.now, problem, self.settings.patience)
        if standing.state is not State.DRIVING or self._order.command == Command.STOP:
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


def _decode(message: Any) -> Depth:
    depth = to_depth(message)
    if min(depth.shape) < _SMALLEST_SIDE:
        raise ImageError(f"it is only {depth.shape[1]}x{depth.shape[0]} pixels")
    return depth


def main() -> None:
    spin(lambda: [ControllerNode()])
