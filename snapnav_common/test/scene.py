"""A ray tracer and a base for the guard's tests. They share no code with the simulator, and have pitch and drops."""

import math

import numpy as np

from snapnav_common.camera import Camera
from snapnav_common.guard import Guard, GuardSettings
from snapnav_common.motion import STILL, Pose

FLOOR = ((-20, -20, -1), (20, 20, 0))
KINECT = Camera.from_fov(96, 72)


def rays(camera, pitch):
    """(height, width, 3): forward, left and up for each metre of depth."""
    right, down = np.meshgrid(*camera.slopes())
    return np.stack(
        (math.cos(pitch) - down * math.sin(pitch), -right, -math.sin(pitch) - down * math.cos(pitch)), axis=-1
    )


def trace(boxes, pose, camera, settings):
    """Depth of axis-aligned boxes, each given by two corners."""
    cos, sin = math.cos(pose.yaw), math.sin(pose.yaw)
    directions = rays(camera, settings.camera_pitch) @ np.array(((cos, sin, 0), (-sin, cos, 0), (0, 0, 1))) + 1e-12
    eye = np.array((pose.x + cos * settings.camera_x, pose.y + sin * settings.camera_x, settings.camera_height))
    depth = np.full(directions.shape[:2], np.inf)
    for low, high in boxes:
        a, b = (np.array(low) - eye) / directions, (np.array(high) - eye) / directions
        enter, leave = np.minimum(a, b).max(axis=-1), np.maximum(a, b).min(axis=-1)
        depth = np.where((enter < leave) & (enter > 0), np.minimum(depth, enter), depth)
    return np.where((depth >= settings.min_depth) & (depth <= 8), depth, 0).astype(np.float32)


class Robot:
    """Acts on each velocity one step late. `path` holds its poses every 50 ms."""

    def __init__(self, boxes, camera=KINECT, floor=(FLOOR,), **settings):
        self.boxes, self.floor, self.camera = list(boxes), floor, camera
        self.guard = Guard(GuardSettings(**settings))
        self.path, self.velocity, self.time = [Pose(0, 0, 0)], STILL, 0.0

    @property
    def pose(self):
        return self.path[-1]

    def see(self):
        return trace([*self.floor, *self.boxes], self.pose, self.camera, self.guard.settings)

    def drive(self, wanted, seconds):
        for _ in range(round(seconds / 0.2)):
            self.guard.observe(self.see(), self.camera, self.pose, self.pose, self.time)
            verdict = self.guard.limit(wanted, self.velocity)
            for _ in range(4):
                self.path.append(self.pose.then(Pose(self.velocity.linear * 0.05, 0, self.velocity.angular * 0.05)))
            self.velocity, self.time = verdict.velocity, self.time + 0.2
        return verdict

    def least_gap(self):
        """The nearest that the middle of the robot has been to a box."""
        points = np.array(self.path)[:, :2]
        return min(np.linalg.norm(points - points.clip(low[:2], high[:2]), axis=1).min() for low, high in self.boxes)
