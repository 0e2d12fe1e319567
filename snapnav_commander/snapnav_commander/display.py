"""What the commander sees and thinks, as pictures."""

from functools import lru_cache

import cv2
import numpy as np

from snapnav_commander.commander import Decision
from snapnav_commander.matcher import fit
from snapnav_common.camera import Colour
from snapnav_common.command import Command
from snapnav_common.pictures import decode_picture
from snapnav_common.route import Route

WIDTH, HEIGHT = 280, 210
Rgb = tuple[int, int, int]
PAPER, INK = (250, 250, 248), (30, 30, 30)
COLOURS = {
    Command.FORWARD: (60, 110, 200),
    Command.LEFT: (20, 150, 80),
    Command.RIGHT: (230, 130, 0),
    Command.STOP: (200, 40, 40),
}

_BAR, _GAP = 26, 6
_FONT = (cv2.FONT_HERSHEY_SIMPLEX, 0.48)


def camera_panel(colour: Colour | None, decision: Decision | None) -> Colour:
    picture = blank() if colour is None else fit(colour, WIDTH, HEIGHT)
    if decision is None:
        return titled(picture, "camera", "no goal")
    return titled(picture, "camera", decision.command.name, COLOURS[decision.command])


def snapshot_panel(route: Route | None, decision: Decision | None) -> Colour:
    """The picture that is attended to. A turn's is shown until its junction."""
    if route is None or decision is None:
        return titled(blank(), "no snapshot", "")
    match = f"match {decision.confidence:.0%}"
    if decision.on_the_spot and route.start:
        return titled(_decoded(route.start), "the start picture", match)
    turning = decision.approaching or decision.command in (Command.LEFT, Command.RIGHT)
    attended = min(max(decision.next_snapshot - turning, 0), len(route.snapshots) - 1)
    snapshot = route.snapshots[attended]
    wanted = f"snapshot {attended}: {snapshot.command.word}"
    return titled(_decoded(snapshot.image), wanted, "found" if attended < decision.next_snapshot else match)


def distance_of(decision: Decision) -> str:
    """How far the robot has to go to what it knows of next."""
    junction, _, sighting = decision.aim
    if junction is not None:
        return f"{junction:.1f} m to the {'stop' if decision.command is Command.FORWARD else 'junction'}"
    return f"about {sighting.x:.1f} m to the snapshot" if sighting and sighting.x > 0 else ""


def blank(height: int = HEIGHT, width: int = WIDTH) -> Colour:
    return np.full((height, width, 3), 255, np.uint8)


def titled(picture: Colour, left: str, right: str, colour: Rgb = INK) -> Colour:
    """With no `picture` rows it is a line of text."""
    framed = np.full((_BAR + len(picture) + _GAP, picture.shape[1] + 2 * _GAP, 3), PAPER, np.uint8)
    framed[_BAR:-_GAP, _GAP:-_GAP] = picture
    (width, _), _ = cv2.getTextSize(right, *_FONT, 1)
    cv2.putText(framed, left, (_GAP, _BAR - 8), *_FONT, INK, 1, cv2.LINE_AA)
    cv2.putText(framed, right, (_GAP + picture.shape[1] - width, _BAR - 8), *_FONT, colour, 1, cv2.LINE_AA)
    return framed


def captioned(panels: Colour, left: str, right: str) -> Colour:
    return np.vstack((panels, titled(blank(0, panels.shape[1] - 2 * _GAP), left, right, COLOURS[Command.STOP])))


@lru_cache(1)
def _decoded(image: bytes) -> Colour:
    return fit(decode_picture(image, "a snapshot", 2 * WIDTH), WIDTH, HEIGHT)
