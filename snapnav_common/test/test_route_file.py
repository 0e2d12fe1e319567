import contextlib
import io
import unicodedata
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image

from snapnav_common.command import Command
from snapnav_common.pictures import (
    camera_of,
    decode_picture,
    encode_jpeg,
    list_pictures,
    read_for_sending,
    read_picture,
)
from snapnav_common.route import Route, RouteError, Snapshot
from snapnav_common.route_file import load_named_route, load_route, replace_picture, save_route

JPEG = encode_jpeg(np.full((24, 32, 3), (200, 100, 50), np.uint8))
VERSION_1 = """\
version: 1
name: desk-to-kitchen
start: 00.jpg
snapshots:
  - image: 01.jpg
    command: left
    label: red door
    ahead: 1.25
    leg: 7.5
  - image: 02.jpg
    command: stop
"""


def write(folder, text=VERSION_1):
    folder.mkdir(exist_ok=True)
    for name in ("00.jpg", "01.jpg", "02.jpg"):
        (folder / name).write_bytes(JPEG)
    (folder / "route.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder


def test_a_version_1_route_opens_whole(tmp_path):
    route = load_route(write(tmp_path))
    assert route.name == "desk-to-kitchen"
    assert [(s.command, s.label, s.ahead, s.leg, s.distance) for s in route.snapshots] == [
        (Command.LEFT, "red door", 1.25, 7.5, 1.25),
        (Command.STOP, "", None, None, 0.0),
    ]
    assert np.abs(decode_picture(route.start, "start").astype(int) - (200, 100, 50)).max() <= 3


@pytest.mark.parametrize(
    "text",
    [
        VERSION_1.replace("\n", "\r\n"),
        "\ufeff" + VERSION_1,
        VERSION_1.encode("utf-16"),
        VERSION_1.replace("command: left", "Command: LEFT").replace("snapshots", "Snapshots"),
        VERSION_1.replace("01.jpg", "01.JPG"),
        VERSION_1.replace("01.jpg", ".\\01.jpg"),
        VERSION_1.replace("version: 1", 'version: "1.0"'),
        VERSION_1 + "    label:\n    ahead: null\n",
        VERSION_1.replace("version: 1\n", "---\n# my route\n"),
    ],
)
def test_a_file_as_people_save_it_gives_the_same_route(tmp_path, text):
    assert load_route(write(tmp_path / "b", text)) == load_route(write(tmp_path / "a"))


@pytest.mark.parametrize("label", ["101", "No", "007", "1e3", "12:30", "café"])
def test_a_label_stays_as_typed(tmp_path, label):
    assert load_route(write(tmp_path, VERSION_1.replace("red door", label))).snapshots[0].label == label


def test_a_picture_is_found_however_its_accents_are_composed(tmp_path):
    write(tmp_path, VERSION_1.replace("01.jpg", "café door.jpg"))
    (tmp_path / "01.jpg").rename(tmp_path / unicodedata.normalize("NFD", "café door.jpg"))
    assert len(load_route(tmp_path).snapshots) == 2


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("command: left", "comand: left", "line 6: unknown key 'comand'; did you mean command"),
        ("command: left", "command: back", "line 6: the command is 'back'"),
        ("command: left", "command: stop", r"snapshot 0 \(red door\) is a stop"),
        ("command: stop", "command: right", "snapshot 1 is the last"),
        ("01.jpg", "99.jpg", "line 5: .*99.jpg does not exist"),
        ("01.jpg", "route.yaml", "line 5: .*is not a picture"),
        ("version: 1", "colour: red\nversion: 2", "line 2: the format version is 2"),
        ("1.25", "1,25", "line 8: '1,25' is not a number"),
        ("1.25", "-1", "line 5: ahead is -1"),
        ("7.5", "nan", "line 5: leg is nan"),
        ("label: red door", "label: a\n    Label: b", "line 8: label is given twice"),
        ("    command: stop\n", "", "line 10: this snapshot has no command"),
        ("    label", "\tlabel", "line 7: not valid YAML"),
        (VERSION_1, "", "empty"),
        (VERSION_1, "snapshots: []", "no snapshots"),
        (VERSION_1, "[" * 5000, "nested too deeply"),
        (VERSION_1, "#" * 300_000, "over the limit"),
        (VERSION_1, "snapshots:\n" + "- {image: x, command: left}\n" * 257, "257 snapshots: the limit is 256"),
    ],
    ids=lambda value: value[:20],
)
def test_a_mistake_is_named_with_its_place(tmp_path, old, new, message):
    with pytest.raises(RouteError, match=message):
        load_route(write(tmp_path, VERSION_1.replace(old, new)))


@given(st.integers(0, len(VERSION_1)), st.integers(0, 12), st.text(max_size=8) | st.sampled_from("-:[]{}&*!|>\n\0'\"%"))
@settings(max_examples=300)
def test_any_edit_gives_a_route_or_a_route_error(tmp_path, at, removed, inserted):
    with contextlib.suppress(RouteError):
        route = load_route(write(tmp_path, VERSION_1[:at] + inserted + VERSION_1[at + removed :]))
        assert route.snapshots[-1].command is Command.STOP


