"""Wheel odometry, corrected by matching scans to the chart. Without that, a goal 25 m away is missed by metres."""

import numpy as np

from snapnav_common.motion import Pose
from snapnav_common.points import Points, as_pairs
from snapnav_planner.navigation.chart import tree_of

_SCALE_ERRORS = (0.03, 0.05)
"""How far the odometry's distances and turns may be off throughout, as shares."""

_SLIP = 0.03
_NEIGHBOURS, _FARTHEST_MATCH, _ROUNDS = 4, 0.25, 3
_INDEPENDENT = 40
"""A scan's points err together, and count as so many at most."""


class Localiser:
    """An iterated Kalman filter of the `pose` on the chart, and of the odometry's two scales."""

    def __init__(self, odometry: Pose) -> None:
        self._odometry = odometry
        self._state = np.array((0.0, 0.0, 0.0, 1.0, 1.0))
        self._covariance = np.diag(np.square((0, 0, 0, *_SCALE_ERRORS)))

    @property
    def pose(self) -> Pose:
        return Pose(*self._state[:3].tolist())

    def pose_at(self, odometry: Pose) -> Pose:
        """Where the robot is, or was, at a reading near the last."""
        return self.pose.then(self._scaled(odometry.relative_to(self._odometry)))

    def move_to(self, odometry: Pose) -> None:
        change, before = odometry.relative_to(self._odometry), self.pose
        after = self.pose_at(odometry)
        self._odometry, self._state[:3] = odometry, after
        step = after.point - before.point
        jacobian = np.eye(5)
        jacobian[:2, 2], jacobian[:2, 3] = (-step.imag, step.real), (step.real, step.imag)
        jacobian[2, 4] = change.yaw
        noise = np.square(_SLIP * np.array((abs(step), abs(step), abs(step) + abs(change.yaw), 0, 0)))
        self._covariance = jacobian @ self._covariance @ jacobian.T + np.diag(noise)

    def match(self, seen: Points, charted: Points) -> None:
        """Pull points that were `seen`, relative to the robot, onto the lines through the `charted` ones."""
        if min(len(seen), len(charted)) < 2 * _NEIGHBOURS:
            return
        distances, which = tree_of(charted).query(as_pairs(self.pose.place(seen)), _NEIGHBOURS)
        groups = charted[which]
        middles = groups.mean(axis=1)
        spread = groups - middles[:, None]
        moments, sizes = (spread**2).sum(axis=1), (np.abs(spread) ** 2).sum(axis=1)
        along = np.exp(0.5j * np.angle(moments))
        beside = np.abs(((self.pose.place(seen) - middles) / along).real) < 0.06
        usable = (distances[:, 0] < _FARTHEST_MATCH) & (np.abs(moments) > 0.95 * sizes) & beside
        seen, middles, normals = seen[usable], middles[usable], 1j * along[usable]
        errors = 0.015 + 0.003 * np.abs(seen) ** 2
        prior, share = self._state.copy(), min(1.0, _INDEPENDENT / max(len(seen), 1))
        for _ in range(_ROUNDS):
            placed = self.pose.place(seen)
            misses, jacobian = ((placed - middles) / normals).real, np.zeros((len(seen), 5))
            jacobian[:, :2], jacobian[:, 2] = as_pairs(normals), (1j * (placed - self.pose.point) / normals).real
            weighted = jacobian.T * (share / (errors**2 + misses**2))  # Cauchy's weights, which discount a passer-by
            covariance = np.linalg.solve(np.eye(5) + self._covariance @ weighted @ jacobian, self._covariance)
            self._state = prior - covariance @ weighted @ (misses - jacobian @ (self._state - prior))
        self._covariance = (covariance + covariance.T) / 2

    def _scaled(self, change: Pose) -> Pose:
        distances, turns = self._state[3:].tolist()
        return Pose(change.x * distances, change.y * distances, change.yaw * turns)
