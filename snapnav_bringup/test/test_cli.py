import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from ament_index_python.packages import get_package_prefix
from PIL import Image
from rig import ENDLESS, until
from safetensors.numpy import load_file

from snapnav_common.route_file import load_route, save_route
from snapnav_planner.network import DEFAULT_MODEL
from snapnav_sim.demonstration import demonstrate
from snapnav_sim.simulator import Simulator
from snapnav_sim.suites import paper

CLI = "snapnav_bringup.cli"


def snapnav(*arguments, without=(), **options):
    """`without` names modules that the command must do without."""
    program = f"import sys; sys.modules.update(dict.fromkeys({without!r})); from {CLI} import main; main()"
    return subprocess.run(
        [sys.executable, "-c", program, *map(str, arguments)], capture_output=True, text=True, check=False, **options
    )


def result(*arguments, **options):
    done = snapnav(*arguments, "--json", **options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.fixture(scope="module")
def drives(tmp_path_factory):
    """Two filmed drives along one course, each with how far along it every frame is."""
    simulator, filmed = Simulator(), []
    for seed in (1, 2):
        drive, folder = demonstrate(simulator, paper(5), seed), tmp_path_factory.mktemp("frames é")
        for index, pose in enumerate(drive.poses):
            Image.fromarray(simulator.rgbd(pose)[0][0]).save(folder / f"{index}.png")
        filmed.append((folder, drive.along))
    return filmed


def test_the_demo_arrives_through_ros_without_torch_and_leaves_an_animation(tmp_path):
    assert result("demo", without=("torch",), cwd=tmp_path)["outcome"] == "success"
    assert Image.open(tmp_path / "demo.gif").n_frames > 30


@pytest.mark.usefixtures("gazebo")
def test_the_demo_arrives_in_gazebo_and_leaves_nothing_behind(tmp_path):
    (temporary := tmp_path / "temporary é").mkdir()
    variables = {**os.environ, "TMPDIR": str(temporary)}
    arrival = result("demo", "--engine", "gazebo", "--speed", 20, without=("torch",), cwd=tmp_path, env=variables)
    assert (arrival["outcome"], arrival["driven"]) == ("success", pytest.approx(paper(0).course.length, abs=1.5))
    assert not list(temporary.glob("snapnav*"))


def test_without_gazebo_it_says_what_to_install(tmp_path):
    refused = snapnav("bench", "--engine", "gazebo", env={**os.environ, "SNAPNAV_GAZEBO": str(tmp_path)})
    assert refused.returncode == 1
    assert "conda create" in refused.stderr
    assert "gz-sim=" in refused.stderr


def test_a_world_is_exported_but_never_over_anything(tmp_path):
    world = Path(result("export", "--suite", "long", "--classic", "-o", tmp_path / "w", without=("rclpy",))["world"])
    written = world.read_text()
    assert "libgazebo_ros_diff_drive.so" in written
    assert "not empty" in snapnav("export", "-o", world.parent).stderr
    assert world.read_text() == written


@pytest.mark.usefixtures("gazebo")
def test_a_drive_recorded_in_gazebo_has_the_places_and_views_of_the_fast_simulators(tmp_path):
    footage = []
    for engine in ("fast", "gazebo"):
        result("record", "--drives", 1, "--engine", engine, "-o", tmp_path, without=("torch", "rclpy"))
        footage.append(load_file(tmp_path / f"{engine}-0.safetensors"))
    fast, gazebo = footage
    assert gazebo["places"][0, :3] == pytest.approx(fast["places"][0, :3], abs=0.01)
    # The two are lit differently, so hues are compared.
    reddish = [np.diff(each["pictures"][0, ..., :2].astype(int)) < 0 for each in footage]
    assert 0.2 < reddish[0].mean() < 0.8
    assert np.mean(reddish[0] == reddish[1]) > 0.9
    assert len(gazebo["pictures"]) == pytest.approx(len(fast["pictures"]), rel=0.15)


def test_simulate_needs_no_ros_and_fails_when_the_robot_does(tmp_path):
    assert result("simulate", "--seed", 1, without=("rclpy", "torch"), cwd=tmp_path)["miss"] < 0.5
    failed = snapnav("simulate", "--controller", "forward", "--commander", "oracle", cwd=tmp_path)
    assert (failed.returncode, failed.stdout.split(":")[0]) == (1, "gave_up")


def test_a_route_taught_from_frames_alone_is_recognised_on_another_drive(drives, tmp_path):
    (first, _), (second, along) = drives
    course, lacking = paper(5).course, ("rclpy", "torch", "numba")
    commands = [corner.command.word for corner in course.corners] + ["stop"]
    assert result("teach", first, "-o", tmp_path / "route", without=lacking)["commands"] == commands
    replayed = result("replay", tmp_path / "route", second, without=lacking)
    assert replayed["frames"] == len(along)
    assert [(event["snapshot"], event["command"]) for event in replayed["events"]] == list(enumerate(commands))
    expected = [corner.along - 1 for corner in course.corners] + [course.length]
    assert along[[event["frame"] for event in replayed["events"]]] == pytest.approx(expected, abs=0.45)


def test_marked_frames_become_the_snapshots(drives, tmp_path):
    folder, _ = drives[0]
    assert result("teach", folder, "-o", tmp_path / "r", "--right", "40.png", "--left", 9)["commands"] == [
        "left",
        "right",
        "stop",
    ]
    first = np.asarray(Image.open(tmp_path / "r/01.jpg"), float)
    assert np.abs(first - np.asarray(Image.open(folder / "9.png"))).mean() < 4
    assert load_route(tmp_path / "r").name == "r"


def test_frames_too_far_apart_are_not_taken_for_a_straight_drive(data, tmp_path):
    done = snapnav("teach", data / "routes/rtabmap_loop/frames", "-o", tmp_path / "r")
    assert done.returncode == 1
    assert "--left" in done.stderr
    assert not (tmp_path / "r").exists()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("teach nowhere -o new", "nowhere does not exist"),
        ("teach paper:0 -o .", "already exists"),
        ("teach attic:0 -o new", "no suite 'attic'"),
        ("compose a.jpg back -o new", "a.jpg must be followed by left, right or stop"),
        ("check nowhere", "cannot read nowhere"),
        ("replay nowhere .", "cannot read nowhere"),
        ("bench --commander best", "no commander 'best'"),
        ("bench --controller taken.onnx", "not an ONNX file"),
        ("bench --commander oracle --snapshots foreign", "cannot be foreign"),
        ("simulate -o nowhere/a.gif", "cannot write to the folder nowhere"),
        ("train controller --method magic -o a.onnx", "no method 'magic'"),
        ("train controller --textures . -o a.onnx", "takes no --textures"),
        ("train controller --method drqn --from taken.onnx -o a.onnx", "needs both --from"),
        ("bench --depth nowhere.onnx", "cannot read the model nowhere.onnx"),
        ("depth nowhere.onnx", "cannot read the model nowhere.onnx"),
        ("train controller -o taken.onnx", "not exist yet"),
        ("train commander --fov 90 -o a.onnx", "--fov describes a recording"),
        ("teach live -o new -n my-robot", "Invalid namespace"),
        ("follow ./nowhere", "cannot read nowhere"),
        ("stop --namespace a-b", "not a namespace"),
        ("up --ros-args -p model:=nowhere", "cannot read the model nowhere"),
        ("up --ros-args --params-file nowhere", "ROS cannot start"),
        ("train planner --size 9 -o a.onnx", "no maps of size 9"),
        ("planner --ros-args -p model:=nowhere", "cannot read the model nowhere"),
        ("grid bench --planner dqn", "snapnav train planner --method dqn -o dqn.onnx"),
        ("grid bench --maps taken.onnx", "not a MATLAB file"),
        ("grid show -o grid.gif", "must end in .png"),
        ("grid drive --planner astar", "no planner 'astar'"),
        ("report", "give either --last"),
        ("report --last", "holds no record of a goal"),
        ("report nowhere", "nowhere: No such file"),
        ("report taken.onnx", "A video needs --route"),
        ("report . -o taken.onnx", "must end in .html"),
        ("bench --report nowhere/a.html", "cannot write to the folder nowhere"),
        ("up fast", "unknown argument fast"),
    ],
)
def test_a_mistake_gives_a_message_and_no_traceback(tmp_path, monkeypatch, arguments, words):
    (tmp_path / "taken.onnx").write_text("something of the user's")
    if "--last" in arguments:
        monkeypatch.setenv("HOME", str(tmp_path))
    done = snapnav(*arguments.split(), cwd=tmp_path)
    assert (done.returncode, done.stdout) == (1, "")
    assert words in done.stderr
    assert "Traceback" not in done.stderr
    assert [file.name for file in tmp_path.iterdir()] == ["taken.onnx"]


