"""Each command's time on a usual input and on ten times that: `./run exec python tools/sweep.py`.

Pictures are rendered at 640x480, and photos enlarged to 12 megapixels. Commands for a robot go to a simulated one.
"""

import shlex
import subprocess
import tempfile
import time
from contextlib import chdir
from itertools import cycle, islice
from pathlib import Path

import cv2

from snapnav_bringup.ros.client import Progress
from snapnav_bringup.ros.simulated_robot import SimulatedRobot
from snapnav_common.camera import Camera
from snapnav_common.command import Command
from snapnav_common.route_file import load_route
from snapnav_sim.demonstration import demonstrate
from snapnav_sim.simulator import Simulator
from snapnav_sim.suites import paper

SEED = 4242
PHOTOS, FRAMES = 5, 200


class SettingOffError(Exception):
    """Raised in a progress callback, which cancels the goal."""


def seconds(words: str, environment: dict[str, str] | None = None) -> float:
    began = time.monotonic()
    done = subprocess.run(["snapnav", *shlex.split(words)], env=environment, capture_output=True, check=False)
    if done.returncode and not environment:  # an idle robot has no goal to stop
        raise SystemExit(f"snapnav {words}: {done.stderr.decode()}")
    return time.monotonic() - began


def film() -> None:
    """The long drive goes to and fro over the short one's frames. Photos are upside down, so no replay ends early."""
    simulator = Simulator(camera=Camera.from_fov(640, 480))
    poses = demonstrate(simulator, paper(SEED), 0).poses[:FRAMES]
    frames = [simulator.rgbd(pose)[0][0][..., ::-1].copy() for pose in poses]
    for scale in (1, 10):
        Path(f"frames{scale}").mkdir()
        for index, frame in enumerate(islice(cycle(frames + frames[::-1]), scale * len(frames))):
            cv2.imwrite(f"frames{scale}/{index}.jpg", frame)
    for index in range(PHOTOS):
        cv2.imwrite(f"{index}.jpg", cv2.resize(frames[index * len(frames) // PHOTOS][::-1], (4000, 3000)))


def commands(scale: int) -> dict[str, str]:
    photos = " left ".join(f"{index % PHOTOS}.jpg" for index in range(scale * PHOTOS))
    return {
        f"compose, {PHOTOS} photos": f"compose {photos} stop -o all{scale}/route",
        "check that route": f"check all{scale}/route",
        "routes, with it": f"routes all{scale}",
        "retake one photo of it": f"retake all{scale}/route 1 0.jpg",
        f"teach, {FRAMES} frames by flow": f"teach frames{scale} -o taught{scale}",
        "replay those": f"replay all1/route frames{scale}",
        "report on that replay": f"report frames{scale} --route all1/route",
        "bench, 1 episode": f"bench --seed {SEED} --episodes {scale} --jobs 1",
        "grid bench, 20 maps": f"grid bench --seed {SEED} --episodes {20 * scale}",
    }


def until_it_sets_off(robot: SimulatedRobot, folder: Path) -> float:
    def watch(progress: Progress) -> None:
        if progress.command is not Command.STOP:
            raise SettingOffError(time.monotonic() - began)

    route, began = load_route(folder), time.monotonic()
    try:
        ending = robot.client.follow(route, watch)
    except SettingOffError as setting_off:
        return float(setting_off.args[0])
    raise SystemExit(ending.message)


def show(name: str, *times: float) -> None:
    print(f"{name:<40}", *(f"{one:7.2f}" for one in times), flush=True)


def main() -> None:
    film()
    for (name, usual), large in zip(commands(1).items(), commands(10).values(), strict=True):
        show(name, seconds(usual), seconds(large))
    for words in ("--help", "fetch", f"simulate --seed {SEED}", "export -o world", "grid show"):
        show(words, seconds(words))
    with SimulatedRobot(seed=SEED, pace=1, runs_dir="runs", runs_megabytes=50) as robot:
        show("Client.follow, until it sets off", *(until_it_sets_off(robot, Path(f"all{n}/route")) for n in (1, 10)))
        for word in ("pause", "resume", "stop", "doctor"):
            show(word, seconds(f"{word} --namespace {robot.namespace}", robot.environment))
    show("report on a record", seconds("report runs"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        main()
