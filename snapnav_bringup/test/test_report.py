"""Seeing what the robot thinks: live, and on a page afterwards."""

import dataclasses
import html
import shutil
import stat
import subprocess
from html.parser import HTMLParser

import numpy as np
import pytest
from PIL import Image as Pillow
from rig import COLOUR, ENDLESS, until
from rosbags import rosbag2
from rosbags.typesys import Stores, get_typestore
from sensor_msgs.msg import Image
from std_msgs.msg import String
from test_cli import result, snapnav
from visualization_msgs.msg import MarkerArray

from snapnav_bringup.benchmark.episode import demonstration
from snapnav_bringup.ros.simulated_robot import SimulatedRobot
from snapnav_commander import display
from snapnav_common.command import Cause
from snapnav_common.images import to_colour
from snapnav_common.journal.folder import records
from snapnav_common.route_file import save_route
from snapnav_sim.simulator import Simulator
from snapnav_sim.suites import paper

LABEL = "<b>&\"'</h4><script>alert(1)</script>{{ 7 * 7 }} é"


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(source)
        self.captions = [attributes["alt"] for tag, attributes in self.tags if tag == "img"]

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def driven(tmp_path_factory):
    """A home with the records of a goal that arrived and of one that did not, the route, and what was published."""
    home, said = tmp_path_factory.mktemp("home é"), []
    with SimulatedRobot(pace=100, runs_dir=str(home / ".snapnav/runs"), runs_megabytes=5) as robot:
        heard = robot.client.node.create_subscription(String, "commander/journal", said.append, 1000)
        until(lambda: robot.client.listen(0.1) or heard.get_publisher_count())
        robot.client.listen(0.5)
        snapshots = tuple(dataclasses.replace(one, label=LABEL) for one in robot.route.snapshots)
        route = dataclasses.replace(robot.route, name=LABEL, snapshots=snapshots, start=None)
        assert robot.client.follow(route).arrived
        assert robot.client.follow(dataclasses.replace(ENDLESS, name=LABEL)).cause is Cause.BLOCKED
        until(lambda: robot.client.listen(0.05) or sum('"ended"' in one.data for one in said) == 2)
    return home, route, [one.data for one in said]


def report(folder, *arguments):
    fields = result("report", *arguments, without=("rclpy", "torch", "numba"), cwd=folder)
    return fields["goals"], Page((folder / "report.html").read_text("utf-8"))


def test_the_last_goals_page_says_why_it_ended(driven, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(driven[0]))
    (tmp_path / "report.html").touch(0o644)
    (goal,), page = report(tmp_path, "--last")
    assert (goal["title"], goal["cause"]) == (LABEL, "blocked")
    assert f"Blocked. {goal['message']}" in page.text
    assert "an obstacle is in the way" in page.text
    assert stat.S_IMODE((tmp_path / "report.html").stat().st_mode) == 0o600


def test_each_snapshot_stands_beside_its_frame_and_labels_stay_text(driven, tmp_path):
    home, route, _ = driven
    _, page = report(tmp_path, records(home / ".snapnav/runs")[0])
    pairs = [caption.partition(",")[0] for caption in page.captions[1 : 1 + 2 * len(route.snapshots)]]
    assert pairs == ["the snapshot", "the frame that fired it"] * len(route.snapshots)
    assert page.text.count(LABEL) == 1 + len(route.snapshots)
    assert not {"script", "link", "a"} & {tag for tag, _ in page.tags}
    assert all(attributes["src"].startswith("data:") for _, attributes in page.tags if "src" in attributes)


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
def test_a_browser_shows_the_labels_as_they_were_typed(driven, tmp_path):
    report(tmp_path, records(driven[0] / ".snapnav/runs")[0])
    offline = ("--disable-background-networking", "--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND")
    command = ["chromium", "--headless", "--no-sandbox", "--disable-gpu", f"--user-data-dir={tmp_path}/own", *offline]
    shown = subprocess.check_output(
        [*command, "--dump-dom", (tmp_path / "report.html").as_uri()], text=True, timeout=60
    )
    assert shown.count(f"<bdi>{html.escape(LABEL, quote=False)}</bdi>") == len(driven[1].snapshots)


