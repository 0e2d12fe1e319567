"""The planner's lifecycle node."""

import math
import time
from pathlib import Path
from typing import Any

from geometry_msgs.msg import Point32, PoseStamped
from nav_msgs.msg import OccupancyGrid
from nav_msgs.msg import Path as PathMessage
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import Header

from snapnav_common.command import Cause
from snapnav_common.errors import SnapNavError
from snapnav_common.motion import CONTROL_PERIOD, Pose
from snapnav_common.report import Report
from snapnav_common.ros.node import ManagedNode
from snapnav_common.ros.ranges import Ranges, RangeSettings
from snapnav_common.ros.recorder import Recorder, RecorderSettings
from snapnav_common.ros.spin import spin
from snapnav_msgs import msg
from snapnav_planner.navigation.errand import Errand
from snapnav_planner.navigation.navigator import NavigatorSettings, Step, check_goal
from snapnav_planner.navigation.surveyor import Surveyor
from snapnav_planner.network import DEFAULT_MODEL, load_model
from snapnav_planner.ros.frames import relative_to_robot
from snapnav_planner.ros.goals import Goal, Progress, accept_goals
from snapnav_planner.ros.paths import PathServer
from snapnav_planner.ros.pictures import Drawing
from snapnav_planner.ros.robot import RobotSettings

_STEP_S, _SHOW_S = 0.85 * CONTROL_PERIOD, 0.95
_LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class PlannerNodeSettings(NavigatorSettings, RangeSettings, RecorderSettings):
    match_scans: bool = True
    """Correct the odometry by matching scans to what was seen before. Turn it off for a pose that does not drift."""