@given(
    st.text(st.characters(codec="utf-8"), max_size=20).map(str.strip),
    st.none() | st.floats(0, 20),
    st.none() | st.floats(0.01, 1000),
)
def test_what_is_saved_is_loaded(tmp_path_factory, label, ahead, leg):
    folder = tmp_path_factory.mktemp("routes") / "new"
    save_route(Route("n", (Snapshot(JPEG, Command.RIGHT, label, ahead, leg), Snapshot(JPEG, Command.STOP))), folder)
    first = load_route(folder).snapshots[0]
    assert (first.command, first.label, first.ahead, first.leg) == (Command.RIGHT, label, ahead, leg)


def test_saving_never_overwrites(tmp_path):
    with pytest.raises(RouteError, match="already exists"):
        save_route(Route("n", (Snapshot(JPEG, Command.STOP),)), write(tmp_path))
    assert (tmp_path / "route.yaml").read_text() == VERSION_1


@pytest.mark.parametrize("name", ["../secret", "a/../../secret", "link", ".", "a\0", "ABSOLUTE"])
def test_a_name_cannot_leave_the_routes_folder(tmp_path, name):
    secret = write(tmp_path / "secret")
    routes = write(tmp_path / "routes")
    (routes / "link").symlink_to(secret)
    assert load_named_route(routes, write(routes / "a").name).name == "desk-to-kitchen"
    with pytest.raises(RouteError, match="outside routes_dir"):
        load_named_route(routes, name.replace("ABSOLUTE", str(secret)))


def test_a_goal_over_64_megabytes_is_refused():
    with pytest.raises(RouteError, match="the limit is 64 MB"):
        Route("n", (Snapshot(bytes(65_000_000), Command.STOP),))


def test_a_picture_over_64_megapixels_is_refused(tmp_path):
    Image.new("1", (9000, 8000)).save(write(tmp_path) / "01.jpg", "PNG")
    with pytest.raises(RouteError, match="the limit is 64 megapixels"):
        load_route(tmp_path)


def test_a_phone_picture_comes_upright_small_and_without_its_tags(tmp_path):
    picture, tags = Image.new("RGB", (2000, 1000)), Image.Exif()
    picture.paste((255, 255, 255), (0, 0, 1000, 1000))
    tags[0x0112], tags[0x010F] = 6, "a phone"
    picture.save(write(tmp_path) / "01.jpg", exif=tags)
    sent = Image.open(io.BytesIO(load_route(tmp_path).snapshots[0].image))
    assert sent.size == (320, 640)
    assert sent.getpixel((160, 100))[0] > 200 > 50 > sent.getpixel((160, 540))[0]
    assert not sent.getexif()


def test_sixteen_bit_grey_is_scaled_and_not_clipped(tmp_path):
    Image.fromarray(np.full((8, 8), 0x8000, np.uint16)).save(tmp_path / "grey.png")
    assert (read_picture(tmp_path / "grey.png") == 128).all()


def test_frames_are_listed_in_natural_order_without_hidden_files(tmp_path):
    for name in ("10.jpg", "2.JPG", "._2.jpg", "notes.txt", "1.png"):
        (tmp_path / name).touch()
    assert [file.name for file in list_pictures(tmp_path)] == ["1.png", "2.JPG", "10.jpg"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_retaking_changes_one_name_and_keeps_the_old_picture_and_the_comments(tmp_path, encoding):
    text = "# café\r\n" + VERSION_1.replace("02.jpg", '"02.jpg"  # the desk').replace("\n", "\r\n")
    write(tmp_path, text.encode(encoding))
    black = encode_jpeg(np.zeros((8, 8, 3), np.uint8))
    assert [replace_picture(tmp_path, index, black).name for index in (1, 1, None)] == [
        "02-2.jpg",
        "02-3.jpg",
        "00-2.jpg",
    ]
    assert (tmp_path / "route.yaml").read_bytes().decode(encoding) == text.replace('"02.jpg"', "02-3.jpg").replace(
        "00.jpg", "00-2.jpg"
    )
    assert (tmp_path / "02.jpg").read_bytes() == JPEG
    with pytest.raises(RouteError, match="no snapshot 2"):
        replace_picture(tmp_path, 2, black)


def test_a_heic_photo_comes_upright_with_its_lens_and_without_its_position():
    sent = read_for_sending(Path(__file__).with_name("sideways.heic"), 640)
    picture = decode_picture(sent, "")
    assert picture.shape == (128, 64, 3)
    assert picture[30, 30, 0] > 200 > 50 > picture[100, 30, 0]
    assert camera_of(sent, "").fx == pytest.approx(26 / 43.27 * np.hypot(64, 128), rel=0.01)
    assert not Image.open(io.BytesIO(sent)).getexif().get_ifd(ExifTags.IFD.GPSInfo)


@pytest.mark.parametrize(("angle", "message"), [("60", None), ("1.05", "from 10 to 360 degrees"), ("60°", "no unit")])
def test_a_turns_angle_is_kept_in_degrees(tmp_path, angle, message):
    Image.new("RGB", (8, 6)).save(tmp_path / "a.jpg")
    entries = f"- {{image: a.jpg, command: left, angle: {angle}}}\n- {{image: a.jpg, command: stop}}"
    (tmp_path / "route.yaml").write_text(f"snapshots:\n{entries}", "utf-8")
    if message:
        with pytest.raises(RouteError, match=message):
            load_route(tmp_path)
    else:
        save_route(load_route(tmp_path), tmp_path / "copy")
        assert [snapshot.angle for snapshot in load_route(tmp_path / "copy").snapshots] == [60, None]
