"""Episodes on a Ray cluster. Its machines are sent this code and the set-up's files, and need only the dependencies."""

import dataclasses
import importlib
import logging
import shutil
import socket
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from urllib.parse import urlsplit

import ray
import yaml

from snapnav_bringup.benchmark.outcome import Result
from snapnav_bringup.benchmark.setup import Setup
from snapnav_common.errors import SnapNavError

_PACKAGES = ("common", "commander", "controller", "sim", "bringup")
_TASKS_PER_CORE, _MOST_PER_TASK = 4, 16


def on_cluster(address: str, run: Callable[[Setup, int], Result], setup: Setup, seeds: range) -> Iterator[Result]:
    """Each seed's result, in order."""
    check_reachable(address)
    with tempfile.TemporaryDirectory(prefix="snapnav-ray-") as folder:
        packed = _pack(setup, Path(folder))
        modules = [importlib.import_module(f"snapnav_{name}") for name in _PACKAGES]
        environment = {"working_dir": folder, "py_modules": modules, "excludes": ["__pycache__"]}
        try:
            ray.init(address, runtime_env=environment, logging_level=logging.ERROR, log_to_driver=False)
            size = min(max(len(seeds) // (_TASKS_PER_CORE * int(ray.cluster_resources()["CPU"])), 1), _MOST_PER_TASK)
            task = ray.remote(lambda part: [run(packed, seed) for seed in part])
            for results in [task.remote(seeds[first : first + size]) for first in range(0, len(seeds), size)]:
                yield from ray.get(results)
        except (ray.exceptions.RayError, ConnectionError, RuntimeError) as error:
            raise SnapNavError(f"the Ray cluster failed: {getattr(error, 'cause', None) or error}") from None
        finally:
            ray.shutdown()


def check_reachable(address: str) -> None:
    """Ray itself would keep trying for minutes."""
    if address == "auto":
        return
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        if not (parts.hostname and parts.port):
            raise ValueError("it should be HOST:PORT, or auto")
        socket.create_connection((parts.hostname, parts.port), timeout=10).close()
    except (OSError, ValueError) as error:
        raise SnapNavError(f"there is no Ray cluster at {address!r}: {error}") from None


def _pack(setup: Setup, folder: Path) -> Setup:
    """Copy the set-up's files into the folder that the workers will run in, and name them from there."""
    (folder / "setup.txt").write_text(repr(setup))  # Ray refuses an empty folder

    def model(name: str, part: str) -> str:
        return Path(shutil.copy(name, folder / f"{part}.onnx")).name if Path(name).is_file() else name

    if setup.textures:
        shutil.copytree(setup.textures, folder / "textures")
    if setup.map:
        header = yaml.safe_load(setup.map.read_bytes())
        shutil.copy(setup.map.parent / header["image"], folder / "map.image")
        (folder / "map.yaml").write_text(yaml.safe_dump(header | {"image": "map.image"}))
    return dataclasses.replace(
        setup,
        commander=model(setup.commander, "commander"),
        controller=model(setup.controller, "controller"),
        depth=model(setup.depth, "depth"),
        textures=setup.textures and Path("textures"),
        map=setup.map and Path("map.yaml"),
    )
