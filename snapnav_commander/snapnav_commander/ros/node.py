"""The commander's lifecycle node."""

import contextlib
import math
import zlib
from functools import partial
from pathlib import Path
from typing import Any

from rclpy.lifecycle import LifecycleState, TransitionCallbackReturn
from sensor_msgs.msg import CameraInfo

from snapnav_commander.commander import CommanderSettings, Decision, Observation
from snapnav_commander.commanders import AnyEncoder, load_encoder, make_commander
from snapnav_commander.encoded_route import EncodedRoute, encode_route
from snapnav_commander.matcher import DEFAULT_MODEL
from snapnav_commander.mission import Mission
from snapnav_commander.ros.debug_image import DebugImage
from snapnav_commander.ros.goals import Goal, GoalServer
from snapnav_common.camera import Camera, Colour
from snapnav_common.command import Cause
from snapnav_common.errors import SnapNavError
from snapnav_common.freshness import FrameInput
from snapnav_common.images import ImageError, to_colour
from snapnav_common.memory import trim_heap
from snapnav_common.motion import CONTROL_PERIOD
from snapnav_common.report import Report
from snapnav_common.ros.conversions import from_aim, seconds, to_camera, to_route
from snapnav_common.ros.node import ManagedNode, NodeSettings
from snapnav_common.ros.recorder import Recorder, RecorderSettings
from snapnav_common.ros.spin import spin
from snapnav_common.route import RouteError
from snapnav_common.route_file import DEFAULT_ROUTES_DIR, load_named_route
from snapnav_common.settings import PathText
from snapnav_msgs import msg
from snapnav_msgs.action import FollowGuidance


class CommanderNodeSettings(CommanderSettings, NodeSettings, RecorderSettings):
    routes_dir: PathText = DEFAULT_ROUTES_DIR
    """The folder of the routes that a goal may name."""


