"""A drive in a bag: its frames and its odometry."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rosbags.highlevel import AnyReader
from rosbags.interfaces import Connection

from snapnav_commander.recordings.bag_topics import choose, colour_topic, fov_deg, links_of, reading, topics_of
from snapnav_commander.recordings.recording import LONGEST_ODOMETRY_GAP, Frames, Recording
from snapnav_common.camera import Colour
from snapnav_common.errors import SnapNavError
from snapnav_common.images import ImageError, to_colour
from snapnav_common.motion import Pose
from snapnav_common.pictures import shrink
from snapnav_common.route import LONGEST_SIDE

_LONGEST_SKIP = 30


@contextmanager
def open_bag(path: Path, topic: str | None, odom_topic: str | None) -> Iterator[Recording]:
    """Frames and odometry are paired by when they were recorded, because their senders' clocks may differ."""
    with reading(path) as reader, ExitStack() as stack:
        yield _read(reader, stack, colour_topic(reader, topic), odom_topic)


def _read(reader: AnyReader, stack: ExitStack, topic: str, odom_topic: str | None) -> Recording:
    times = np.array([time for _, time, _ in reader.messages(links_of(reader, topic))])
    cursor = _Cursor(reader, links_of(reader, topic), times)
    stack.callback(cursor.close)

    odom_topic = (
        None
        if odom_topic == "none"
        else choose(topics_of(reader, ("nav_msgs/msg/Odometry",)), odom_topic, "odometry", "--odom-topic")
    )
    return Recording(
        Frames(len(times), cursor.read),
        (len(times) - 1) * 1e9 / np.ptp(times) if np.ptp(times) else None,
        _odometry(reader, odom_topic, times) if odom_topic else None,
        fov_deg(reader, topic),
    )


def _odometry(reader: AnyReader, topic: str, times: NDArray[np.int64]) -> NDArray[np.float64]:
    rows = []
    for link, time, data in reader.messages(links_of(reader, topic)):
        message: Any = reader.deserialize(data, link.msgtype)
        rows.append((time - times[0], *Pose.of(message.pose.pose)))
    table = np.array(rows)
    table, since = table[np.isfinite(table).all(axis=1)], times - times[0]
    if np.diff(np.concatenate(([0], table[:, 0].clip(0, since[-1]), since[-1:]))).max() > 1e9 * LONGEST_ODOMETRY_GAP:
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