class PlannerNode(ManagedNode[PlannerNodeSettings]):
    """`step_s` is how long the last reading took to chart and to plan on, in real seconds."""

    def __init__(self, **options: Any) -> None:
        super().__init__("planner", PlannerNodeSettings, **options)
        self._current: tuple[Goal, Errand] | None = None
        self.surveyor: Surveyor | None = None
        self.step_s, self._recorder = 0.0, Recorder(self)
        self._ways = self.create_publisher(msg.Way, "way", 10)
        self._grid, self._values = (
            self.create_publisher(OccupancyGrid, f"~/{n}", _LATCHED) for n in ("grid", "values")
        )
        self._path = self.create_publisher(PathMessage, "~/path", 1)
        self.robot, self._paths = RobotSettings(self), PathServer(self, self._drawing, self._locate)
        self._servers = [*accept_goals(self, self._on_goal), *self._paths.servers]

    def configure(self) -> None:
        name, self._paths.model = self.settings.model, None
        if name != "dstar":
            self._paths.model = load_model(Path(name).expanduser() if name else DEFAULT_MODEL, self.settings.device)
        model = self._paths.model
        self.get_logger().info(f"running {model.path} on {model.device.value}" if model else "running D* Lite alone")
        self._stepped_at = self._shown_at = self._fed_back_at = -math.inf
        self._ranges = Ranges(self, self._on_reading)
        self.listen(msg.ControllerStatus, "controller_status", self._on_status, 10)

    def release(self) -> None:
        self.surveyor = self._paths.model = None

    def retune(self, settings: PlannerNodeSettings) -> None:
        super().retune(settings)
        if self._current:
            self._current[1].settings = settings

    def halt(self, reason: str) -> None:
        self._paths.end_all(reason)
        self._announce(Step(message=reason, ended=Cause.NOT_ACTIVE))

    def close(self) -> None:
        for server in self._servers:
            server.destroy()
        self._recorder.close()

    def watch(self) -> None:
        self._paths.work()
        self._supervise()
        if self.robot.settings is None:
            self.robot.ask()
        elif self.keeper.now >= self._shown_at + _SHOW_S:
            self._shown_at = self.keeper.now
            self.robot.ask()
            self._show()

    def _problem(self) -> str:
        problems = (*(source.problem() for source in self.inputs), self._ranges.no_camera)
        return next(filter(None, problems), "" if self.robot.settings else "no controller has given the robot's shape")

    def _on_reading(self) -> None:
        robot, odometry, now = self.robot.settings, self.odometry.pose, self.keeper.now
        if now < self._stepped_at + _STEP_S or not (robot and odometry and self._ranges.ready):
            return
        began = time.perf_counter()
        if reading := self._ranges.take():
            self._stepped_at, under_way = now, self._current is not None and self._current[1].navigator is not None
            if self.surveyor is None or not (under_way or self.surveyor.suits(robot)):
                self.surveyor = Surveyor(robot, odometry, self.settings.match_scans)
            if not under_way:
                self.surveyor.keep_up()
            self.surveyor.observe(*reading, self.odometry.pose_for(self._ranges.input))
            if self._current:
                self._current[1].advance(now, self.surveyor, odometry)
                self._supervise()
        self.step_s = time.perf_counter() - began

    def _on_status(self, status: msg.ControllerStatus) -> None:
        if status.new_alarm:
            self._announce(Step(message=status.message, ended=Cause(status.error_code)))
            self.surveyor = None  # the robot may have been carried off
        elif self._current and status.goal == self._current[0].number:
            self._current[1].report = Report.of(status, self.keeper.now)

    def _on_goal(self, goal: Goal, pose: PoseStamped) -> None:
        if not self.active:
            return goal.end(Cause.NOT_ACTIVE, "the planner is not active")
        self.now()
        if not (self.reported and self.odometry.pose) or self.odometry.problem():
            return goal.end(Cause.SENSOR, self.odometry.problem())
        try:
            target = relative_to_robot(pose, self.reported)
            check_goal(0, target.point)
        except SnapNavError as error:
            return goal.end(Cause.INVALID_GOAL, str(error))
        self._end(Cause.PREEMPTED, "a newer goal took over")
        self._current = goal, Errand(self.odometry.pose.then(target), self._paths.model, self.settings, self.keeper.now)
        self._chronicle = self._recorder.begin(title := f"a goal {abs(target.point):.1f} m away")
        self.get_logger().info(f"driving to {title}")
        self._fed_back_at = -math.inf
        return self._supervise()

    def _supervise(self) -> None:
        if self._current:
            goal, errand = self._current
            canceled = Step(message="canceled", ended=Cause.CANCELED)
            self._announce(canceled if goal.canceled else errand.watch(self.keeper.now, self._problem()))

    def _announce(self, step: Step) -> None:
        """Tell the controller first, then the client."""
        if self._current is None:
            return
        (goal, errand), odometry = self._current, self.odometry.pose
        assert odometry is not None
        points = [Point32(x=point.real, y=point.imag) for point in odometry.local(step.way).tolist()]
        self._ways.publish(
            self.stamped(msg.Way(goal=goal.number * (step.ended is None), points=points, spin=step.spin))
        )
        self.say(self._problem() if step.ended is None else "")
        doing = "forward" if len(step.way) else "stop"
        doing = ("left" if step.spin > 0 else "right") if step.spin else doing
        self._chronicle.note(self.keeper.now, odometry, doing, step.message if step.ended is None else "")
        if step.ended is not None:
            self._end(step.ended, step.message)
        elif self.keeper.now >= self._fed_back_at + _STEP_S:
            self._fed_back_at = self.keeper.now
            goal.feed_back(self._progress(errand, step.message))

    def _end(self, cause: Cause, message: str) -> None:
        if self._current:
            self._chronicle.end(self.keeper.now, cause, message)
            self._current[0].end(cause, message)
            self._current = None

    def _progress(self, errand: Errand, status: str) -> Progress:
        assert self.reported is not None
        pose = PoseStamped(header=self.reported.header, pose=self.reported.pose.pose)
        navigator, robot, seconds = errand.navigator, self.robot.settings, self.keeper.now - errand.began
        if navigator is None or robot is None:
            return Progress(pose, seconds, 0.0, 0.0, 0, False, status)
        left, learned = navigator.remaining, navigator.wayfinder.learned
        return Progress(pose, seconds, left, left / robot.max_speed, navigator.recoveries, learned, status)

    def _locate(self, pose: PoseStamped | None) -> Pose:
        """On the chart. None is the robot's own."""
        assert self.surveyor is not None
        assert self.odometry.pose is not None
        here = self.surveyor.localiser.pose_at(self.odometry.pose)
        return here.then(relative_to_robot(pose, self.reported)) if pose else here

    def _drawing(self) -> Drawing:
        if not self.active:
            raise SnapNavError("the planner is not active")
        if self.surveyor is None or self.reported is None:
            raise SnapNavError(f"the planner has no grid yet: {self._problem()}")
        frame = Pose.of(self.reported.pose.pose).then(Pose(0, 0, 0).relative_to(self._locate(None)))
        header = Header(stamp=self.reported.header.stamp, frame_id=self.reported.header.frame_id)
        return Drawing(header, frame, self.surveyor.chart)

    def _show(self) -> None:
        """Only to whoever listens."""
        if self.surveyor is None:
            return
        drawing, navigator = self._drawing(), self._current[1].navigator if self._current else None
        if self._grid.get_subscription_count():
            self._grid.publish(drawing.grid())
        if navigator and self._path.get_subscription_count():
            self._path.publish(drawing.path(navigator.wayfinder.path))
        if navigator and navigator.wayfinder.values and self._values.get_subscription_count():
            self._values.publish(drawing.values(*navigator.wayfinder.values))


def main() -> None:
    spin(lambda: [PlannerNode()])