def test_a_bag_of_the_journal_gives_the_same_goals_even_if_it_began_late(driven, tmp_path):
    store, kind = get_typestore(Stores.ROS2_JAZZY), "std_msgs/msg/String"
    for name, topic in (("bag", "/rover/commander/journal"), ("other", "/chatter")):
        with rosbag2.Writer(tmp_path / name, version=8) as writer:
            link = writer.add_connection(topic, kind, typestore=store)
            for index, line in enumerate(driven[2][5:]):
                writer.write(link, index, store.serialize_cdr(store.types[kind](line), kind))
    goals, page = report(tmp_path, "bag")
    assert [goal["cause"] for goal in goals] == ["arrived", "blocked"]
    assert page.text.count(": recognised") == len(driven[1].snapshots)
    assert "record that topic too" in snapnav("report", "other", cwd=tmp_path).stderr


def test_a_recording_without_a_journal_is_replayed(driven, tmp_path):
    save_route(driven[1], tmp_path / "route")
    (tmp_path / "frames").mkdir()
    for index, frame in enumerate(demonstration(Simulator(), paper(0)).frames[:-40]):
        Pillow.fromarray(frame).save(tmp_path / f"frames/{index}.png")
    (goal,), page = report(tmp_path, "frames", "--route", "route")
    assert goal["cause"] == "unfinished"
    assert (page.text.count(": recognised"), page.text.count(": not recognised")) == (len(driven[1].snapshots) - 1, 1)


def test_bench_writes_a_page_with_its_failures_and_their_guard_stops(tmp_path):
    options = ("--controller", "forward", "--commander", "oracle", "--episodes", 2, "--report", tmp_path / "b.html")
    assert result("bench", *options, without=("rclpy",))["gave_up"] == 2
    page = Page((tmp_path / "b.html").read_text())
    assert (page.text.count("Gave up. "), "seed 1" in page.text) == (2, True)
    assert ("span", {"class": "guard"}) in page.tags
    assert "the camera's view" in page.captions


def test_a_record_that_cannot_be_kept_does_not_stop_the_robot(make_rig, tmp_path):
    (tmp_path / "file").touch()
    rig = make_rig(runs_dir=str(tmp_path / "file/runs"), runs_megabytes=5)
    (handle := rig.drive()).cancel_goal_async()
    assert rig.ending(handle)[0] is Cause.CANCELED


def test_the_debug_image_and_the_markers_are_only_made_for_a_listener(rig, monkeypatch):
    drawn, panel = [], display.camera_panel
    monkeypatch.setattr(display, "camera_panel", lambda *arguments: drawn.append(1) or panel(*arguments))
    rig.drive()
    topic = rig.probe.resolve_topic_name("controller/markers")
    assert (drawn, rig.probe.count_subscribers(topic)) == ([], 0)

    images = []
    watching = rig.probe.create_subscription(Image, "commander/debug_image", images.append, 1)
    green = (20, 153, 76)  # of the guard's zone
    until(lambda: images and np.isclose(to_colour(images[-1])[26:236, -286:], green, atol=2).all(axis=-1).any())
    camera = to_colour(images[-1])[26:236, 6:286]
    assert camera.mean(axis=(0, 1)) == pytest.approx(to_colour(rig.robot.sound[COLOUR]).mean(axis=(0, 1)), abs=25)
    rig.probe.destroy_subscription(watching)
    until(lambda: not rig.probe.count_subscribers(topic))


def test_the_markers_show_the_walls_and_the_ground_that_the_guard_keeps_clear(rig):
    heard = rig.record(MarkerArray, "controller/markers")
    rig.drive()
    rig.robot.run_for(1.5)
    markers = {marker.ns: marker for marker in until(lambda: heard)[-1].markers}
    walls, zone = (np.array([(p.x, p.y) for p in markers[name].points]) for name in ("obstacles", "guard_zone"))
    assert np.median(np.abs(walls[:, 1])) == pytest.approx(0.7, abs=0.1)
    assert (zone[:, 0].min(), zone[:, 0].max()) == pytest.approx((-0.228, 0.228 + 0.3 * (0.2 + 0.38 + 0.15)), abs=0.03)
    assert (markers["guard_zone"].header.frame_id, markers["guard_zone"].pose.position.x > 0.2) == ("odom", True)
