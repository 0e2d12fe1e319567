"""Between ROS messages and the core's types."""

import array
import math
from typing import Any

import cv2
import numpy as np
from geometry_msgs.msg import Pose as PoseMessage
from geometry_msgs.msg import PoseStamped
from numpy.typing import NDArray
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from snapnav_common.camera import Camera, Depth
from snapnav_common.command import Aim, Command, Sighting
from snapnav_common.errors import SnapNavError
from snapnav_common.motion import Pose
from snapnav_common.route import Route, RouteError, Snapshot, check_count
from snapnav_msgs import msg

_LARGEST_AIM = 100.0


def seconds(message: Any) -> float:
    """The stamp of a message that has a header."""
    return message.header.stamp.sec + message.header.stamp.nanosec * 1e-9


def from_pose(pose: Pose) -> PoseMessage:
    message = PoseMessage()
    message.position.x, message.position.y = pose.x, pose.y
    message.orientation.z, message.orientation.w = math.sin(pose.yaw / 2), math.cos(pose.yaw / 2)
    return message


def to_goal(x: float, y: float, yaw: float | None, frame: str) -> PoseStamped:
    """With no `yaw` its orientation is all zeros, which leaves the heading free."""
    message = PoseStamped(pose=from_pose(Pose(float(x), float(y), yaw or 0.0)))
    message.header.frame_id = frame
    if yaw is None:
        message.pose.orientation.w = 0.0
    return message


def to_camera(info: CameraInfo) -> Camera:
    """The camera of the published picture. Binning only changes its size, which `Camera.resized` follows."""
    fx, _, cx, _, fy, cy = map(float, info.k[:6])
    roi = info.roi
    return Camera(roi.width or info.width, roi.height or info.height, fx, fy, cx - roi.x_offset, cy - roi.y_offset)


def from_camera(camera: Camera) -> CameraInfo:
    fx, fy, cx, cy = camera.fx, camera.fy, camera.cx, camera.cy
    return CameraInfo(
        width=camera.width,
        height=camera.height,
        distortion_model="plumb_bob",
        d=[0.0] * 5,
        k=[fx, 0.0, cx, 0.0, fy, cy, 0.0, 0.0, 1.0],
        r=[1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0],
        p=[fx, 0.0, cx, 0.0, 0.0, fy, cy, 0.0, 0.0, 0.0, 1.0, 0.0],
    )


def from_pixels(pixels: NDArray[Any], encoding: str) -> Image:
    height, width = pixels.shape[:2]
    data = array.array("B", pixels.tobytes())
    return Image(height=height, width=width, encoding=encoding, step=pixels.nbytes // height, data=data)


def compressed_depth(depth: Depth) -> CompressedImage:
    """As image_transport sends it: 12 bytes that only matter to floats, and a PNG of millimetres."""
    png = cv2.imencode(".png", np.rint(1000 * depth).clip(0, 0xFFFF).astype(np.uint16))[1].tobytes()
    return CompressedImage(format="16UC1; compressedDepth png", data=array.array("B", bytes(12) + png))


def to_aim(message: msg.Command) -> Aim:
    sightings = [Sighting(*(getattr(one, field) for field in Sighting._fields)) for one in message.sighting]
    numbers = (*message.junction, message.angle, *(part for sighting in sightings for part in sighting))
    if not all(abs(number) <= _LARGEST_AIM for number in numbers):
        raise SnapNavError("carries a junction, angle or sighting that is not a sensible number")
    return Aim(next(iter(message.junction), None), abs(message.angle) or None, next(iter(sightings), None))


def from_aim(aim: Aim) -> dict[str, Any]:
    """The fields of a Command."""
    return {
        "junction": [] if aim.junction is None else [aim.junction],
        "angle": aim.angle or 0.0,
        "sighting": [msg.Sighting(**aim.sighting._asdict())] if aim.sighting else [],
    }


def to_route(guidance: msg.Guidance) -> Route:
    check_count(len(guidance.snapshots))
    snapshots = []
    for index, snapshot in enumerate(guidance.snapshots):
        command = Command(snapshot.command) if snapshot.command < len(Command) else Command.FORWARD
        ahead = float(snapshot.ahead[0]) if snapshot.ahead else None
        hints = snapshot.leg or None, round(math.degrees(snapshot.angle), 3) or None
        try:
            snapshots.append(Snapshot(bytes(snapshot.image.data), command, snapshot.label, ahead, *hints))
        except RouteError as error:
            raise RouteError(f"snapshot {index}: {error}") from None
    return Route(guidance.name, tuple(snapshots), bytes(guidance.start.data) or None)


def from_route(route: Route) -> msg.Guidance:
    def picture(data: bytes) -> CompressedImage:
        return CompressedImage(format="png" if data.startswith(b"\x89PNG") else "jpeg", data=array.array("B", data))

    snapshots = [
        msg.Snapshot(
            image=picture(snapshot.image),
            command=int(snapshot.command),
            label=snapshot.label,
            ahead=[] if snapshot.ahead is None else [float(snapshot.ahead)],
            leg=float(snapshot.leg or 0),
            angle=math.radians(snapshot.angle or 0),
        )
        for snapshot in route.snapshots
    ]
    return msg.Guidance(name=route.name, snapshots=snapshots, start=picture(route.start or b""))