def test_a_fetched_encoder_serves_a_robot_with_no_network_and_no_cache(tmp_path):
    result("fetch", "-o", tmp_path / "for the robot")
    save_route(ENDLESS, tmp_path / "route")
    bare = {**os.environ, "HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "empty"), "SNAPNAV_BACKBONE_DIR": ""}
    assert "snapnav fetch" in snapnav("check", tmp_path / "route", env=bare).stderr
    assert result("check", tmp_path / "route", env=bare | {"SNAPNAV_BACKBONE_DIR": str(tmp_path / "for the robot")})


def test_a_ros_command_without_ros_says_what_it_lacks():
    done = snapnav("stop", "--json", without=("rclpy",))
    assert "needs ROS 2" in json.loads(done.stdout)["error"]


def test_up_follow_pause_and_resume_work_together_and_ctrl_c_cancels(make_rig, tmp_path):
    rig = make_rig(nodes=())
    save_route(ENDLESS, tmp_path / "route")
    where = ("--namespace", rig.sandbox.namespace)
    up = rig.spawn(CLI, "up", *rig.ros_args())
    until(lambda: rig.state("commander") == "active")
    follow = rig.spawn(CLI, "follow", tmp_path / "route", "--json", *where, stdout=subprocess.PIPE)
    until(rig.robot.moving)
    for command, moving in (("pause", False), ("resume", True)):
        assert rig.spawn(CLI, command, *where).wait(30) == 0
        until(lambda moving=moving: rig.robot.moving() == moving)
    follow.send_signal(signal.SIGINT)
    assert json.loads(follow.communicate(timeout=30)[0])["cause"] == "canceled"
    assert follow.returncode == 130
    until(lambda: not any(rig.robot.velocities[-1][1]))
    assert not rig.client.stop()
    up.terminate()
    assert up.wait(30) == 0


def test_bench_gives_the_same_counts_on_any_number_of_cores():
    # Through the installed script, because that is what the workers import.
    script = shutil.which("snapnav") or f"{get_package_prefix('snapnav_bringup')}/lib/snapnav_bringup/snapnav"
    command = [script, "bench", "--json", "--episodes", "8", "--seed", "3", "--commander", "oracle", "--jobs"]
    one, two = (json.loads(subprocess.check_output([*command, jobs])) for jobs in "12")
    assert one == two
    assert (
        sum(one[outcome] for outcome in ("success", "contact", "timeout", "wrong_stop", "gave_up"))
        == one["episodes"]
        == 8
    )
    assert one["mean_length_m"] == np.mean([paper(seed).course.length for seed in range(3, 11)])


@pytest.mark.parametrize("part", ["controller", "commander"])
def test_training_exports_a_model_that_matches_torch_drives_and_resumes(tmp_path, part):
    arguments = ("train", part, "--minutes", 0.05, "-o", tmp_path / "new.onnx")
    if part == "commander":
        arguments += ("--drives", result("record", "--engine", "fast", "--drives", 1, "-o", tmp_path / "d")["folder"])
    assert result(*arguments)["parity"] < 1e-3
    model = (tmp_path / "new.onnx").read_bytes()
    assert str(tmp_path).encode() not in model
    assert b"site-packages" not in model
    assert result("bench", "--episodes", 1, f"--{part}", tmp_path / "new.onnx")["contact"] == 0
    checkpoints = {file: file.read_bytes() for file in (tmp_path / "new.run").glob("*.safetensors")}
    result(*arguments)
    assert checkpoints
    assert all(file.read_bytes() == saved for file, saved in checkpoints.items())
    assert "holds the run of" in snapnav(*arguments, "--seed", 1).stderr


def test_a_video_is_taught_from_and_replayed(drives, tmp_path):
    for name, (folder, along) in zip(("first", "second"), drives, strict=True):
        writer = cv2.VideoWriter(str(tmp_path / f"{name}.mp4"), cv2.VideoWriter_fourcc(*"mp4v"), 30, (320, 240))
        for index in np.arange(len(along)).repeat(3):
            writer.write(cv2.resize(cv2.imread(str(folder / f"{index}.png")), (320, 240)))
        writer.release()
    taught = result("teach", tmp_path / "first.mp4", "-o", tmp_path / "route")
    assert Image.open(taught["sheet"]).width > 1000
    events = result("replay", tmp_path / "route", tmp_path / "second.mp4", "--from", 0)["events"]
    assert [event["command"] for event in events] == taught["commands"]
    assert drives[1][1][events[0]["frame"] // 3] == pytest.approx(paper(5).course.corners[0].along - 1, abs=0.5)


def test_loose_photos_are_composed_checked_retaken_and_listed(drives, tmp_path):
    folder, route = drives[0][0], tmp_path / "routes/to the café"
    Image.open(folder / "5.png").resize((8000, 6000)).convert("L").save(tmp_path / "big door.jpg")
    Image.new("RGB", (40, 30), "white").save(tmp_path / "wall.png")
    composed = result("compose", tmp_path / "big door.jpg", "Left", tmp_path / "wall.png", "stop", "-o", route)
    assert composed["commands"] == ["left", "stop"]
    assert Image.open(route / "01.jpg").size == (640, 480)
    assert [(s["label"], s["warnings"]) for s in result("check", route)["snapshots"]] == [
        ("big door", []),
        ("wall", ["blank"]),
    ]
    result("retake", route, 1, folder / "130.png")
    assert result("check", route)["snapshots"][1]["warnings"] == []
    (tmp_path / "routes/broken").mkdir()
    (tmp_path / "routes/broken/route.yaml").touch()
    broken, sound = result("routes", tmp_path / "routes")["routes"]
    assert ("empty" in broken["error"], sound) == (True, {"name": "to the café", "commands": ["left", "stop"]})


def test_the_commander_is_adapted_to_a_drive_with_no_labels(drives, tmp_path):
    adapted = result("train", "commander", "--from", drives[0][0], "--minutes", 0.1, "-o", tmp_path / "mine.onnx")
    assert adapted["parity"] < 1e-3
    assert min(adapted["before"]["right"], adapted["after"]["right"]) > 0.5
    assert (tmp_path / "mine.onnx").stat().st_size > 1e6


def test_speed_reports_its_figures():
    figures = result("speed", without=("rclpy", "torch"))
    assert min(figures[name] for name in ("tick_ms", "sim_depth_steps_per_s", "sim_rgbd_steps_per_s")) > 0


def test_bench_leaves_a_picture_of_each_failure_which_simulate_replays(tmp_path):
    options = ("--suite", "changed", "--snapshots", "foreign")
    failures = result("bench", *options, "--episodes", 2, "--failures", tmp_path / "failed")["failures"]
    assert sorted(file.name for file in (tmp_path / "failed").iterdir()) == ["0-gave_up.png", "1-gave_up.png"]
    replayed = json.loads(snapnav("simulate", *options, "--seed", 1, "-o", tmp_path / "one.gif", "--json").stdout)
    assert {key: replayed[key] for key in failures[1]} == failures[1]


def test_the_building_suite_asks_for_its_map():
    assert "needs a map" in snapnav("bench", "--suite", "building").stderr


def test_the_grid_commands_need_neither_ros_nor_the_simulator_nor_torch(tmp_path):
    options = {"without": ("rclpy", "numba", "torch"), "cwd": tmp_path}
    figures = result("grid", "bench", "--size", 8, "--planner", "vin", "--episodes", 30, "--seed", 5, **options)
    assert (figures["episodes"], figures["success"], figures["path_difference"] < 0.2) == (30, 30, True)
    shutil.copy(DEFAULT_MODEL, tmp_path / "$_{.onnx")
    shown = result("grid", "show", "--planner", "dstar", "--planner", "$_{.onnx", **options)
    assert len(Image.open(tmp_path / shown["figure"]).getcolors(1 << 20)) > 100
    assert result("grid", "data", "--count", 4, "-o", "maps.npz", **options)["paths"] == 84
    with np.load(tmp_path / "maps.npz") as arrays:
        assert (arrays["free_28"].shape, arrays["paths_28"].shape[:2]) == ((4, 28, 28), (4, 7))


def test_the_turtlebot2_finds_its_way_to_a_position_through_the_nodes(tmp_path):
    figures = result("grid", "drive", "--suite", "paper", "--pictures", tmp_path, without=("torch",))
    assert (figures["success"], figures["learned_share"] > 0.5) == (1, True)
    assert figures["mean_driven_m"] > figures["mean_length_m"]
    assert [path.name for path in tmp_path.iterdir()] == ["0-success.png"]


@pytest.mark.usefixtures("gazebo")
def test_the_quadrotor_crosses_an_obstacle_field_in_gazebo():
    figures = result("grid", "fly", without=("torch",))
    assert (figures["success"], figures["mean_driven_m"] > 16) == (1, True)
