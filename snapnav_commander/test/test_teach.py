import dataclasses

import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image

from snapnav_commander.encoded_route import encode_route
from snapnav_commander.matcher import Matcher, load_model
from snapnav_commander.recordings import Frames, Recording, open_folder
from snapnav_commander.teaching.labelling import NEAREST, label
from snapnav_commander.teaching.rating import rate
from snapnav_commander.teaching.teach import teach, trace
from snapnav_commander.teaching.turns import find_turns
from snapnav_common.camera import Camera
from snapnav_common.command import Command
from snapnav_common.errors import SnapNavError
from snapnav_common.pictures import decode_picture, encode_jpeg, read_for_sending
from snapnav_common.route import Route, Snapshot
from snapnav_sim.demonstration import demonstrate
from snapnav_sim.simulator import KINECT, Simulator
from snapnav_sim.suites import paper

SCENARIO = paper(5)
COMMANDS = [corner.command for corner in SCENARIO.course.corners] + [Command.STOP]


def film(camera=KINECT):
    simulator = Simulator(camera=camera)
    drive = demonstrate(simulator, SCENARIO, 1)
    return drive, [simulator.rgbd(pose)[0][0] for pose in drive.poses]


def recording(frames, **known):
    return Recording(Frames(len(frames), frames.__getitem__), **known)


@pytest.fixture(scope="module")
def filmed():
    return film()


@pytest.fixture(scope="module")
def matcher():
    return Matcher(load_model())


def source(snapshot, frames):
    """Which frame a snapshot is."""
    picture = decode_picture(snapshot.image, "").astype(int)
    return int(np.argmin([np.abs(picture - frame).mean() for frame in frames]))


def test_with_odometry_ahead_and_leg_are_the_true_distances(filmed):
    drive, frames = filmed
    route = teach(recording(frames, odometry=drive.odometry), "r")
    taken = drive.along[[source(snapshot, frames) for snapshot in route.snapshots]]
    ends = [corner.along for corner in SCENARIO.course.corners] + [SCENARIO.course.length]
    assert [snapshot.command for snapshot in route.snapshots] == COMMANDS
    assert [snapshot.ahead for snapshot in route.snapshots] == pytest.approx(ends - taken, abs=0.2)
    assert [snapshot.leg for snapshot in route.snapshots] == pytest.approx(np.diff(taken, prepend=0), abs=0.5)
    assert [snapshot.angle for snapshot in route.snapshots[:-1]] == pytest.approx([90] * (len(ends) - 1), abs=10)
    assert source(Snapshot(route.start, Command.STOP), frames) < 4


def test_a_blurred_or_blank_view_is_passed_over_and_a_marked_one_is_taken(filmed):
    drive, frames = filmed
    corner = SCENARIO.course.corners[0].along
    sharp = int(np.searchsorted(drive.along, corner - 1.8))
    blurred = [frame if abs(index - sharp) <= 1 else cv2.blur(frame, (15, 1)) for index, frame in enumerate(frames)]
    assert abs(source(teach(recording(blurred, odometry=drive.odometry), "r").snapshots[0], frames) - sharp) <= 1
    blank = [
        frame * 0 + 99 if along > SCENARIO.course.length - 1.85 else frame
        for along, frame in zip(drive.along, frames, strict=True)
    ]
    assert teach(recording(blank, odometry=drive.odometry), "r").snapshots[-1].ahead > 1.75
    assert source(teach(recording(frames, odometry=drive.odometry), "r", preferred=[3]).snapshots[0], frames) == 3


def test_flow_is_not_put_off_by_a_pause_a_torn_frame_or_a_high_frame_rate(filmed):
    frames = list(filmed[1])
    frames[20:20] = [frames[20]] * 40
    frames[10] = np.roll(frames[10], 50, axis=0)
    assert [snapshot.command for snapshot in teach(recording(frames), "r").snapshots] == COMMANDS
    tripled = [frame for frame in frames for _ in range(3)]
    assert [snapshot.command for snapshot in teach(recording(tripled, rate=30.0), "r").snapshots] == COMMANDS


def test_a_cut_in_the_film_is_refused(filmed):
    with pytest.raises(SnapNavError, match="to tell whether the drive turns there"):
        teach(recording(filmed[1][:12] + [255 - frame[::-1] for frame in filmed[1][:12]] + filmed[1][12:]), "r")


def test_a_bend_that_may_be_a_turn_is_refused_even_with_a_known_lens(filmed):
    with pytest.raises(SnapNavError, match=r"may or may not be a turn\. Mark"):
        teach(recording(filmed[1], fov_deg=27), "r")


