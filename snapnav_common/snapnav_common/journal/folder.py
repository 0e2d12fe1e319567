"""The folder of a robot's last goals: a file each, which only its owner can read."""

import contextlib
import os
import secrets
import time
from pathlib import Path
from typing import BinaryIO

from snapnav_common.errors import SnapNavError
from snapnav_common.journal.entries import Began, Ended, Entry

_GOAL_SHARE = 0.25
_LONGEST_MESSAGE, _ROOM_FOR_THE_END = 500, 4096


def records(folder: Path) -> list[Path]:
    """Oldest first. Nothing else in the folder is ever touched, nor a record that was renamed."""
    return sorted(folder.glob(f"goal-{'[0-9]' * 8}-{'[0-9]' * 6}-????.jsonl"), key=lambda file: file.stat().st_mtime_ns)


def last_record(folder: Path) -> Path:
    if not (found := records(folder)):
        raise SnapNavError(f"{folder} holds no record of a goal")
    return found[-1]


class RunsFolder:
    """A goal may fill a quarter of the `megabytes`, and the oldest records make way for that when it begins.

    Each entry is written as it comes, so that the record outlasts a crash.
    """

    def __init__(self, folder: Path, megabytes: float) -> None:
        self._folder, self._size = folder, megabytes * 1e6
        self._file: BinaryIO | None = None
        self._room = 0.0

    def write(self, entry: Entry) -> None:
        if isinstance(entry, Began):
            self._begin()
        if self._file is None:
            return
        if isinstance(entry, Ended):
            entry = entry.model_copy(update={"whole": self._room >= 0, "message": entry.message[:_LONGEST_MESSAGE]})
        line = f"{entry.model_dump_json()}\n".encode()
        self._room -= len(line)
        try:
            if self._room >= 0 or isinstance(entry, Ended):
                self._file.write(line)
                self._file.flush()
        except OSError:
            self.close()  # more would follow a broken line
            raise
        if isinstance(entry, Ended):
            self.close()

    def close(self) -> None:
        file, self._file = self._file, None
        if file:
            with contextlib.suppress(OSError):
                file.close()

    def _begin(self) -> None:
        self.close()
        self._folder.mkdir(0o700, parents=True, exist_ok=True)
        self._room, spare = _GOAL_SHARE * self._size - _ROOM_FOR_THE_END, (1 - _GOAL_SHARE) * self._size
        with contextlib.suppress(FileNotFoundError):  # another node is making room too
            for file in reversed(records(self._folder)):
                if (spare := spare - file.stat().st_size) < 0:
                    file.unlink()
        name = f"goal-{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(2)}.jsonl"
        self._file = os.fdopen(os.open(self._folder / name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb")
