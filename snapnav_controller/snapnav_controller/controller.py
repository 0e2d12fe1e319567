"""The controller: a driver's wishes, through the guard, for as long as the robot makes headway."""

from typing import NamedTuple

from snapnav_common.command import Command
from snapnav_common.guard import Guard, GuardSettings, Hold, Verdict
from snapnav_common.motion import CONTROL_PERIOD, MAX_TURN_RATE, STILL, Pose, Velocity
from snapnav_common.settings import live
from snapnav_controller.driver import Driver, Helm, Observation
from snapnav_controller.follower import Follower

_HEADWAY = 0.3
"""The robot is not blocked while it keeps getting this many metres farther from where it was held up."""

_TAKEN_ELSEWHERE, _JUMP = (0.3, 0.5), (0.6, 1.0)
_SPINS = {Command.LEFT: MAX_TURN_RATE, Command.RIGHT: -MAX_TURN_RATE}


class ControllerSettings(GuardSettings):
    patience: float = live(30.0, 1.0, 600.0)
    """Seconds to wait for a blocked way to clear, or for a sensor to come back, before the goal ends."""


class Motion(NamedTuple):
    """`blocked` says that patience has run out."""

    velocity: Velocity
    hold: Hold = Hold.NONE
    blocked: bool = False

    @property
    def obstructed(self) -> bool:
        return Verdict(self.velocity, self.hold).stopped


class Controller:
    """Step it every CONTROL_PERIOD, idle or not, so that the guard keeps track of what is near."""

    def __init__(self, driver: Driver, settings: ControllerSettings | None = None) -> None:
        self.driver, self._settings = driver, settings or ControllerSettings()
        self.guard = Guard(self._settings)
        self.helm, self._follower = Helm(self.guard), Follower()
        self._anchor, self._waited = Pose(0, 0, 0), 0.0
        self.reset()

    def reset(self) -> None:
        """Begin a new goal. The guard remembers on: what blocked the last goal may be where the camera cannot see."""
        self.guard.set_off()
        self.helm.velocity, self._time = STILL, 0.0
        self._driven_to: Pose | None = None

    def retune(self, settings: ControllerSettings) -> None:
        self._settings = self.guard.settings = settings

    def halt(self) -> None:
        """The robot was stopped between steps."""
        self.helm.velocity = STILL

    def step(self, observation: Observation) -> Motion:
        time, command, depth, camera, odometry, depth_odometry, on_the_spot, _, way = observation
        driver = self.driver if way is None else self._follower
        self.guard.observe(depth, camera, depth_odometry or odometry, odometry, time)
        elapsed, self._time = min(time - self._time, 2 * CONTROL_PERIOD), time
        if command is Command.STOP:
            self.halt()
            return Motion(STILL)
        # Once a person has moved the robot, or its odometry has jumped, what it made of the way no longer holds.
        far = _TAKEN_ELSEWHERE if self.helm.velocity == STILL else _JUMP
        if self._driven_to is None or odometry.moved_from(self._driven_to, *far):
            driver.start(odometry)
            self._anchor, self._waited = odometry, 0.0
        self._driven_to = odometry

        if on_the_spot:
            verdict = self.helm.limit(Velocity(0, _SPINS.get(command, 0)))
            if verdict.velocity != STILL:
                self._driven_to = None
        else:
            verdict = driver.drive(observation, self.helm)
        self.helm.velocity = verdict.velocity

        made_good = odometry.relative_to(self._anchor._replace(yaw=driver.direction)).x
        if made_good > _HEADWAY or odometry.distance_to(self._anchor) > 4 * _HEADWAY:
            self._anchor, self._waited = odometry, 0.0
        # Turning to face a planner's new way is no hold-up: it may try several, and keeps its own time.
        elif verdict.hold is not Hold.NONE or (verdict.velocity.linear == 0 and way is None):
            self._waited += elapsed
        blocked, hold = self._waited > self._settings.patience, verdict.hold
        if self.guard.blind and (blocked or hold is not Hold.NONE):
            hold = Hold.OBSTACLE if self.guard.faces_obstacle() else Hold.BLIND
        return Motion(verdict.velocity, hold, blocked)
