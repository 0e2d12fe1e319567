"""Recorded drives: a folder of frames, a video, or a ROS 1 or ROS 2 bag. None of them needs ROS."""

import dataclasses
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from snapnav_commander.recordings.recording import Frames, Recording
from snapnav_commander.recordings.video import open_video
from snapnav_common.errors import SnapNavError
from snapnav_common.pictures import SUFFIXES, list_pictures, read_picture
from snapnav_common.route import LONGEST_SIDE

__all__ = ["Frames", "Recording", "is_bag", "open_folder", "open_recording"]

_BAG_SUFFIXES = (".bag", ".db3", ".mcap")


@contextmanager
def open_recording(
    path: Path, topic: str | None = None, odom_topic: str | None = None, fov_deg: float | None = None
) -> Iterator[Recording]:
    """The topics are only needed for a bag that has several of a kind. `odom_topic` may be "none"."""
    with _open(path, topic, odom_topic) as recording:
        yield dataclasses.replace(recording, fov_deg=fov_deg or recording.fov_deg)


@contextmanager
def _open(path: Path, topic: str | None, odom_topic: str | None) -> Iterator[Recording]:
    if not path.exists():
        raise SnapNavError(f"{path} does not exist")
    if is_bag(path):
        from snapnav_commander.recordings.bag import open_bag  # slow to import

        with open_bag(path, topic, odom_topic) as recording:
            yield recording
    elif topic or odom_topic not in (None, "none"):
        raise SnapNavError(f"{path} is not a bag, so it has no topics")
    elif path.is_dir():
        yield open_folder(path)
    elif path.suffix.lower() in SUFFIXES:
        raise SnapNavError(f"{path} is one picture: give its folder, or use `snapnav compose` for loose photos")
    else:
        with open_video(path) as recording:
            yield recording


def is_bag(path: Path) -> bool:
    return (path / "metadata.yaml").is_file() or (path.is_file() and path.suffix.lower() in _BAG_SUFFIXES)


def open_folder(folder: Path) -> Recording:
    files = list_pictures(folder)
    return Recording(
        Frames(len(files), lambda index: read_picture(files[index], LONGEST_SIDE)), names=[file.name for file in files]
    )
