"""Training the depth estimator: from nothing on rendered worlds, or on from the shipped one on a recording."""

import math
from collections.abc import Callable, Iterable
from functools import partial

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from snapnav_common.camera import Camera, Colour, Depth
from snapnav_common.errors import SnapNavError
from snapnav_common.model import Device
from snapnav_common.training.export import export, weights_of
from snapnav_common.training.precision import mixed_precision
from snapnav_common.training.run import Job, Run
from snapnav_controller.estimator import RENDERED_MODEL, DepthContract, Estimator, load_model, prepare
from snapnav_controller.training.depth.errors import Errors, Views, errors, resized
from snapnav_controller.training.depth.floor import TOLERANCE, floor_plane
from snapnav_controller.training.depth.network import FARTHEST, HEIGHT, WIDTH, DepthNetwork
from snapnav_controller.training.depth.views import RenderedViews
from snapnav_sim.simulator import Mount

_BATCH = {"cpu": 8, "cuda": 64}
_VIEWS_OF_THE_FLOOR = 256
_NEAR = 3.0
"""What is farther than this many metres counts for less, as the robot need not yet avoid it."""

MOST_FRAMES = 20_000
_HELD_OUT_SHARE, _FEWEST_FRAMES = 0.2, 20


def train_rendered(job: Job, camera: Camera, mount: Mount) -> float:
    """Train and export, and return the largest difference between the export and torch."""
    torch.manual_seed(job.seed)
    network = DepthNetwork()
    run = Run(job, "depth", network, 60 * job.minutes, learning_rate=4e-3)
    rng = np.random.default_rng((job.seed, run.updates))
    views = RenderedViews(_BATCH[run.device.type], camera.resized(WIDTH, HEIGHT), mount, rng)
    _learn(run, network, views, recolour=True)
    contract = DepthContract(fov_deg=camera.fov_deg, aspect=camera.width / camera.height, rendered=True)
    return _export(job, run, network, views(), contract)


def train_recorded(job: Job, pairs: Iterable[tuple[Colour, Depth]], fov_deg: float | None) -> tuple[float, Errors]:
    """Also gives the errors on the last fifth of the frames, which is never trained on."""
    shrunk = [
        (cv2.resize(colour, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA), resized(depth, WIDTH, HEIGHT), colour.shape)
        for colour, depth in pairs
    ]
    if len(shrunk) < _FEWEST_FRAMES:
        raise SnapNavError(
            f"the bag has {len(shrunk)} frames with both colour and depth; it needs {_FEWEST_FRAMES} or more"
        )
    pictures, depths, shapes = map(np.stack, zip(*shrunk, strict=True))
    height, width, _ = shapes[0]
    seen = len(pictures) - math.ceil(_HELD_OUT_SHARE * len(pictures))
    torch.manual_seed(job.seed)
    network = DepthNetwork()
    network.load_state_dict(weights_of(RENDERED_MODEL), strict=False)
    run = Run(job, "depth", network, 60 * job.minutes, learning_rate=2e-3)
    rng = np.random.default_rng((job.seed, run.updates))

    def views() -> Views:
        chosen = rng.integers(seen, size=_BATCH[run.device.type])
        return pictures[chosen], depths[chosen]

    _learn(run, network, views, recolour=False)
    parity = _export(job, run, network, views(), DepthContract(fov_deg=fov_deg, aspect=width / height))
    return parity, errors(Estimator(load_model(str(job.output))), (pictures[seen:], depths[seen:]))


def _learn(run: Run, network: DepthNetwork, views: Callable[[], Views], recolour: bool) -> None:
    if not run.updates:
        batches = [views()[1].copy() for _ in range(_VIEWS_OF_THE_FLOOR // _BATCH[run.device.type])]
        network.floor.copy_(run.put(floor_plane(np.concatenate(batches))))
    for _ in run.rounds():
        pictures, depths = views()
        inputs, truth = _varied(run.put(prepare(pictures)), recolour), run.put(depths)
        with mixed_precision(run.device):
            odds, depth, error = network.logarithms(inputs.contiguous(memory_format=torch.channels_last))
        on_floor = ((truth * network.floor - 1).abs() < TOLERANCE).float()
        miss = (depth - truth.clamp(0.1, FARTHEST).log()).abs()
        weights = (truth > 0) * (_NEAR / truth.clamp(min=_NEAR))
        surprise = (miss.detach() + 0.005) / error.exp() + error  # of a Laplace distribution
        run.update(
            floor=2 * functional.binary_cross_entropy_with_logits(odds, on_floor, weights),
            miss=(weights * miss).mean(),
            surprise=0.02 * (weights * surprise).mean(),
        )


def _varied(inputs: Tensor, recolour: bool) -> Tensor:
    """In other light and focus. Rendered surfaces are few, so they get other colours too."""
    noise = partial(torch.randn, device=inputs.device)
    count = len(inputs)
    if recolour:
        mixing = torch.eye(3, device=inputs.device)[torch.randperm(3)] + 0.2 * noise(count, 3, 3)
        inputs = (mixing @ inputs.flatten(2)).view_as(inputs)
    blurred = functional.avg_pool2d(inputs, 3, 1, 1, count_include_pad=False)
    inputs = inputs.lerp(blurred, noise(count, 1, 1, 1).clamp(0, 1))
    grain = 0.03 * noise(count, 1, 1, 1) * noise(inputs.shape)
    return inputs * (0.2 * noise(count, 1, 1, 1)).exp() + 0.3 * noise(count, 1, 1, 1) + grain


def _export(job: Job, run: Run, network: DepthNetwork, views: Views, contract: DepthContract) -> float:
    told = {"training_command": job.command, "curve": run.curve("updates", "miss"), "normalisation": "imagenet"}
    contract = contract.model_copy(update=told)
    examples = [{"picture": picture[None]} for picture in torch.from_numpy(prepare(views[0][:4]))]
    # A pixel at the very threshold of floor or edge may fall on either side of it, so the worst few do not count.
    measure = partial(np.quantile, q=0.99)
    return export(
        network,
        examples,
        ("depth",),
        contract,
        job.output,
        lambda path: load_model(str(path), Device.CPU),
        measure=measure,
    )