def test_a_wide_lens_never_loses_a_turn_in_silence():
    unknown = recording(film(Camera.with_square_pixels(160, 120, 110))[1])
    with pytest.raises(SnapNavError, match="--fov"):
        teach(unknown, "r")
    assert [
        snapshot.command for snapshot in teach(dataclasses.replace(unknown, fov_deg=110), "r").snapshots
    ] == COMMANDS


@pytest.mark.parametrize("side", [1, -1], ids=["as filmed", "mirrored"])
def test_flow_finds_a_real_u_turn_and_nothing_else(data, side):
    frames = [frame[:, ::side].copy() for frame in open_folder(data / "frames/uofa_campus_day/frames").frames]
    turns = find_turns(trace(recording(frames))[1])
    assert 1 <= len(turns) <= 2
    assert all(turn.angle * side > 0 and 10 <= turn.begin < turn.end <= 28 for turn in turns)


@pytest.mark.parametrize("floor", range(1, 5))
def test_flow_finds_no_turn_in_a_real_straight_corridor(data, floor):
    route = teach(open_folder(data / f"frames/multifloor_corridors/floor{floor}"), "r")
    assert [snapshot.command for snapshot in route.snapshots] == [Command.STOP]


def test_ratings_warn_of_blank_blurred_and_look_alike_snapshots(filmed, matcher):
    frames = filmed[1]
    pictures = (frames[5], frames[5] * 0 + 200, cv2.GaussianBlur(frames[70], (0, 0), 2), frames[6], frames[130])
    commands = [Command.LEFT] * 4 + [Command.STOP]
    route = Route(
        "r", tuple(Snapshot(encode_jpeg(picture), command) for picture, command in zip(pictures, commands, strict=True))
    )
    assert [rating.warnings for rating in rate(route, matcher)] == [
        ["looks like snapshot 3"],
        ["blank"],
        ["blurred"],
        ["looks like snapshot 0"],
        [],
    ]


@pytest.mark.parametrize(("photo_fov", "robot_fov"), [(80, 57), (57, 87)])
def test_a_photo_through_another_lens_is_matched_at_its_place(matcher, tmp_path, photo_fov, robot_fov):
    def view(fov):
        simulator = Simulator(camera=Camera.with_square_pixels(480, 360, fov))
        simulator.place(0, SCENARIO.world, SCENARIO.course.start, 0)
        return simulator.rgbd()[0][0], simulator.camera

    (photo, lens), (frame, camera), tags = view(photo_fov), view(robot_fov), Image.Exif()
    tags[ExifTags.IFD.Exif] = {ExifTags.Base.FocalLengthIn35mmFilm: round(lens.fx / 600 * 43.27)}
    tags[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSLatitudeRef: "N"}
    Image.fromarray(photo).save(tmp_path / "photo.jpg", exif=tags)
    route = Route("r", (Snapshot(read_for_sending(tmp_path / "photo.jpg", 640), Command.STOP),))

    def distance(encoded):
        return abs(matcher.compare(frame, encoded.features[[0, 0]], matcher.blank_state(), encoded.share).distance[0])

    assert distance(encode_route(matcher, route, camera)) < 0.1 < distance(encode_route(matcher, route))
    (tmp_path / "sent.jpg").write_bytes(route.snapshots[0].image)
    assert not Image.open(tmp_path / "sent.jpg").getexif().get_ifd(ExifTags.IFD.GPSInfo)


def test_self_supervised_labels_lie_at_each_straights_end_with_commands_that_tell_nothing(filmed):
    drive, _ = filmed
    draws = [label(drive.odometry, np.random.default_rng(seed)) for seed in range(20)]
    ends = [corner.along for corner in SCENARIO.course.corners] + [SCENARIO.course.length]
    for segments in draws:
        to_go = np.subtract.outer(ends, drive.along[[segment.snapshot for segment in segments]])
        assert len(segments) >= 3
        assert ((to_go > 0) & (to_go < 1.6)).any(axis=0).all()
        assert (len(segments[0].labelled), segments[-1].command) == (NEAREST, Command.STOP)
    assert {segments[0].command for segments in draws} == {Command.LEFT, Command.RIGHT}


def test_a_film_may_end_at_a_bare_wall_but_not_run_on_past_bare_walls(filmed):
    bare = np.full_like(filmed[1][0], 128)
    assert [one.command for one in teach(recording(filmed[1] + [bare] * 15), "r").snapshots] == COMMANDS
    with pytest.raises(SnapNavError, match="to tell whether the drive turns there"):
        teach(recording(filmed[1] + [bare] * 90), "r")
