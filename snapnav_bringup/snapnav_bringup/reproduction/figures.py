"""The paper's figures 5 and 6."""

from itertools import count
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.spatial.distance import cdist

from snapnav_bringup.benchmark.episode import demonstration
from snapnav_bringup.reproduction.models import COMMANDERS, CONTROLLERS, model_file
from snapnav_commander.commanders import load_encoder
from snapnav_commander.teaching.turns import find_turns
from snapnav_common.model import header_of
from snapnav_sim.simulator import Simulator
from snapnav_sim.suites import paper


def draw_distances(folder: Path, output: Path) -> None:
    """Between each commander's features of the frames of a benchmark drive with two turns."""
    with Simulator() as simulator:
        recording = demonstration(simulator, next(one for one in map(paper, count()) if len(one.course.corners) == 2))
        frames = list(recording.frames)
    assert recording.odometry is not None
    turns = [(turn.begin + turn.end) // 2 for turn in find_turns(recording.odometry)]
    figure = Figure((3.2 * len(COMMANDERS), 3.1), layout="constrained")
    for axes, (name, title) in zip(figure.subplots(1, len(COMMANDERS)), COMMANDERS.items(), strict=True):
        encoder = load_encoder(model_file(folder, name))
        features = np.stack([encoder.encode(frame) for frame in frames])
        figure.colorbar(axes.imshow(cdist(features, features)), shrink=0.75)
        axes.set(title=title, xticks=turns, yticks=turns, xlabel="frame, marked at the turns")
    figure.suptitle("Euclidean distances between the encoded frames of one drive")
    figure.savefig(output, dpi=80)


def draw_curves(folder: Path, output: Path) -> None:
    """While the controllers explored, with the oracle commander and no guard."""
    figure = Figure((10, 3.6), layout="constrained")
    panels = {"reward": "reward of an episode", "success": "share of episodes that arrive"}
    for axes, (key, label) in zip(figure.subplots(1, len(panels)), panels.items(), strict=True):
        for name, title in CONTROLLERS.items():
            curve = header_of(model_file(folder, name)).curve
            axes.plot(np.array(curve.get("steps", ())) / 1e6, curve.get(key, ()), label=title)
        axes.set(xlabel="millions of steps", ylabel=label)
        axes.legend()
    figure.savefig(output, dpi=80)
