"""Opening a ROS 1 or ROS 2 bag through rosbags, and finding its topics."""

import math
import re
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from rosbags.highlevel import AnyReader, AnyReaderError
from rosbags.interfaces import Connection
from rosbags.rosbag1 import ReaderError as Ros1ReaderError
from rosbags.rosbag2 import ReaderError as Ros2ReaderError
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_typestore

from snapnav_common.errors import SnapNavError
from snapnav_common.images import ImageError, to_colour

_PICTURES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")


def read_texts(path: Path, names: tuple[str, ...]) -> list[list[str]]:
    """The messages of each std_msgs/String topic that has one of these names, in any namespace."""
    with reading(path) as reader:
        topics = [topic for topic in topics_of(reader, ("std_msgs/msg/String",)) if topic.endswith(names)]
        decode: Callable[[bytes, str], Any] = reader.deserialize
        return [
            [decode(data, link.msgtype).data for link, _, data in reader.messages(links_of(reader, topic))]
            for topic in topics
        ]


@contextmanager
def reading(path: Path) -> Iterator[AnyReader]:
    try:
        with AnyReader([path], default_typestore=get_typestore(Stores.ROS2_JAZZY)) as reader:
            yield reader
    except (AnyReaderError, Ros1ReaderError, Ros2ReaderError, SerdeError, sqlite3.Error) as error:
        raise SnapNavError(f"{path} cannot be read as a bag: {error}") from None


def first_message(reader: AnyReader, topic: str) -> Any:
    for link, _, data in reader.messages(links_of(reader, topic)):
        return reader.deserialize(data, link.msgtype)
    return None


def _is_colour(topic: str, message: Any) -> bool:
    return "depth" not in topic.lower().replace("depthai", "") and to_colour(message).size > 0


def cameras(reader: AnyReader, wanted: str | None, fits: Callable[[str, Any], bool]) -> list[str]:
    """The picture topics to choose from: all, if one is `wanted` by name."""
    topics, fitting = topics_of(reader, _PICTURES), []
    for topic in topics if wanted is None else ():
        raw = re.sub("/compressed(Depth)?$", "", topic)  # a camera's compressed topic is the same camera
        with suppress(ImageError):
            fitting += (
                [topic] if (raw == topic or raw not in topics) and fits(topic, first_message(reader, topic)) else []
            )
    return fitting if wanted is None else topics


def colour_topic(reader: AnyReader, wanted: str | None) -> str:
    if topic := choose(cameras(reader, wanted, _is_colour), wanted, "colour", "--topic"):
        return topic
    raise SnapNavError(f"the bag has no colour pictures; its topics are {', '.join(sorted(reader.topics)) or 'none'}")


def fov_deg(reader: AnyReader, topic: str) -> float | None:
    info_topic = topic.removesuffix("/compressed").rpartition("/")[0] + "/camera_info"
    info = (
        first_message(reader, info_topic) if info_topic in topics_of(reader, ("sensor_msgs/msg/CameraInfo",)) else None
    )
    focal = 0 if info is None else (info.k if reader.is2 else info.K)[0]
    return math.degrees(2 * math.atan(info.width / 2 / focal)) if info is not None and focal > 0 else None


def topics_of(reader: AnyReader, kinds: tuple[str, ...]) -> list[str]:
    return sorted({link.topic for link in reader.connections if link.msgtype in kinds and link.msgcount})


def links_of(reader: AnyReader, topic: str) -> list[Connection]:
    return [link for link in reader.connections if link.topic == topic]


def choose(topics: list[str], wanted: str | None, kind: str, option: str) -> str | None:
    if wanted is not None:
        topics, offered = [name for name in topics if name.strip("/") == wanted.strip("/")], topics
        if not topics:
            raise SnapNavError(f"the bag has no {kind} topic {wanted}; it has {', '.join(offered) or 'none'}")
    if len(topics) > 1:
        raise SnapNavError(f"the bag has several {kind} topics; choose with {option}: {', '.join(topics)}")
    return topics[0] if topics else None
