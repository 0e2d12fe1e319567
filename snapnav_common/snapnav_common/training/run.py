"""A training run with a time budget: its learning-rate schedule, progress bar, logs and checkpoints."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from numpy.typing import NDArray
from rich.console import Console
from rich.progress import Progress
from safetensors.torch import load_file, save_file
from torch.utils.tensorboard import SummaryWriter

from snapnav_common.errors import SnapNavError
from snapnav_common.files import whole
from snapnav_common.model import Device

_CHECKPOINT_EVERY_S = 30.0
_WARM_UP_SHARE = 0.02
_CURVE_POINTS = 100


@dataclass(frozen=True)
class Job:
    """What the user asked for. `folder` keeps checkpoints and logs; the same job started again resumes from it."""

    minutes: float
    output: Path
    folder: Path
    seed: int = 0
    command: str = ""
    device: str = "cpu"

    def claim(self) -> None:
        """Make the folder, unless that would overwrite a model or resume another job."""
        record = self.folder / "command.txt"
        # A run that a mistake ended before it had learned anything makes way for the corrected one.
        if record.exists() and any(self.folder.glob("*.safetensors")):
            if (earlier := record.read_text()) != self.command:
                raise SnapNavError(f"{self.folder} holds the run of `{earlier}`; remove it, or choose another output")
            return
        if self.output.exists() or self.output.suffix != ".onnx":
            raise SnapNavError(f"{self.output} must end in .onnx and not exist yet")
        self.folder.mkdir(parents=True, exist_ok=True)
        record.write_text(self.command)


def choose_device(device: Device, threads: int = 1) -> str:
    torch.set_num_threads(threads)
    if device is Device.CUDA and not torch.cuda.is_available():
        raise SnapNavError("the device is cuda, but torch finds no GPU: it needs a CUDA build and the NVIDIA driver")
    return "cuda" if device is not Device.CPU and torch.cuda.is_available() else "cpu"


def save_whole(tensors: dict[str, torch.Tensor], path: Path) -> None:
    """Write a safetensors file that is complete or absent, whenever the process is killed."""
    with whole(path) as draft:
        save_file(tensors, draft)


class Run:
    """Trains one network with AdamW for `seconds`, counted across interruptions, on the job's `device`."""

    def __init__(self, job: Job, name: str, network: torch.nn.Module, seconds: float, learning_rate: float) -> None:
        self._name, self._seconds, self._learning_rate = name, seconds, learning_rate
        self.device, self._network = torch.device(job.device), network.to(job.device)
        self._optimizer = torch.optim.AdamW(network.parameters(), learning_rate, betas=(0.9, 0.99), fused=True)
        self._checkpoint = job.folder / f"{name}.safetensors"
        self._figures: dict[str, float] = {}
        self._history: list[dict[str, float]] = []
        self._elapsed = 0.0
        self.updates = 0
        if self._checkpoint.exists():
            self._load()

    @property
    def finished(self) -> bool:
        return self._elapsed >= self._seconds

    def put(self, values: torch.Tensor | NDArray[Any]) -> torch.Tensor:
        return torch.as_tensor(values, device=self.device)

    def rounds(self) -> Iterator[float]:
        """Yield the share of the time that is spent, until it all is."""
        began, saved = time.monotonic() - self._elapsed, self._elapsed
        with Progress(console=Console(stderr=True)) as bar, SummaryWriter(self._checkpoint.with_suffix("")) as log:
            task = bar.add_task(self._name, total=self._seconds)
            while not self.finished:
                share = self._elapsed / self._seconds
                rate = min(0.05 + share / _WARM_UP_SHARE, 1) * (0.505 + 0.495 * math.cos(math.pi * share))
                for group in self._optimizer.param_groups:
                    group["lr"] = self._learning_rate * rate
                yield share
                self._elapsed = time.monotonic() - began
                bar.update(task, completed=self._elapsed)
                if self._figures and self._elapsed >= len(self._history) * self._seconds / _CURVE_POINTS:
                    self._history.append({"minutes": self._elapsed / 60, "updates": self.updates, **self._figures})
                if self._elapsed >= min(saved + _CHECKPOINT_EVERY_S, self._seconds):
                    saved = self._elapsed
                    self._save()
                    for key, value in self._figures.items():
                        log.add_scalar(key, value, self.updates)
                    log.flush()
                    figures = "  ".join(f"{key} {value:.3f}" for key, value in self._figures.items())
                    bar.console.print(
                        f"{self._name} {saved / 60:.1f} min  {self.updates} updates  {figures}", soft_wrap=True
                    )

    def update(self, **losses: torch.Tensor) -> None:
        """One step down the sum of the losses."""
        self._optimizer.zero_grad()
        torch.autograd.backward(torch.stack(list(losses.values())).sum())
        torch.nn.utils.clip_grad_norm_(self._network.parameters(), 1.0, error_if_nonfinite=True)
        self._optimizer.step()
        self.updates += 1
        self.note(**{key: loss.item() for key, loss in losses.items()})

    def note(self, **figures: float) -> None:
        """Add to the running means that are logged."""
        for key, value in figures.items():
            mean = self._figures.get(key, value)
            self._figures[key] = mean + 0.005 * (value - mean)

    def curve(self, *names: str) -> dict[str, list[float]]:
        """These running means at even times through the run, which are under `minutes`."""
        return {name: [round(point.get(name, 0.0), 4) for point in self._history] for name in ("minutes", *names)}

    def _save(self) -> None:
        tensors = {f"network.{key}": value.contiguous() for key, value in self._network.state_dict().items()}
        for index, state in self._optimizer.state_dict()["state"].items():
            tensors.update({f"optimizer.{index}.{key}": value.contiguous() for key, value in state.items()})
        tensors["progress"] = torch.tensor([self._elapsed, self.updates], dtype=torch.float64)
        for name in self._figures.keys() | {"minutes", "updates"}:
            tensors[f"curve.{name}"] = torch.tensor([point.get(name, 0.0) for point in self._history])
        save_whole(tensors, self._checkpoint)

    def _load(self) -> None:
        tensors = load_file(self._checkpoint)
        self._elapsed, self.updates = float(tensors["progress"][0]), int(tensors["progress"][1])
        self._network.load_state_dict({key: tensors[f"network.{key}"] for key in self._network.state_dict()})
        curves = {name.removeprefix("curve."): tensors[name].tolist() for name in tensors if name.startswith("curve.")}
        self._history = [dict(zip(curves, point, strict=True)) for point in zip(*curves.values(), strict=True)]
        if self._history:
            self._figures = {name: curve[-1] for name, curve in curves.items() if name not in ("minutes", "updates")}
        saved = self._optimizer.state_dict()
        for name, value in tensors.items():
            if name.startswith("optimizer."):
                _, index, key = name.split(".")
                saved["state"].setdefault(int(index), {})[key] = value
        self._optimizer.load_state_dict(saved)
