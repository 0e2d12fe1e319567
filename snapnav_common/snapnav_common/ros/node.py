"""What SnapNav's lifecycle nodes share."""

import time
import traceback
from collections.abc import Callable
from typing import Any, Literal

import cv2
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from nav_msgs.msg import Odometry
from rclpy.clock import Clock, ClockType
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CompressedImage, Image

from snapnav_common.errors import SnapNavError
from snapnav_common.freshness import Input, OdometryInput, Timekeeper
from snapnav_common.memory import trim_heap
from snapnav_common.model import Device
from snapnav_common.motion import Pose
from snapnav_common.ros.bond import Bond
from snapnav_common.ros.conversions import seconds
from snapnav_common.ros.parameters import Parameters
from snapnav_common.settings import PathText, Settings

WATCH_PERIOD = 0.05
NEWEST_ONLY = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
"""Hears reliable and best-effort publishers alike, and never queues."""

_WATCHES_PER_BOND, _WATCHES_PER_DIAGNOSIS = 2, 20


class InputSettings(Settings):
    autostart: bool = False
    """Configure and activate at once, with no lifecycle manager."""

    image_transport: Literal["raw", "compressed"] = "raw"
    """compressed reads the camera's /compressed or /compressedDepth topic instead."""


class NodeSettings(InputSettings):
    model: PathText = ""
    """An ONNX file. Empty means the default."""

    device: Device = Device.AUTO
    """auto, cpu or cuda. auto takes CUDA where onnxruntime-gpu finds it."""