class CommanderNode(ManagedNode[CommanderNodeSettings]):
    def __init__(self, **options: Any) -> None:
        super().__init__("commander", CommanderNodeSettings, **options)
        self._encoder: AnyEncoder | None = None
        self._current: tuple[Goal, Mission] | None = None
        self._fed_back: tuple[float, Any] = (-math.inf, None)
        self._commands = self.create_publisher(msg.Command, "command", 10)
        self._goals, self._recorder, self._debug = GoalServer(self), Recorder(self), DebugImage(self)

    def configure(self) -> None:
        settings = self.settings
        path = Path(settings.model).expanduser() if settings.model else DEFAULT_MODEL
        self._encoder = load_encoder(path, settings.device)
        self.get_logger().info(f"running {path} on {self._encoder.model.device.value}")
        self._frame: Any = None
        self._looked_at = False
        self._camera: Camera | None = None
        self._undecodable = False
        self.listen(CameraInfo, "camera/color/camera_info", self._on_camera_info)
        self._colour = FrameInput(
            self.listen_to_camera("camera/color/image_raw", "compressed", self._on_colour), self.keeper
        )
        self.inputs.append(self._colour)
        self.listen(msg.ControllerStatus, "controller_status", self._on_status, 10)

    def release(self) -> None:
        self._encoder = self._frame = None

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        assert self._encoder is not None
        self._goals.prepare = partial(self._prepare, self._encoder)
        return super().on_activate(state)

    def retune(self, settings: CommanderNodeSettings) -> None:
        super().retune(settings)
        if self._current:
            self._current[1].commander.settings = settings

    def halt(self, reason: str) -> None:
        self._goals.prepare = None
        self._goals.end_waiting(Cause.NOT_ACTIVE, reason)
        self._end(Cause.NOT_ACTIVE, reason)
        self._debug.rest()

    def close(self) -> None:
        self._goals.close()
        self._recorder.close()

    def watch(self) -> None:
        if self._current and self._current[0].handle.is_cancel_requested:
            self._end(Cause.CANCELED, "canceled")
        if prepared := self._goals.take_prepared():
            self._begin(*prepared)
        for goal in self._goals.waiting:
            goal.handle.publish_feedback(FollowGuidance.Feedback(status="preparing the route"))
        self._step()
        route, decision = (
            (self._current[1].commander.route, self._current[1].decision) if self._current else (None, None)
        )
        self._debug.show(self._frame, route, decision, self._colour.problem())

    def _prepare(self, encoder: AnyEncoder, request: FollowGuidance.Goal) -> EncodedRoute:
        if request.route and request.guidance.snapshots:
            raise RouteError("the goal has both guidance and a route name: give one")
        routes_dir = Path(self.settings.routes_dir).expanduser()
        route = load_named_route(routes_dir, request.route) if request.route else to_route(request.guidance)
        return encode_route(encoder, route, self._camera, next(iter(request.resume_from), None))

    def _begin(self, goal: Goal, encoded: EncodedRoute) -> None:
        assert self._encoder is not None
        if self._current:
            self._finish(self._current[0], self._current[1].end(Cause.PREEMPTED, "a newer goal took over"))
        self._current = goal, Mission(make_commander(self._encoder, encoded, self.settings), self.keeper.now)
        self._chronicle = self._recorder.begin(
            encoded.route.name, encoded.route, snapshot=encoded.resume_from or 0, camera=self._newest
        )
        self.get_logger().info(f"following {encoded.route.name!r}: {len(encoded.route.snapshots)} snapshots")

    def _end(self, cause: Cause, message: str) -> None:
        if self._current:
            self._announce(self._current[0], self._current[1].end(cause, message))

    def _on_colour(self, message: Any) -> None:
        if self.active and self._colour.accept_frame(seconds(message), zlib.crc32(message.data), self.odometry.pose):
            self._frame, self._looked_at = message, False
            if self._undecodable:
                self._decode()
            self._step()

    def _on_camera_info(self, message: CameraInfo) -> None:
        with contextlib.suppress(SnapNavError):  # an uncalibrated camera still serves for routes that it taught
            self._camera = to_camera(message)

    def _on_status(self, status: msg.ControllerStatus) -> None:
        if status.new_alarm:
            self._goals.end_waiting(Cause(status.error_code), status.message)
            self._end(Cause(status.error_code), status.message)
        elif self._current and status.goal == self._current[0].number:
            self._current[1].report = Report.of(status, self.keeper.now)

    def _decode(self) -> Colour | None:
        try:
            colour, self._undecodable = to_colour(self._frame), False
        except ImageError as error:
            self._colour.reject(f"cannot be used: {error}")
            colour, self._undecodable = None, True
        return colour

    def _newest(self) -> Colour | None:
        return None if self._frame is None or self._colour.problem() else self._decode()

    def _step(self) -> None:
        if self._current is None:
            return
        goal, mission = self._current
        now, pose, colour = self.keeper.now, self.odometry.pose, None
        new = self._frame is not None and not self._looked_at
        if new and not self._colour.problem() and mission.commander.wants_frame(now, pose):
            colour, self._looked_at = self._decode(), True
        self._announce(goal, mission.step(Observation(now, colour, pose), self._colour.problem()), colour)

    def _announce(self, goal: Goal, decision: Decision, colour: Colour | None = None) -> None:
        """Tell the controller first, then the client. A STOP that names no goal tells the controller that there is
        none."""
        over = decision.ended is not None
        command = msg.Command(
            command=int(decision.command),
            goal=0 if over else goal.number,
            on_the_spot=decision.on_the_spot,
            **from_aim(decision.aim),
        )
        self._commands.publish(self.stamped(command))
        news = (decision.command, decision.next_snapshot, decision.message)
        if news != self._fed_back[1] or self.keeper.now - self._fed_back[0] >= 0.9 * CONTROL_PERIOD:
            self._fed_back = (self.keeper.now, news)
            goal.handle.publish_feedback(
                FollowGuidance.Feedback(
                    next_snapshot=decision.next_snapshot,
                    command=command,
                    confidence=decision.confidence,
                    status=decision.message,
                )
            )
        self.say(self._colour.problem() if not over else "")
        status = "" if over else decision.message
        self._chronicle.note(self.keeper.now, self.odometry.pose, decision.command.word, status, decision.sight(colour))
        if over:
            self._finish(goal, decision)

    def _finish(self, goal: Goal, decision: Decision) -> None:
        assert decision.ended is not None
        self._chronicle.end(self.keeper.now, decision.ended, decision.message)
        goal.end(decision.ended, decision.message, decision.next_snapshot)
        self._current = None
        trim_heap()


def main() -> None:
    spin(lambda: [CommanderNode()])
