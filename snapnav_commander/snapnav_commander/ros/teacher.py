"""Teaching a route live, while someone drives."""

import math
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sensor_msgs.msg import Joy
from std_srvs.srv import Trigger

from snapnav_commander.recordings import Recording, open_folder
from snapnav_commander.recordings.recording import LONGEST_ODOMETRY_GAP
from snapnav_commander.teaching.sheet import save_with_sheet
from snapnav_commander.teaching.teach import FARTHEST_CHOICE, FLOW_RATE, teach
from snapnav_common.errors import SnapNavError
from snapnav_common.images import ImageError, to_colour
from snapnav_common.motion import Pose
from snapnav_common.pictures import encode_jpeg, shrink
from snapnav_common.ros.node import InputSettings, ManagedNode
from snapnav_common.ros.spin import spin
from snapnav_common.route import LONGEST_SIDE
from snapnav_common.route_file import DEFAULT_ROUTES_DIR
from snapnav_common.settings import PathText, live_text

_NEW_VIEW = (0.05, 0.08)
"""With odometry, a frame is kept after this many metres or radians."""

_SHORTEST_DRIVE = 5


class TeacherSettings(InputSettings):
    routes_dir: PathText = DEFAULT_ROUTES_DIR
    """Where routes are saved."""

    route_name: str = live_text("")
    """The next route's name. Empty means the date and time. A name that is taken gets a number."""

    start_button: int = -1
    """The joystick button that does what the service does; -1 for none."""

    mark_button: int = -1
    """The joystick button that does what the service does; -1 for none."""

    save_button: int = -1
    """The joystick button that does what the service does; -1 for none."""


class TeacherNode(ManagedNode[TeacherSettings]):
    """Frames wait in a temporary folder, so a long drive takes no memory. It never commands the base."""

    def __init__(self, **options: Any) -> None:
        super().__init__("teacher", TeacherSettings, **options)
        self._spool: tempfile.TemporaryDirectory[str] | None = None
        self._pressed: set[str] = set()
        self._actions: dict[str, Callable[[], str]] = {"start": self.begin, "mark": self.mark, "save": self.save}
        for name in self._actions:
            self.create_service(Trigger, f"~/{name}", partial(self._on_request, name))
        self.saved: Path | None = None

    def configure(self) -> None:
        self._camera = self.listen_to_camera("camera/color/image_raw", "compressed", self._on_colour)
        self.listen(Joy, "joy", self._on_joy, 10)

    def release(self) -> None:
        pass

    def watch(self) -> None:
        pass

    def halt(self, reason: str) -> None:
        """A drive in progress is saved, and not thrown away."""
        if self._spool:
            self._do("save")

    def begin(self) -> str:
        if self._spool:
            raise SnapNavError("a drive is being recorded: save it first")
        self._spool = tempfile.TemporaryDirectory(prefix="snapnav-")
        self._poses: list[Pose | None] = []
        self._marks: list[int] = []
        self._kept_at, self._odometry_at, self._odometry_failed = -math.inf, math.inf, ""
        return "recording: drive the route"

    def mark(self) -> str:
        if not self._spool or not self._poses or self._poses[-1] is None:
            raise SnapNavError("marking needs a drive that is being recorded, with frames and odometry")
        self._marks.append(len(self._poses) - 1)
        return f"this view will be the snapshot of the turn or stop that comes within {FARTHEST_CHOICE:g} m"

    def save(self) -> str:
        if not self._spool:
            raise SnapNavError("no drive is being recorded")
        spool, self._spool = self._spool, None
        with spool:
            if len(self._poses) < _SHORTEST_DRIVE:
                raise SnapNavError(
                    f"only {len(self._poses)} frames were kept: check that {self._camera} comes, and drive"
                )
            odometry = None if None in self._poses else np.array(self._poses)
            try:
                if self._odometry_failed:
                    raise SnapNavError(f"{self._odometry_failed} during the drive, so a turn may be missing")
                folder = self._unused_folder()
                route = teach(
                    Recording(open_folder(Path(spool.name)).frames, FLOW_RATE, odometry), folder.name, self._marks
                )
                save_with_sheet(route, folder)
            except (SnapNavError, OSError) as error:
                kept = Path(spool.name).replace(tempfile.mkdtemp(prefix="snapnav-frames-"))
                raise SnapNavError(f"{error}. The frames are kept in {kept}, for `snapnav teach`") from None
        self.saved = folder
        return f"saved {folder}: {', '.join(snapshot.command.word for snapshot in route.snapshots)}"

    def _unused_folder(self) -> Path:
        name = Path(self.settings.route_name).name or time.strftime("%Y-%m-%d-%H%M%S")
        folder, number = Path(self.settings.routes_dir).expanduser() / name, 1
        while folder.exists():
            number += 1
            folder = folder.with_name(f"{name}-{number}")
        return folder

    def _do(self, name: str) -> tuple[bool, str]:
        try:
            if not self.active:
                raise SnapNavError("the teacher is not active")
            self.get_logger().info(message := self._actions[name]())
        except SnapNavError as error:
            self.get_logger().error(str(error))
            return False, str(error)
        return True, message

    def _on_request(self, name: str, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        response.success, response.message = self._do(name)
        return response

    def _on_joy(self, message: Joy) -> None:
        down = {index for index, button in enumerate(message.buttons) if button}
        before, self._pressed = (
            self._pressed,
            {name for name in self._actions if getattr(self.settings, f"{name}_button") in down},
        )
        for name in sorted(self._pressed - before):
            self._do(name)

    def _on_colour(self, message: Any) -> None:
        if not self._spool or self.keeper.now - self._kept_at < 0.9 / FLOW_RATE:
            return
        if not (problem := self.odometry.problem()):
            self._odometry_at = self.keeper.now
        elif self.keeper.now > self._odometry_at + LONGEST_ODOMETRY_GAP:
            self._odometry_failed = problem
        pose = None if self._odometry_failed else self.odometry.pose
        if pose and self._poses and (last := self._poses[-1]) and not pose.moved_from(last, *_NEW_VIEW):
            return
        try:
            picture = shrink(to_colour(message), LONGEST_SIDE)
        except ImageError as error:
            self.say(f"{self._camera} cannot be used: {error}")
            return
        self.say(self._odometry_failed)
        if pose and not any(self._poses):  # odometry came a moment after the first frames
            self._poses = [pose] * len(self._poses)
        Path(self._spool.name, f"{len(self._poses)}.jpg").write_bytes(encode_jpeg(picture))
        self._poses.append(pose)
        self._kept_at = self.keeper.now


def main() -> None:
    spin(lambda: [TeacherNode()])
