"""A route written from the first lap of a real corridor loop, on the second lap. `pytest -s` prints where it fired."""

import array
import shutil

import pytest
from rig import COLOUR, ODOM, until
from sensor_msgs.msg import Image

from snapnav_commander.commander import Commander
from snapnav_commander.encoded_route import encode_route
from snapnav_commander.matcher import Matcher, load_model
from snapnav_commander.recordings import open_folder
from snapnav_commander.replay import replay
from snapnav_common.command import Cause, Command
from snapnav_common.route_file import load_route

LAP = 40
SNAPSHOTS = {4: "left", 17: "left", 23: "left", 38: "stop"}
"""Frames of the first lap, from 0: one or two before each of its turns."""


@pytest.fixture
def loop(data, tmp_path):
    folder = data / "routes/rtabmap_loop/frames"
    for frame in SNAPSHOTS:
        shutil.copy(folder / f"{frame + 1:05}.jpg", tmp_path / f"{frame}.jpg")
    entries = "".join(f"  - {{image: {frame}.jpg, command: {command}}}\n" for frame, command in SNAPSHOTS.items())
    (tmp_path / "route.yaml").write_text(f"version: 1\nsnapshots:\n{entries}")
    route, frames, matcher = load_route(tmp_path), open_folder(folder).frames[LAP:], Matcher(load_model())
    return route, frames, list(replay(Commander(matcher, encode_route(matcher, route)), frames))


def test_each_command_comes_within_a_frame_of_its_place(loop):
    _, _, events = loop
    print(f"\ntaught at {list(SNAPSHOTS)}, fired at {[event.frame for event in events]}")
    assert [event.command.word for event in events] == list(SNAPSHOTS.values())
    assert [event.frame for event in events] == pytest.approx(list(SNAPSHOTS), abs=1)


def test_the_live_node_gives_the_same_commands_at_the_same_frames(loop, make_rig):
    route, frames, offline = loop
    rig = make_rig(nodes=["commander"], active=False, robot={"publish_clock": False}, patience=600.0)
    rig.robot.faults = dict.fromkeys((COLOUR, ODOM), lambda *_: None)
    rig.activate()
    camera, goal, live = rig.publisher(Image, COLOUR), rig.send(route), []
    until(lambda: rig.feedback and "preparing" not in rig.feedback[-1].status)
    for index, frame in enumerate(frames):
        height, width, _ = frame.shape
        camera.publish(
            Image(height=height, width=width, encoding="rgb8", step=3 * width, data=array.array("B", frame.tobytes()))
        )
        seen = len(rig.feedback)
        until(lambda seen=seen: len(rig.feedback) > seen + 1 or goal.ending.done())
        if (latest := rig.feedback[-1]).next_snapshot > len(live):
            command = next(f.command.command for f in rig.feedback if f.next_snapshot == latest.next_snapshot)
            live.append((latest.next_snapshot - 1, Command(command), index))
        if len(live) == len(route.snapshots):
            break
    assert live == offline
    assert rig.ending(goal)[0] is Cause.NONE
