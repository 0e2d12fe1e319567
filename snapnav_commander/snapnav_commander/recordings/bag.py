"""A ROS 1 or ROS 2 bag, through rosbags."""

import math
import re
import sqlite3
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from rosbags.highlevel import AnyReader, AnyReaderError
from rosbags.interfaces import Connection
from rosbags.rosbag1 import ReaderError as Ros1ReaderError
from rosbags.rosbag2 import ReaderError as Ros2ReaderError
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_typestore

from snapnav_commander.recordings.recording import Frames, Recording
from snapnav_common.camera import Colour, Depth
from snapnav_common.errors import SnapNavError
from snapnav_common.images import ImageError, to_colour, to_depth
from snapnav_common.motion import Pose
from snapnav_common.pictures import shrink
from snapnav_common.route import LONGEST_SIDE

_PICTURES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
_LONGEST_SKIP = 30
_LONGEST_ODOMETRY_GAP = 2e9
_SAME_MOMENT, _LONGEST_LAG = 0.02, 15
"""Colour and depth belong together within so many seconds by their stamps, and may be recorded so many frames apart."""


class RgbdRecording(NamedTuple):
    pairs: Iterator[tuple[Colour, Depth]]
    fov_deg: float | None


@contextmanager
def open_bag(path: Path, topic: str | None, odom_topic: str | None) -> Iterator[Recording]:
    """Frames and odometry are paired by when they were recorded, because their senders' clocks may differ."""
    with _reading(path) as reader, ExitStack() as stack:
        yield _read(reader, stack, _colour_topic(reader, topic), odom_topic)


@contextmanager
def open_rgbd(path: Path, topic: str | None, depth_topic: str | None, most: int) -> Iterator[RgbdRecording]:
    """At `most` so many colour frames, evenly spread, each with the depth that was taken with it."""
    with _reading(path) as reader:
        topic = _colour_topic(reader, topic)
        if not (
            depth_topic := _choose(_cameras(reader, depth_topic, _is_depth), depth_topic, "depth", "--depth-topic")
        ):
            raise SnapNavError(f"the bag has no depth pictures; its topics are {', '.join(sorted(reader.topics))}")
        frames = [_first(reader, name).header.frame_id for name in (topic, depth_topic)]
        if frames[0] != frames[1]:
            raise SnapNavError(
                f"{depth_topic} is in the frame {frames[1]!r} and {topic} in {frames[0]!r}: record depth that is "
                "registered to the colour camera"
            )
        with closing(_pairs(reader, topic, depth_topic, most)) as pairs:
            yield RgbdRecording(pairs, _fov_deg(reader, topic))


def read_texts(path: Path, names: tuple[str, ...]) -> list[list[str]]:
    """The messages of each std_msgs/String topic that has one of these names, in any namespace."""
    with _reading(path) as reader:
        topics = [topic for topic in _topics(reader, ("std_msgs/msg/String",)) if topic.endswith(names)]
        decode: Callable[[bytes, str], Any] = reader.deserialize
        return [
            [decode(data, link.msgtype).data for link, _, data in reader.messages(_links(reader, topic))]
            for topic in topics
        ]


@contextmanager
def _reading(path: Path) -> Iterator[AnyReader]:
    try:
        with AnyReader([path], default_typestore=get_typestore(Stores.ROS2_JAZZY)) as reader:
            yield reader
    except (AnyReaderError, Ros1ReaderError, Ros2ReaderError, SerdeError, sqlite3.Error) as error:
        raise SnapNavError(f"{path} cannot be read as a bag: {error}") from None


def _first(reader: AnyReader, topic: str) -> Any:
    for link, _, data in reader.messages(_links(reader, topic)):
        return reader.deserialize(data, link.msgtype)
    return None


def _is_colour(topic: str, message: Any) -> bool:
    return "depth" not in topic.lower().replace("depthai", "") and to_colour(message).size > 0


def _is_depth(_: str, message: Any) -> bool:
    return to_depth(message).size > 0


def _cameras(reader: AnyReader, wanted: str | None, fits: Callable[[str, Any], bool]) -> list[str]:
    """The picture topics to choose from: all, if one is `wanted` by name."""
    topics, fitting = _topics(reader, _PICTURES), []
    for topic in topics if wanted is None else ():
        raw = re.sub("/compressed(Depth)?$", "", topic)  # a camera's compressed topic is the same camera
        with suppress(ImageError):
            fitting += [topic] if (raw == topic or raw not in topics) and fits(topic, _first(reader, topic)) else []
    return fitting if wanted is None else topics


def _colour_topic(reader: AnyReader, wanted: str | None) -> str:
    if topic := _choose(_cameras(reader, wanted, _is_colour), wanted, "colour", "--topic"):
        return topic
    raise SnapNavError(f"the bag has no colour pictures; its topics are {', '.join(sorted(reader.topics)) or 'none'}")


