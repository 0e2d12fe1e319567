"""Recorded frames."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import overload

from snapnav_common.camera import Colour
from snapnav_common.errors import SnapNavError
from snapnav_common.pictures import list_pictures, read_picture
from snapnav_common.route import LONGEST_SIDE


class Frames(Sequence[Colour]):
    """Frames that are made when they are asked for, so that a long recording takes no memory."""

    def __init__(self, count: int, read: Callable[[int], Colour]) -> None:
        self._indices, self._read = range(count), read

    def __len__(self) -> int:
        return len(self._indices)

    @overload
    def __getitem__(self, index: int) -> Colour: ...
    @overload
    def __getitem__(self, index: slice) -> "Frames": ...
    def __getitem__(self, index: int | slice) -> "Colour | Frames":
        chosen = self._indices[index]
        return self._read(chosen) if isinstance(chosen, int) else Frames(len(chosen), lambda i: self._read(chosen[i]))


def open_folder(folder: Path) -> Frames:
    files = list_pictures(folder)
    return Frames(len(files), lambda index: read_picture(files[index], LONGEST_SIDE))


def frame_number(folder: Path, frame: str) -> int:
    """Where a frame, given by its file name or its number, comes in the folder."""
    names = [file.name for file in list_pictures(folder)]
    if Path(frame).name in names:
        return names.index(Path(frame).name)
    if not frame.isdecimal():
        raise SnapNavError(f"{folder} has no frame {frame!r}: give a file's name or a number from 0")
    return int(frame)
