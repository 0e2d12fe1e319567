"""Training the paper's models, each by a `snapnav train` of its own, several at a time."""

import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from snapnav_common.errors import SnapNavError
from snapnav_common.model import header_of

COMMANDERS = {
    "allsum": "AllSum",
    "hardatt": "HardAtt",
    "reinforce": "REINFORCE",
    "metric": "Metric",
    "combined": "Combined",
}
CONTROLLERS = {"ddpg": "DDPG", "rdpg": "RDPG", "drqn": "DRQN"}

_ARGUMENTS = {
    **{name: f"controller --method {name}" for name in (*CONTROLLERS, "simonly", "dense")},
    **{name: f"commander --method {name}" for name in COMMANDERS},
    **{f"drqn-{name}": f"controller --method drqn --from drqn.onnx --commander {name}.onnx" for name in COMMANDERS},
}
"""A model waits for the files that it names."""


def model_file(folder: Path, name: str) -> Path:
    return folder / f"{name}.onnx"


def commands(folder: Path) -> list[str]:
    """What made each model, by its own account."""
    return [header_of(model_file(folder, name)).training_command for name in _ARGUMENTS]


def train_all(folder: Path, minutes: float, seed: int, device: str, jobs: int) -> Iterator[str]:
    """Train those whose file is not there yet, and yield each one's name when it is."""
    folder.mkdir(parents=True, exist_ok=True)
    common = ("--minutes", f"{minutes:g}", "--seed", str(seed), "--device", device)
    waiting = {name: words.split() for name, words in _ARGUMENTS.items() if not model_file(folder, name).exists()}
    running: dict[str, subprocess.Popen[bytes]] = {}
    try:
        while waiting or running:
            unmade = {model_file(folder, name).name for name in (*waiting, *running)}
            for name in [name for name, words in waiting.items() if unmade.isdisjoint(words)][: jobs - len(running)]:
                command = [sys.executable, "-m", "snapnav_bringup.cli", "train", *waiting.pop(name), *common]
                with (folder / f"{name}.log").open("ab") as log:
                    running[name] = subprocess.Popen(
                        [*command, "-o", f"{name}.onnx"], cwd=folder, stdout=log, stderr=log
                    )
            time.sleep(0.2)
            for name in [name for name, process in running.items() if process.poll() is not None]:
                if status := running.pop(name).returncode:
                    said = (folder / f"{name}.log").read_text(errors="replace").strip().rpartition("\n")[2]
                    raise SnapNavError(f"training {name} ended with status {status}; see {folder / name}.log: {said}")
                yield name
    finally:
        for process in running.values():
            process.terminate()
        for process in running.values():
            process.wait()
