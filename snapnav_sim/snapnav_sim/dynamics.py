"""A Turtlebot2's motion: a disc with acceleration limits, wheel slip and biased odometry."""

import math

import numpy as np
from numpy.typing import NDArray

from snapnav_common.motion import HEIGHT, MAX_ACCELERATION, MAX_TURN_ACCELERATION, RADIUS
from snapnav_sim.kernel import BOTTOM, COS, HALF_LENGTH, HALF_WIDTH, SIN, Floats, X, Y, kernel

ODOMETRY_BIAS = (0.03, 0.05)
"""Standard deviations of the share by which an episode's odometry misjudges distance and rotation."""

_SUBSTEPS = 8
_SLIP = 0.03
_ODOMETRY_NOISE = 0.02
_DRIFT_PER_METRE = 0.05


@kernel
def clearance(boxes: Floats, x: float, y: float) -> float:
    """The gap between a robot at (x, y) and the nearest box that it cannot pass under."""
    nearest = 1e6
    for box in boxes:
        if box[BOTTOM] < HEIGHT:
            dx, dy = x - box[X], y - box[Y]
            along = max(abs(dx * box[COS] + dy * box[SIN]) - box[HALF_LENGTH], 0.0)
            across = max(abs(dy * box[COS] - dx * box[SIN]) - box[HALF_WIDTH], 0.0)
            nearest = min(nearest, along * along + across * across)
    return math.sqrt(nearest) - RADIUS


@kernel
def clearances(boxes: Floats, counts: NDArray[np.int64], poses: Floats, ahead: float) -> Floats:
    gaps = np.empty(len(poses))
    for i in range(len(poses)):
        x, y, yaw = poses[i]
        gaps[i] = clearance(boxes[i, : counts[i]], x + ahead * math.cos(yaw), y + ahead * math.sin(yaw))
    return gaps


@kernel
def drive(
    seconds: float,
    wanted: Floats,
    boxes: Floats,
    counts: NDArray[np.int64],
    bias: Floats,
    noise: NDArray[np.float32],
    noise_at: NDArray[np.int64],
    velocities: Floats,
    poses: Floats,
    odometry: Floats,
    contact: NDArray[np.bool_],
) -> None:
    """Move each robot towards its `wanted` velocity (robots, 2). One that has touched anything stays where it is."""
    dt = seconds / _SUBSTEPS
    for i in range(len(poses)):
        draws, own = noise[noise_at[i] :], boxes[i, : counts[i]]
        linear, angular = wanted[i]
        gap = 0.0
        for _ in range(_SUBSTEPS):
            if contact[i]:
                velocities[i] = 0
                break
            velocities[i, 0] += min(max(linear - velocities[i, 0], -MAX_ACCELERATION * dt), MAX_ACCELERATION * dt)
            velocities[i, 1] += min(
                max(angular - velocities[i, 1], -MAX_TURN_ACCELERATION * dt), MAX_TURN_ACCELERATION * dt
            )
            distance = velocities[i, 0] * dt * (1 + _SLIP * draws[0])
            turn = velocities[i, 1] * dt * (1 + _SLIP * draws[1]) + distance * _DRIFT_PER_METRE * draws[2]
            _advance(poses[i], distance, turn)
            reckon(odometry[i], distance, turn, bias[i], draws)
            gap -= abs(distance)
            if gap <= 0:
                gap = clearance(own, poses[i, 0], poses[i, 1])
                contact[i] = gap <= 0


@kernel
def reckon(odometry: Floats, distance: float, turn: float, bias: Floats, draws: NDArray[np.float32]) -> None:
    """Add a motion to `odometry`, with the `bias` and with noise from six unit normal `draws`."""
    _advance(
        odometry,
        distance * (1 + bias[0] + _ODOMETRY_NOISE * draws[3]),
        turn * (1 + bias[1] + _ODOMETRY_NOISE * draws[4]) + distance * _ODOMETRY_NOISE * draws[5],
    )


@kernel
def _advance(pose: Floats, distance: float, turn: float) -> None:
    pose[0] += distance * math.cos(pose[2] + turn / 2)
    pose[1] += distance * math.sin(pose[2] + turn / 2)
    pose[2] += turn