class ManagedNode[SettingsT: InputSettings](LifecycleNode):
    """A subclass loads in `configure`, is called at 20 Hz of real time in `watch` while active, and makes the robot
    safe in `halt`. Subscriptions made with `listen` last until cleanup. Spin it on a single-threaded executor."""

    settings: SettingsT
    odometry: OdometryInput

    def __init__(self, name: str, settings_type: type[SettingsT], **options: Any) -> None:
        super().__init__(name, **options)
        self.active = False
        self.keeper = Timekeeper()
        self.inputs: list[Input] = []
        self.failure = ""
        """Why the last transition failed."""
        self.reported: Odometry | None = None
        """The last sound odometry, in its sender's own frame."""
        self._settings = Parameters(self, settings_type)
        self._listeners: list[Any] = []
        self._watches, self._said = 0, ""
        self._bond = Bond(self, WATCH_PERIOD * _WATCHES_PER_BOND)
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 5)
        # The steady clock keeps the watchdog running when a simulated one stops.
        self._watchdog = self.create_timer(WATCH_PERIOD, self._on_watch, clock=Clock(clock_type=ClockType.STEADY_TIME))
        self._autostart = self.get_parameter("autostart").value is True

    def configure(self) -> None:
        raise NotImplementedError

    def release(self) -> None:
        """Drop what `configure` loaded."""
        raise NotImplementedError

    def watch(self) -> None:
        raise NotImplementedError

    def halt(self, reason: str) -> None:
        raise NotImplementedError

    def close(self) -> None:
        """Drop what lives as long as the node."""

    def retune(self, settings: SettingsT) -> None:
        self.settings = settings

    def start(self) -> bool:
        """Configure and activate."""
        self._autostart, success = False, TransitionCallbackReturn.SUCCESS
        return bool(self.trigger_configure() == success and self.trigger_activate() == success)

    def stop(self, reason: str) -> None:
        """Make the robot safe and go quiet, whatever the lifecycle state."""
        if self.active:
            self.halt(reason)
            self.active = False
            self._bond.end()

    def now(self) -> float:
        clock = self.get_clock()
        return self.keeper.update(clock.now().nanoseconds * 1e-9, time.monotonic(), clock.ros_time_is_active)

    def stamped(self, message: Any) -> Any:
        message.header.stamp = self.get_clock().now().to_msg()
        return message

    def say(self, trouble: str) -> None:
        """Log what holds the robot up, once, and keep it for the diagnostics. Empty means that nothing does."""
        if trouble and trouble != self._said:
            self.get_logger().warning(trouble)
        self._said = trouble

    def listen(
        self, kind: type, topic: str, callback: Callable[[Any], object], qos: QoSProfile | int = NEWEST_ONLY
    ) -> str:
        """Subscribe until cleanup, with the time brought up to date before each call. Returns the topic's full name."""

        def heard(message: Any) -> None:
            self.now()
            callback(message)

        self._listeners.append(self.create_subscription(kind, topic, heard, qos))
        return str(self._listeners[-1].topic_name)

    def listen_to_camera(self, topic: str, compressed_suffix: str, callback: Callable[[Any], None]) -> str:
        if self.settings.image_transport == "raw":
            return self.listen(Image, topic, callback)
        # As in image_transport, the suffix follows the remapped name.
        return self.listen(CompressedImage, f"{self.resolve_topic_name(topic)}/{compressed_suffix}", callback)

    def on_configure(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._autostart, self.failure = False, ""
        try:
            self.settings = self._settings.read()
            cv2.setNumThreads(1)  # the pictures are small, and waking a pool costs more than it saves
            self.odometry = OdometryInput(self.listen(Odometry, "odom", self._on_odometry), self.keeper)
            self.inputs, self.reported = [self.odometry], None
            self.configure()
        except Exception as error:  # rclpy would swallow it without a word
            self.failure = str(error) if isinstance(error, SnapNavError) else traceback.format_exc()
            self.get_logger().error(f"cannot configure: {self.failure}")
            self.on_cleanup(state)
            return TransitionCallbackReturn.FAILURE
        self._settings.on_change = self.retune
        trim_heap()
        return TransitionCallbackReturn.SUCCESS

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.active = True
        self.get_logger().info("active")
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.stop(f"the {self.get_name()} was deactivated")
        return TransitionCallbackReturn.SUCCESS

    def on_cleanup(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.stop(f"the {self.get_name()} was shut down")
        while self._listeners:
            self.destroy_subscription(self._listeners.pop())
        self._settings.on_change, self.inputs = None, []
        self.release()
        return TransitionCallbackReturn.SUCCESS

    on_shutdown = on_error = on_cleanup

    def destroy_node(self) -> None:
        if self.context.ok():
            self.stop(f"the {self.get_name()} was shut down")
        self.close()
        super().destroy_node()

    def _LifecycleNodeMixin__on_change_state(self, request: Any, response: Any) -> Any:  # noqa: N802
        """rclpy's own handler raises on a transition that the state does not have, which would end the process."""
        transition, available = request.transition, self._state_machine.available_transitions
        if any(
            transition.label == label if transition.label else transition.id == number
            for number, label, *_ in available
        ):
            return super()._LifecycleNodeMixin__on_change_state(request, response)
        state = self._state_machine.current_state[1]
        self.get_logger().error(f"there is no transition {transition.label or transition.id} from {state}")
        return response

    def _on_odometry(self, message: Odometry) -> None:
        self.odometry.accept_pose(seconds(message), pose := Pose.of(message.pose.pose))
        if self.odometry.reported == pose:
            self.reported = message

    def _on_watch(self) -> None:
        if self._autostart:
            self.start()
        if not self.active:
            return
        self.now()
        self.watch()
        self._watches += 1
        if self._watches % _WATCHES_PER_BOND == 0:
            self._bond.beat()
        if self._watches % _WATCHES_PER_DIAGNOSIS == 0:
            self._diagnose()

    def _diagnose(self) -> None:
        problems = {source.name: source.problem() for source in self.inputs}
        trouble = self._said or next(filter(None, problems.values()), "")
        status = DiagnosticStatus(
            level=DiagnosticStatus.WARN if trouble else DiagnosticStatus.OK,
            name=self.get_fully_qualified_name(),
            message=trouble or "ok",
            hardware_id="snapnav",
            values=[KeyValue(key=name, value=problem or "fresh") for name, problem in problems.items()],
        )
        self._diagnostics.publish(self.stamped(DiagnosticArray(status=[status])))
