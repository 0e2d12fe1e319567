"""Training a planning network by the name of its method, and exporting it."""

import torch

from snapnav_common.training.export import export
from snapnav_common.training.run import Job, Run
from snapnav_planner.grids.maps import SIZES, Split, draw_tasks
from snapnav_planner.grids.task import Walk
from snapnav_planner.network import OUTPUTS, PlannerContract, encode, load_model
from snapnav_planner.training import imitation, reinforcement
from snapnav_planner.training.networks import GatedVIN, Reactive, ReportVIN


def train(job: Job, method: str, size: int | None = None) -> float:
    """On maps of one `size`, or of all. Returns by how much the written model differs from torch."""
    sizes = (size,) if size else SIZES
    torch.manual_seed(job.seed)
    torch.set_flush_denormal(True)
    network, learning_rate = {
        "vin": (GatedVIN(), 4e-3),
        "vin-report": (ReportVIN(), 5e-3),
        "dqn": (Reactive(), 1e-3),
        "pg": (Reactive(), 2e-3),
    }[method]
    run = Run(job, method, network, 60 * job.minutes, learning_rate)
    if isinstance(network, GatedVIN):
        imitation.dagger(run, network, sizes, job.seed)
    elif isinstance(network, ReportVIN):
        imitation.copy_paths(run, network, sizes, job.seed, job.minutes)
    elif isinstance(network, Reactive):
        (reinforcement.dqn if method == "dqn" else reinforcement.policy_gradient)(run, network, sizes, job.seed)

    curve = run.curve("success") if isinstance(network, Reactive) else run.curve("loss", "error")
    contract = PlannerContract(training_command=job.command, curve=curve, iterates=isinstance(network, GatedVIN))
    examples = []
    for seed in range(4):
        (task,) = draw_tasks(sizes[-1], seed, Split.TRAIN)
        grid = torch.from_numpy(encode(Walk(task).known, task.goal))[None]
        examples.append({"grid": grid} | ({"state": -10 * torch.rand_like(grid[:, 0])} if contract.iterates else {}))
    return export(network, examples, OUTPUTS, contract, job.output, load_model, any_size=True)
