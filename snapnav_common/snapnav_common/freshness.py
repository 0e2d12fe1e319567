"""Whether an input can be driven on. No sender's clock is trusted to agree with ours: only to tick."""

import math
from collections import deque

from snapnav_common.motion import INPUT_TIMEOUT, Pose

_CLOCK_DRIFT = 0.02
"""The share by which a sender's clock may run slow before its messages count as late."""

_CLOCK_JUMP = 1.0
_SLOWEST = (0.02, 0.03)
"""Fewer metres or radians a second than this are odometry's creep, and not motion."""

_FASTEST = (2.0, 5.0)
"""No base that SnapNav drives covers more metres or radians a second: odometry that does was reset."""

_STOPS_WITHIN = 1.0
"""Seconds after odometry goes silent, so a longer silence explains no longer a jump."""

_START_UP_SECONDS = 1.0


class Timekeeper:
    """Seconds that never jump or stand still, whatever the ROS clock does.

    They follow a simulated clock while it runs, and the steady clock otherwise. A jump costs one INPUT_TIMEOUT, so that
    the robot stops until every input has come anew. `epoch` counts the breaks.
    """

    def __init__(self) -> None:
        self.now, self.epoch = 0.0, 0
        self._ros: float | None = None
        self._steady = self._stalled_for = 0.0

    def update(self, ros: float, steady: float, simulated: bool) -> float:
        if self._ros is not None:
            passed, really_passed = ros - self._ros, steady - self._steady
            self._stalled_for = self._stalled_for + really_passed if passed == 0 else 0.0
            jumped = (
                not 0 <= passed <= _CLOCK_JUMP + 10 * really_passed
                if simulated
                else abs(passed - really_passed) > _CLOCK_JUMP
            )
            if jumped or really_passed > self._stalled_for - INPUT_TIMEOUT > 0:
                self.now, self.epoch = self.now + INPUT_TIMEOUT + 0.01, self.epoch + 1
            elif self._stalled_for > INPUT_TIMEOUT:
                self.now, self.epoch = self.now + really_passed, self.epoch + 1
            else:
                self.now += passed if simulated else really_passed
        self._ros, self._steady = ros, steady
        return self.now


class Trouble:
    """How long a sensor has let a goal down. That is forgiven only as fast as time passes, so that a sensor that mostly
    fails still ends the goal."""

    def __init__(self, time: float) -> None:
        self._sound_at = self._noted_at = time

    def seconds(self, time: float, sound: bool) -> float:
        if sound:
            self._sound_at = min(time, self._sound_at + 2 * (time - self._noted_at))
        self._noted_at = time
        return time - self._sound_at


class Input:
    """A stream of stamped messages. `offset` turns its stamps into the keeper's time, by the quickest delivery yet."""

    def __init__(self, name: str, keeper: Timekeeper) -> None:
        self.name, self._keeper, self._epoch = name, keeper, keeper.epoch
        self.offset = math.inf
        self.stamp = self.taken = self._fresh_at = self._arrived = -math.inf
        self._fault = ""

    def problem(self) -> str:
        """Why the input cannot be driven on; empty if it can."""
        now = self._keeper.now
        if now - self._fresh_at <= INPUT_TIMEOUT:
            return ""
        if self._arrived == -math.inf:
            return f"nothing has come on {self.name}"
        return f"{self.name} {self._fault if self._fault and now - self._arrived < 2 else 'has gone silent'}"

    def accept(self, stamp: float) -> bool:
        """Note a message, and say whether it is fresh."""
        return self._note(self._timely(stamp))

    def reject(self, fault: str) -> None:
        """The message that was accepted last turned out to be useless."""
        self._fresh_at, self._fault = -math.inf, fault

    def _note(self, fault: str) -> bool:
        self._fault = fault
        if not fault:
            self._fresh_at = self.taken
        return not fault

    def _timely(self, stamp: float) -> str:
        now = self._keeper.now
        stamp, last, since = stamp or now, self.stamp, now - self._arrived  # an unstamped message is as old as it looks
        self.stamp, self._arrived = stamp, now
        if stamp == last:
            return "repeats its stamp"
        if stamp < last or self._epoch != self._keeper.epoch:
            self.offset, self._epoch = math.inf, self._keeper.epoch
        self.offset = min(now - stamp, self.offset + _CLOCK_DRIFT * since)
        self.taken = stamp + self.offset
        if stamp < last:
            return "has stamps that go back in time"
        return f"comes over {INPUT_TIMEOUT} s late" if now - self.taken > INPUT_TIMEOUT else ""


class FrameInput(Input):
    """A camera, which is frozen if its picture stays the very same while the robot moves."""

    def __init__(self, name: str, keeper: Timekeeper) -> None:
        super().__init__(name, keeper)
        self._checksum: int | None = None
        self._pose: Pose | None = None
        self._frozen = False

    def accept_frame(self, stamp: float, checksum: int | None, pose: Pose | None) -> bool:
        """`checksum` is None for a frame that may rightly repeat, such as depth with no valid pixel."""
        if checksum is None or checksum != self._checksum:
            self._frozen = False
        elif pose and self._pose:
            seconds = max(self._keeper.now - self._arrived, 0.02)
            self._frozen |= pose.moved_from(self._pose, _SLOWEST[0] * seconds, _SLOWEST[1] * seconds)
        self._checksum, self._pose = checksum, pose
        return self._note(self._timely(stamp) or ("shows the same frame while the robot moves" if self._frozen else ""))


class OdometryInput(Input):
    """Odometry, kept continuous through resets. It is frozen if it stands still while the robot is driven.

    `reported` is the last sound pose as it came.
    """

    def __init__(self, name: str, keeper: Timekeeper) -> None:
        super().__init__(name, keeper)
        self.pose: Pose | None = None
        self.reported: Pose | None = None
        self._history: deque[tuple[float, Pose]] = deque(maxlen=256)
        self._must_move_from = math.inf
        self._frozen = False

    def expect_motion(self, driven: bool) -> None:
        """A base takes a moment to start, and is not expected to have moved before then."""
        self._must_move_from = min(self._must_move_from, self._keeper.now + _START_UP_SECONDS) if driven else math.inf

    def thaw(self) -> None:
        """Give a base that would not move another chance."""
        self._frozen = False

    def accept_pose(self, stamp: float, reported: Pose) -> bool:
        fault = self._timely(stamp)
        if not all(map(math.isfinite, reported)):
            fault = "is not a finite pose"
        if fault:
            return self._note(fault)
        if self.pose is None or self.reported is None:
            self.pose = reported
        elif reported != self.reported:
            seconds = min(max(self.taken - self._history[-1][0], 0), _STOPS_WITHIN) + 0.1
            if not reported.moved_from(self.reported, _FASTEST[0] * seconds, _FASTEST[1] * seconds):
                self.pose = self.pose.then(reported.relative_to(self.reported))
            self._frozen = False
            if self._must_move_from < math.inf:
                self._must_move_from = self._keeper.now
        else:
            self._frozen |= self._keeper.now > self._must_move_from
        self.reported = reported
        self._history.append((self.taken, self.pose))
        return self._note("stands still while the robot is driven" if self._frozen else "")

    def pose_for(self, frames: Input) -> Pose:
        """The pose at which the last frame was taken. Stamps are compared directly where they can be from one clock."""
        slower_by = frames.offset - self.offset
        taken = frames.taken - (slower_by if 0 < slower_by < INPUT_TIMEOUT else 0)
        return min(self._history, key=lambda entry: abs(entry[0] - taken))[1]
