"""A data set of recorded drives: a file for each place, with both passes as the robot's camera saw them."""

from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from snapnav_commander.training.footage import ROLE, SNAPSHOT, Footage, X, draw_site, walk
from snapnav_commander.training.look import Look
from snapnav_commander.training.view import HEIGHT, WIDTH
from snapnav_common.errors import SnapNavError
from snapnav_common.files import whole
from snapnav_sim.simulator import Simulator

_FORMAT = {"snapnav": "drive 1"}


def record_drive(simulator: Simulator, seed: int, path: Path) -> None:
    """Two drives through a stretch of a training world. The file is complete or absent."""
    rng = np.random.default_rng(seed)
    _, scenario, end = draw_site(rng)
    pictures, places = [], []
    for day, taught in ((scenario.as_taught(), True), (scenario, False)):
        places.append(chosen := walk(rng, simulator, day, end, taught, rng.uniform(-0.1, 0.1)))
        poses = chosen[:, X:ROLE] * (scenario.course.width, scenario.course.width, 1)
        pictures += [simulator.rgbd(pose, exact=True)[0][0] for pose in poses]
    with whole(path) as partial:
        save_file({"pictures": np.stack(pictures), "places": np.concatenate(places)}, partial, _FORMAT)


class RecordedDrives:
    def __init__(self, folder: Path) -> None:
        self._files = sorted(folder.glob("*.safetensors"))
        if not self._files:
            raise SnapNavError(f"{folder} holds no drives; `snapnav record` makes them")
        for file in self._files:
            try:
                with safe_open(file, "numpy") as stored:
                    sound = stored.metadata() == _FORMAT and stored.get_slice("pictures").get_shape()[1:] == [
                        HEIGHT,
                        WIDTH,
                        3,
                    ]
            except SafetensorError:
                sound = False
            if not sound:
                raise SnapNavError(f"{file} is not a whole drive from `snapnav record`")

    def cut(self, rng: np.random.Generator) -> Footage:
        """One of them, with a new exposure, colour and focus for each pass."""
        with safe_open(self._files[rng.integers(len(self._files))], "numpy") as stored:
            pictures, places = stored.get_tensor("pictures"), stored.get_tensor("places")
        change = rng.uniform(0, 1)
        looks = {taught: Look(rng, change, 0.0, 0.0) for taught in (True, False)}
        roles = places[:, ROLE].tolist()
        return Footage(
            np.stack([looks[role == SNAPSHOT].apply(p) for p, role in zip(pictures, roles, strict=True)]), places
        )
