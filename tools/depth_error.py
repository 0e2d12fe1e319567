"""A depth estimator against measured depth: `./run exec python tools/depth_error.py DATA [MODEL]`.

DATA holds depth/tum_fr3_cabinet and depth/gmrpd_samples. The lens check is left out, and so is any fitting of scale.
"""

import sys
from pathlib import Path

import cv2
import numpy as np

from snapnav_common.pictures import read_picture
from snapnav_controller.estimator import Estimator, load_model
from snapnav_controller.training.depth.errors import Views, errors
from snapnav_sim.simulator import Simulator
from snapnav_sim.suites import paper

WORLDS = 200


def measured(pictures: list[Path], depths: list[Path], per_metre: float) -> Views:
    units = np.stack([np.asarray(cv2.imread(str(path), cv2.IMREAD_UNCHANGED)) for path in depths])
    metres = np.where(units == 0xFFFF, 0, units / per_metre).astype(np.float32)
    return np.stack([read_picture(path, max(units.shape[1:])) for path in pictures]), metres


def rendered() -> Views:
    """From the start of each of the benchmark's first worlds."""
    simulator = Simulator(WORLDS)
    for robot, scenario in enumerate(map(paper, range(WORLDS))):
        simulator.place(robot, scenario.world, scenario.start, 0)
    return simulator.rgbd(exact=True)


def main(data: Path, model: str = "rendered") -> None:
    estimator, tum, gmrpd = Estimator(load_model(model)), data / "depth/tum_fr3_cabinet", data / "depth/gmrpd_samples"
    sets = {
        "paper": rendered(),
        tum.name: measured(sorted(tum.glob("rgb/*")), sorted(tum.glob("depth/*")), 5000),
        gmrpd.name: measured(sorted(gmrpd.glob("*_rgb.jpg")), sorted(gmrpd.glob("*_depth_u16.png")), 1000),
    }
    for name, views in sets.items():
        covered, relative = errors(estimator, views)
        print(f"{name}, {len(views[0])} frames: {covered:.1%} of the pixels get a depth, off by {relative:.1%}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:3])
