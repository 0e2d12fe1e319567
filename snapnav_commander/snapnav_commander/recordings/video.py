"""A video file, through OpenCV's FFmpeg."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np

from snapnav_commander.recordings.recording import Frames, Recording
from snapnav_common.camera import Colour
from snapnav_common.errors import SnapNavError
from snapnav_common.pictures import shrink
from snapnav_common.route import LONGEST_SIDE

_LONGEST_SKIP = 60
"""Seeking costs about as much as decoding this many frames."""


@contextmanager
def open_video(path: Path) -> Iterator[Recording]:
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")  # FFmpeg's own complaints would only bury the message below
    capture = cv2.VideoCapture(str(path.resolve()), cv2.CAP_FFMPEG)  # absolute, so that no name is taken for a URL
    try:
        if not capture.grab():
            raise SnapNavError(f"{path} is not a video that can be read, a bag or a folder of frames")
        capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        reader = _Reader(capture, path)
        rate = capture.get(cv2.CAP_PROP_FPS)
        yield Recording(Frames(reader.count(), reader.read), rate if 0 < rate < 1000 else None)
    finally:
        capture.release()


class _Reader:
    def __init__(self, capture: cv2.VideoCapture, path: Path) -> None:
        self._capture, self._path, self._at = capture, path, 0

    def count(self) -> int:
        """A file's own count is an estimate, and too high if the recording was cut short: find where it really ends."""
        claimed, back = int(self._capture.get(cv2.CAP_PROP_FRAME_COUNT)), _LONGEST_SKIP
        while not self._go_to(max(claimed - back, 0)) and claimed > back:
            back *= 4
        while self._capture.grab():
            self._at += 1
        count, self._at = self._at + 1, -2 * _LONGEST_SKIP
        return count

    def read(self, index: int) -> Colour:
        if not (self._go_to(index) and (retrieved := self._capture.retrieve())[0]):
            raise SnapNavError(f"frame {index} of {self._path} cannot be read")
        return np.asarray(
            cv2.cvtColor(shrink(np.asarray(retrieved[1], np.uint8), LONGEST_SIDE), cv2.COLOR_BGR2RGB), np.uint8
        )

    def _go_to(self, index: int) -> bool:
        if not 0 <= index - self._at <= _LONGEST_SKIP:
            self._capture.set(cv2.CAP_PROP_POS_FRAMES, index)
            self._at = index - 1
        while self._at < index:
            if not self._capture.grab():
                self._at = -2 * _LONGEST_SKIP
                return False
            self._at += 1
        return True
