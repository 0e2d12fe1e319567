"""A bag's colour frames, each with its depth."""

import math
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from rosbags.highlevel import AnyReader

from snapnav_commander.recordings.bag_topics import (
    cameras,
    choose,
    colour_topic,
    first_message,
    fov_deg,
    links_of,
    reading,
)
from snapnav_common.camera import Colour, Depth
from snapnav_common.errors import SnapNavError
from snapnav_common.images import to_colour, to_depth

_SAME_MOMENT, _LONGEST_LAG = 0.02, 15
"""Colour and depth belong together within so many seconds by their stamps, and may be recorded so many frames apart."""


class RgbdRecording(NamedTuple):
    pairs: Iterator[tuple[Colour, Depth]]
    fov_deg: float | None


@contextmanager
def open_rgbd(path: Path, topic: str | None, depth_topic: str | None, most: int) -> Iterator[RgbdRecording]:
    """At `most` so many colour frames, evenly spread, each with the depth that was taken with it."""
    with reading(path) as reader:
        topic = colour_topic(reader, topic)
        if not (depth_topic := choose(cameras(reader, depth_topic, _is_depth), depth_topic, "depth", "--depth-topic")):
            raise SnapNavError(f"the bag has no depth pictures; its topics are {', '.join(sorted(reader.topics))}")
        frames = [first_message(reader, name).header.frame_id for name in (topic, depth_topic)]
        if frames[0] != frames[1]:
            raise SnapNavError(
                f"{depth_topic} is in the frame {frames[1]!r} and {topic} in {frames[0]!r}: record depth that is "
                "registered to the colour camera"
            )
        with closing(_pairs(reader, topic, depth_topic, most)) as pairs:
            yield RgbdRecording(pairs, fov_deg(reader, topic))


def _is_depth(_: str, message: Any) -> bool:
    return to_depth(message).size > 0


def _pairs(reader: AnyReader, topic: str, depth_topic: str, most: int) -> Generator[tuple[Colour, Depth], None, None]:
    stride, count = math.ceil(sum(link.msgcount for link in links_of(reader, topic)) / most), 0
    waiting: dict[str, deque[tuple[float, Any]]] = {name: deque(maxlen=_LONGEST_LAG) for name in (topic, depth_topic)}
    for link, _, data in reader.messages(links_of(reader, topic) + links_of(reader, depth_topic)):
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
