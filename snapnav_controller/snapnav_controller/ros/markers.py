"""`~/markers`: what the guard remembers and watches, and where the robot is sent."""

from typing import Any

import numpy as np
from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Point, Vector3
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from snapnav_common.guard import Guard, Hold
from snapnav_common.guard.surroundings import one_per_square
from snapnav_common.points import Points
from snapnav_common.ros.node import ManagedNode
from snapnav_controller.controller import Motion
from snapnav_controller.ros.orders import Order

_SHOWN_APART = 0.04
_GREY, _BLUE, _PURPLE = (0.4, 0.4, 0.4), (0.24, 0.43, 0.78), (0.6, 0.2, 0.7)
_GREEN, _AMBER, _RED = (0.08, 0.6, 0.3), (0.9, 0.5, 0.0), (0.8, 0.15, 0.15)


class Markers:
    """Each is in the odometry's frame, with the robot's pose, so that its points are relative to the robot."""

    def __init__(self, node: ManagedNode[Any]) -> None:
        self._node, self._topic = node, node.create_publisher(MarkerArray, "~/markers", 1)

    def show(self, guard: Guard, motion: Motion, order: Order) -> None:
        odometry, pose = self._node.reported, self._node.odometry.pose
        if not (self._topic.get_subscription_count() and odometry and pose):
            return

        def marker(name: str, kind: int, points: Points, size: float, colour: tuple[float, float, float]) -> Marker:
            return Marker(
                header=odometry.header,
                ns=name,
                type=kind,
                action=Marker.ADD if len(points) > (kind == Marker.LINE_STRIP) else Marker.DELETE,
                pose=odometry.pose.pose,
                scale=Vector3(x=size, y=size, z=size),
                color=ColorRGBA(r=colour[0], g=colour[1], b=colour[2], a=1.0),
                lifetime=Duration(sec=1),
                points=[Point(x=point.real, y=point.imag) for point in points.tolist()],
            )

        obstacles, (junction, _, sighting) = guard.surroundings.points(), order.aim
        zone = _RED if motion.obstructed else _GREEN if motion.hold is Hold.NONE else _AMBER
        sighted = np.array([complex(sighting.x, sighting.y)] if sighting else [], complex)
        markers = [
            marker("obstacles", Marker.CUBE_LIST, obstacles[one_per_square(obstacles, _SHOWN_APART)], 0.04, _GREY),
            marker("footprint", Marker.LINE_STRIP, _closed(guard.footprint.outline(0.0)), 0.02, _BLUE),
            marker("guard_zone", Marker.LINE_STRIP, _closed(guard.zone(motion.velocity)), 0.02, zone),
            marker(
                "junction", Marker.SPHERE_LIST, np.array([] if junction is None else [junction], complex), 0.15, _AMBER
            ),
            marker("snapshot", Marker.SPHERE_LIST, sighted, 0.15, _PURPLE),
            marker(
                "way",
                Marker.LINE_STRIP,
                np.empty(0, complex) if order.way is None else pose.local(order.way),
                0.02,
                _PURPLE,
            ),
        ]
        self._topic.publish(MarkerArray(markers=markers))


def _closed(outline: Points) -> Points:
    return np.append(outline, outline[0])
