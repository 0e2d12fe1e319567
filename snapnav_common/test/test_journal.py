"""What is kept of a goal, and where."""

import base64
import stat

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from snapnav_common.command import Cause, Command
from snapnav_common.errors import SnapNavError
from snapnav_common.journal.chronicle import Chronicle, Sight
from snapnav_common.journal.entries import Began, Ended, Picture, Step, gather, parse
from snapnav_common.journal.folder import RunsFolder, last_record, records
from snapnav_common.motion import Pose
from snapnav_common.pictures import decode_picture, encode_jpeg
from snapnav_common.route import Route, Snapshot


def grey(level):
    return np.full((480, 640, 3), level, np.uint8)


ROUTE = Route("r", tuple(Snapshot(encode_jpeg(grey(200 + 10 * i)), Command(c)) for i, c in enumerate((2, 3, 2, 0))))
LINES = [entry.model_dump_json() for entry in (Began(title="a"), Step(time=1), Ended(time=2, cause="lost"))]


def read(file):
    return gather(parse(file.read_bytes().splitlines(), file.name))


def test_each_snapshot_is_kept_with_the_frame_that_fired_it_or_came_nearest():
    entries = []
    chronicle = Chronicle(entries.append, "r", ROUTE, 100.0)
    steps = [
        (0, 0.9, False),
        (1, 0.6, False),
        (1, 0.5, False),
        (1, 0.1, False),
        (2, 0.0, True),
        (2, 0.3, False),
        (2, 0.2, False),
    ]
    for index, (wanted, match, near_miss) in enumerate(steps):
        status = "an obstacle is in the way" if index == 3 else ""
        chronicle.note(
            100 + index, Pose(index, 0, 0), "forward", status, Sight(wanted, match, grey(10 * index), near_miss)
        )
    chronicle.end(107, Cause.LOST, "it did not come")
    (run,) = gather(entries)
    shown = [
        (one.role, one.snapshot, decode_picture(base64.b64decode(one.jpeg_base64), "")[0, 0, 0]) for one in run.pictures
    ]
    assert shown == [
        ("taught", 0, 200), ("fired", 0, 10), ("held", 0, 30), ("taught", 1, 210), ("nearest", 1, 20),
        ("taught", 2, 220), ("nearest", 2, 50), ("last", 0, 60),
    ]  # fmt: skip
    assert run.ended == Ended(time=7, cause="lost", message="it did not come", reached=2)


def test_a_quiet_drive_takes_a_step_a_second_and_misses_no_change():
    entries = []
    chronicle = Chronicle(entries.append, "r", None, 0.0)
    for tick in range(200):
        chronicle.note(tick / 20, None, "left" if tick == 50 else "forward", "")
    assert [(step.time, step.command) for step in entries[3:7]] == [
        (2, "forward"),
        (2.5, "left"),
        (2.55, "forward"),
        (3.55, "forward"),
    ]
    assert len(entries) < 15


@given(st.lists(st.lists(st.integers(0, 100_000), max_size=6), min_size=1, max_size=12))
def test_the_folder_never_outgrows_its_cap_keeps_the_newest_end_and_touches_nothing_else(tmp_path_factory, goals):
    folder = tmp_path_factory.mktemp("runs")
    (mine := folder / "goal-that-i-keep.jsonl").write_bytes(bytes(500_000))
    store = RunsFolder(folder, 0.4)
    for number, sizes in enumerate(goals):
        pictures = [Picture(time=0, role="held", jpeg_base64="A" * size) for size in sizes]
        for entry in (Began(title=str(number)), *pictures, Ended(time=1, cause="lost", message="\0" * 9000)):
            store.write(entry)
        assert sum(file.stat().st_size for file in records(folder)) <= 400_000
        (run,) = read(last_record(folder))
        assert (run.began.title, run.ended.cause, run.ended.whole) == (str(number), "lost", run.pictures == pictures)
    assert mine.stat().st_size == 500_000


def test_only_the_owner_can_read_a_record_and_it_is_there_before_the_goal_ends(tmp_path):
    store = RunsFolder(tmp_path / "new/runs", 1)
    store.write(Began(title="a"))
    file = last_record(tmp_path / "new/runs")
    assert [stat.S_IMODE(path.stat().st_mode) for path in (file, file.parent)] == [0o600, 0o700]
    assert read(file)[0].ended is None


@given(st.integers(len(LINES[0]), len("\n".join(LINES)) - 1))
def test_a_record_that_is_cut_off_anywhere_gives_what_came_before(length):
    (run,) = gather(parse("\n".join(LINES)[:length].splitlines(), "a"))
    assert (run.began.title, run.ended, len(run.steps)) == ("a", None, int(length > len(LINES[0] + LINES[1])))


@given(st.binary(min_size=1).filter(bytes.strip))
def test_damage_in_the_middle_is_named(line):
    with pytest.raises(SnapNavError, match="entry 2 cannot be read"):
        list(parse([LINES[0], line, LINES[1]], "a"))


def test_a_later_format_is_refused():
    with pytest.raises(SnapNavError, match="version 2"):
        list(parse([Began(title="a", version=2).model_dump_json()], "a"))


def test_a_hold_up_and_the_end_show_the_cameras_newest_frame():
    entries = []
    chronicle = Chronicle(entries.append, "r", None, 0.0, camera=lambda: grey(90))
    chronicle.note(1, None, "forward", "an obstacle is in the way", Sight(colour=grey(10)))
    chronicle.end(2, Cause.HAZARD, "the bumper is pressed")
    pictures = gather(entries)[0].pictures
    assert [decode_picture(base64.b64decode(one.jpeg_base64), "")[0, 0, 0] for one in pictures] == [90, 90]
