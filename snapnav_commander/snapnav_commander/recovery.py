"""Finding where a snapshot was, once the robot has evidently driven past it."""

import numpy as np

from snapnav_commander.order import NEAR_ENOUGH
from snapnav_common.command import Command
from snapnav_common.route import Snapshot

_PLAUSIBLE, _LIKELY = 0.2, 0.6
_JUST_BEHIND, _FARTHEST_BACK = 2.0, 8.0
_DEAD_END_S, _SURELY_DEAD_END_S = (10.0, 3.0), 15.0
"""How long the way must be closed before a plausible place and a likely one are taken, and a likely one far back. A
person in the way has mostly left by the longer of these."""


class NearMisses:
    """The places on one leg that were like its snapshot, but not enough to fire it. Places are odometer readings."""

    def __init__(self, snapshot: Snapshot, expected_at: float | None) -> None:
        """`expected_at` is where the route's `leg` puts the snapshot."""
        self._snapshot, self._expected_at = snapshot, expected_at
        self._seen: list[tuple[float, float]] = []

    def note(self, match: float, place: float) -> None:
        if match >= _PLAUSIBLE:
            self._seen = [*(seen for seen in self._seen if seen[1] > place - _FARTHEST_BACK), (match, place)][-500:]

    def best(self, odometer: float, held_up_s: float) -> float | None:
        """The likeliest, if the way ends here or the leg has run out, and the robot can still act on it."""
        expected, stop = self._expected_at, self._snapshot.command is Command.STOP
        slack = 0.5 + 0.06 * (self._snapshot.leg or 0)

        def fits(match: float, place: float) -> bool:
            overshot = odometer - place - self._snapshot.distance
            if stop and (overshot > NEAR_ENOUGH or match < _LIKELY):
                return False
            if expected is not None and abs(place - expected) > 1.5 * slack:
                return False
            closed = held_up_s >= np.interp(match, (_PLAUSIBLE, _LIKELY), _DEAD_END_S)
            if closed and -NEAR_ENOUGH < overshot < _JUST_BEHIND:
                return True
            if expected is not None:
                return odometer > expected + slack or (stop and overshot > NEAR_ENOUGH / 2)
            return held_up_s >= _SURELY_DEAD_END_S and match >= _LIKELY and 0 < overshot < _FARTHEST_BACK

        return max((seen for seen in self._seen if fits(*seen)), default=(0, None))[1]