def _fov_deg(reader: AnyReader, topic: str) -> float | None:
    info_topic = topic.removesuffix("/compressed").rpartition("/")[0] + "/camera_info"
    info = _first(reader, info_topic) if info_topic in _topics(reader, ("sensor_msgs/msg/CameraInfo",)) else None
    focal = 0 if info is None else (info.k if reader.is2 else info.K)[0]
    return math.degrees(2 * math.atan(info.width / 2 / focal)) if info is not None and focal > 0 else None


def _pairs(reader: AnyReader, topic: str, depth_topic: str, most: int) -> Generator[tuple[Colour, Depth], None, None]:
    stride, count = math.ceil(sum(link.msgcount for link in _links(reader, topic)) / most), 0
    waiting: dict[str, deque[tuple[float, Any]]] = {name: deque(maxlen=_LONGEST_LAG) for name in (topic, depth_topic)}
    for link, _, data in reader.messages(_links(reader, topic) + _links(reader, depth_topic)):
        count += link.topic == topic
        if link.topic == topic and count % stride:
            continue
        message: Any = reader.deserialize(data, link.msgtype)
        stamp = message.header.stamp.sec + 1e-9 * message.header.stamp.nanosec
        others = waiting[depth_topic if link.topic == topic else topic]
        if partners := [other for then, other in others if abs(then - stamp) <= _SAME_MOMENT]:
            while others.popleft()[1] is not partners[0]:
                pass
            colour, depth = (message, partners[0]) if link.topic == topic else (partners[0], message)
            yield to_colour(colour), to_depth(depth)
        else:
            waiting[link.topic].append((stamp, message))


def _read(reader: AnyReader, stack: ExitStack, topic: str, odom_topic: str | None) -> Recording:
    times = np.array([time for _, time, _ in reader.messages(_links(reader, topic))])
    cursor = _Cursor(reader, _links(reader, topic), times)
    stack.callback(cursor.close)

    odom_topic = (
        None
        if odom_topic == "none"
        else _choose(_topics(reader, ("nav_msgs/msg/Odometry",)), odom_topic, "odometry", "--odom-topic")
    )
    return Recording(
        Frames(len(times), cursor.read),
        (len(times) - 1) * 1e9 / np.ptp(times) if np.ptp(times) else None,
        _odometry(reader, odom_topic, times) if odom_topic else None,
        _fov_deg(reader, topic),
    )


def _topics(reader: AnyReader, kinds: tuple[str, ...]) -> list[str]:
    return sorted({link.topic for link in reader.connections if link.msgtype in kinds and link.msgcount})


def _links(reader: AnyReader, topic: str) -> list[Connection]:
    return [link for link in reader.connections if link.topic == topic]


def _choose(topics: list[str], wanted: str | None, kind: str, option: str) -> str | None:
    if wanted is not None:
        topics, offered = [name for name in topics if name.strip("/") == wanted.strip("/")], topics
        if not topics:
            raise SnapNavError(f"the bag has no {kind} topic {wanted}; it has {', '.join(offered) or 'none'}")
    if len(topics) > 1:
        raise SnapNavError(f"the bag has several {kind} topics; choose with {option}: {', '.join(topics)}")
    return topics[0] if topics else None


def _odometry(reader: AnyReader, topic: str, times: NDArray[np.int64]) -> NDArray[np.float64]:
    rows = []
    for link, time, data in reader.messages(_links(reader, topic)):
        message: Any = reader.deserialize(data, link.msgtype)
        rows.append((time - times[0], *Pose.of(message.pose.pose)))
    table = np.array(rows)
    table, since = table[np.isfinite(table).all(axis=1)], times - times[0]
    if np.diff(np.concatenate(([0], table[:, 0].clip(0, since[-1]), since[-1:]))).max() > _LONGEST_ODOMETRY_GAP:
        raise SnapNavError(f"{topic} does not cover the whole drive; use --odom-topic none to go by the pictures")
    return np.column_stack(
        [np.interp(since, table[:, 0], column) for column in (table[:, 1], table[:, 2], np.unwrap(table[:, 3]))]
    )


class _Cursor:
    """Reads on where it is for a frame that comes soon, and seeks for any other."""

    def __init__(self, reader: AnyReader, links: list[Connection], times: NDArray[np.int64]) -> None:
        self._reader, self._links, self._times = reader, links, times
        self._messages, self._next = reader.messages(links), 0

    def read(self, index: int) -> Colour:
        if not 0 <= index - self._next <= _LONGEST_SKIP:
            self.close()
            self._messages = self._reader.messages(self._links, start=int(self._times[index]))
            self._next = int(np.searchsorted(self._times, self._times[index]))
        for _ in range(index - self._next + 1):
            link, _, data = next(self._messages)
        self._next = index + 1
        try:
            return shrink(to_colour(self._reader.deserialize(data, link.msgtype)), LONGEST_SIDE)
        except ImageError as error:
            raise SnapNavError(f"frame {index} of {link.topic}: {error}") from None

    def close(self) -> None:
        self._messages.close()
