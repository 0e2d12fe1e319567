import math

import cv2
import numpy as np
import pytest
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from snapnav_commander.recordings import open_recording
from snapnav_common.errors import SnapNavError

FRAMES = 100
ORDER = [0, 1, 7, 99, 3, 80, 80, 81]


def numbered(index):
    """A frame whose red tells its number."""
    return np.full((48, 64, 3), (2 * index + 20, 90, 10), np.uint8)


def numbers(recording, indices):
    return [(recording.frames[index][..., 0].mean() - 20) / 2 for index in indices]


def write_video(path, codec="mp4v"):
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter_fourcc(*codec), 25, (64, 48))
    for index in range(FRAMES):
        writer.write(numbered(index)[..., ::-1].copy())
    writer.release()
    return path


def write_bag(folder, kind, cameras=("/camera/rgb/image_raw",), odometry_frames=FRAMES):
    ros1 = kind == ".bag"
    store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_JAZZY)

    def make(name, **fields):
        return store.types[name.replace("/", "/msg/")](**fields)

    header = make(
        "std_msgs/Header",
        stamp=make("builtin_interfaces/Time", sec=1, nanosec=0),
        frame_id="",
        **({"seq": 0} if ros1 else {}),
    )
    still = make("geometry_msgs/Vector3", x=0, y=0, z=0)
    twist = make(
        "geometry_msgs/TwistWithCovariance",
        twist=make("geometry_msgs/Twist", linear=still, angular=still),
        covariance=np.zeros(36),
    )

    def image(pixels, encoding):
        data = pixels.view(np.uint8).ravel()
        return make(
            "sensor_msgs/Image",
            header=header,
            height=48,
            width=64,
            encoding=encoding,
            is_bigendian=0,
            step=len(data) // 48,
            data=data,
        )

    def odometry(x, yaw):
        turned = make("geometry_msgs/Quaternion", x=0, y=0, z=math.sin(yaw / 2), w=math.cos(yaw / 2))
        pose = make("geometry_msgs/Pose", position=make("geometry_msgs/Point", x=x, y=0, z=0), orientation=turned)
        pose = make("geometry_msgs/PoseWithCovariance", pose=pose, covariance=np.zeros(36))
        return make("nav_msgs/Odometry", header=header, child_frame_id="", pose=pose, twist=twist)

    path = folder / ("drive.bag" if ros1 else "drive")
    plugin = rosbag2.StoragePlugin.MCAP if kind == ".mcap" else rosbag2.StoragePlugin.SQLITE3
    with rosbag1.Writer(path) if ros1 else rosbag2.Writer(path, version=8, storage_plugin=plugin) as writer:
        links = {}
        for index in range(FRAMES):
            messages = dict.fromkeys(cameras, image(numbered(index), "rgb8"))
            messages["/camera/range"] = image(np.ones((48, 64), np.uint16), "16UC1")
            messages |= {"/odom": odometry(index / 10, index / 20)} if index < odometry_frames else {}
            for topic, message in messages.items():
                if topic not in links:
                    links[topic] = writer.add_connection(topic, message.__msgtype__, typestore=store)
                data = (store.serialize_ros1 if ros1 else store.serialize_cdr)(message, message.__msgtype__)
                writer.write(links[topic], 10**18 + index * 10**8, data)
    return path


def test_a_video_is_read_in_any_order(tmp_path):
    with open_recording(write_video(tmp_path / "a drive é.mp4")) as recording:
        assert (len(recording.frames), recording.rate, recording.odometry) == (FRAMES, 25, None)
        assert numbers(recording, ORDER) == pytest.approx(
            numbers(recording, range(FRAMES))[0] + np.array(ORDER), abs=1.2
        )
        assert [recording.frame_number(frame) for frame in ("2s", "7")] == [50, 7]
        with pytest.raises(SnapNavError, match="from 0 to 99"):
            recording.frame_number("4.5s")


def test_a_video_that_was_cut_short_gives_the_frames_it_has(tmp_path):
    data = (path := write_video(tmp_path / "drive.avi", "MJPG")).read_bytes()
    path.write_bytes(data[: len(data) * 2 // 3])
    with open_recording(path) as recording:
        assert 30 < len(list(recording.frames)) == len(recording.frames) < FRAMES


@pytest.mark.parametrize(
    ("kind", "bare"), [(".bag", False), (".db3", False), (".db3", True), (".mcap", False), (".mcap", True)]
)
def test_a_bag_gives_its_one_colour_camera_and_its_odometry(tmp_path, kind, bare):
    path = write_bag(tmp_path, kind)
    with open_recording(next(path.glob(f"*{kind}")) if bare else path) as recording:
        assert (len(recording.frames), recording.rate) == (FRAMES, pytest.approx(10))
        assert numbers(recording, ORDER) == ORDER
        assert recording.odometry[80] == pytest.approx((8, 0, 4))


def test_several_cameras_need_a_choice(tmp_path):
    path = write_bag(tmp_path, ".mcap", cameras=("/front/image", "/rear/image"))
    for topic, words in ((None, "choose with --topic: /front/image, /rear/image"), ("side", "no colour topic side")):
        with pytest.raises(SnapNavError, match=words), open_recording(path, topic):
            pass
    with open_recording(path, "rear/image") as recording:
        assert len(recording.frames) == FRAMES


def test_odometry_that_ends_early_is_not_trusted(tmp_path):
    path = write_bag(tmp_path, ".bag", odometry_frames=40)
    with pytest.raises(SnapNavError, match="does not cover the whole drive"), open_recording(path):
        pass
    with open_recording(path, odom_topic="none") as recording:
        assert recording.odometry is None


@pytest.mark.parametrize("name", ["a.mp4", "a.bag", "a.db3", "a.mcap", "a.jpg"])
def test_a_file_that_is_not_a_recording_is_named(tmp_path, name):
    (tmp_path / name).write_text("notes " * 100)
    with pytest.raises(SnapNavError, match=name), open_recording(tmp_path / name):
        pass


@pytest.mark.parametrize("name", ["raw.bag", "compressed.bag"])
def test_a_real_robots_bag_is_read(data, name):
    topic = "/spot/camera/hand_color/image" + "/compressed" * (name != "raw.bag")
    with open_recording(data / "bags" / name, topic) as recording:
        assert [frame.shape for frame in recording.frames] == [(480, 640, 3)]
